"""Which training pairs are dropped, and why."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Literal, get_args

import regex

from longtail.corpus.formats import Row
from longtail.corpus.settings import Cleaning
from longtail.languages import is_unspaced
from longtail.unspaced import unspaced_words

Fault = Literal["empty", "overlong", "ill-matched", "leaked", "duplicate"]

# Punctuation counts, or a line of 300 dots would pass as one word. So does each Chinese or
# Japanese character that strays into another language.
_WORD = regex.compile(r"(?V1)[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\S")
_NOT_A_WORD = regex.compile(r"\W+")
_EXAMPLES = 3  # kept for each fault
_EXAMPLE_LENGTH = 200  # in characters


def count_words(text: str, punctuation: bool = True, language: str | None = None) -> int:
    """Count the words of raw text. Each punctuation mark is one, unless `punctuation` is false."""
    if not punctuation:
        text = _NOT_A_WORD.sub(" ", text)
    if language and is_unspaced(language):
        return len(unspaced_words(text, language))
    return len(_WORD.findall(text))


def source_key(source: str) -> str:
    """Return a key that is equal for sources that differ only in case, spacing or punctuation."""
    return _NOT_A_WORD.sub("", source.casefold()) or source


class Cleaner:
    """Filters a stream of pairs, counting each dropped pair under its first fault."""

    def __init__(
        self,
        limits: Cleaning,
        held_out_sources: Iterable[str],
        languages: tuple[str, str] | None = None,
    ) -> None:
        self.dropped: dict[Fault, int] = dict.fromkeys(get_args(Fault), 0)
        self.examples: dict[Fault, list[Row]] = {fault: [] for fault in self.dropped}
        self._limits, self._languages = limits, languages or (None, None)
        self._was_met = dict.fromkeys(map(source_key, held_out_sources), False)
        self._seen: set[bytes] = set()

    def clean(self, pairs: Iterable[Row]) -> Iterator[Row]:
        """Yield the pairs that have no fault, and keep a few examples of those that have one."""
        for pair in pairs:
            if fault := self._fault(*pair):
                self.dropped[fault] += 1
                if self.dropped[fault] <= _EXAMPLES:
                    self.examples[fault].append(tuple(side[:_EXAMPLE_LENGTH] for side in pair))
            else:
                yield pair

    def has_met(self, held_out_source: str) -> bool:
        """Return whether a training pair was dropped for having this dev or test source."""
        return self._was_met[source_key(held_out_source)]

    def _fault(self, source: str, target: str) -> Fault | None:
        source_language, target_language = self._languages
        lengths = (
            count_words(source, True, source_language),
            count_words(target, True, target_language),
        )
        shorter, longer = sorted(lengths)
        if shorter == 0:
            return "empty"
        if longer > self._limits.max_words:
            return "overlong"
        if longer > self._limits.max_ratio * shorter:
            return "ill-matched"
        if (key := source_key(source)) in self._was_met:
            self._was_met[key] = True
            return "leaked"
        digest = hashlib.blake2b(f"{source}\t{target}".encode(), digest_size=12).digest()
        if digest in self._seen:
            return "duplicate"
        self._seen.add(digest)
        return None
