"""Which training pairs are dropped, and why."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Literal, get_args

import regex

from longtail.corpus.readers import Pair
from longtail.corpus.settings import Cleaning

Fault = Literal["empty", "overlong", "ill-matched", "leaked", "duplicate"]

# Punctuation counts, or a line of 300 dots would pass as one word. So does each character of
# the scripts that are written without spaces.
_WORD = regex.compile(r"(?V1)[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\S")
_NOT_A_WORD = regex.compile(r"\W+")


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def source_key(source: str) -> str:
    """Equal for sources that differ only in case, spacing or punctuation."""
    return _NOT_A_WORD.sub("", source.casefold()) or source


class Cleaner:
    """Filters a stream of pairs, counting each dropped pair under its first fault."""

    def __init__(self, limits: Cleaning, held_out_sources: Iterable[str]) -> None:
        self.dropped: dict[Fault, int] = dict.fromkeys(get_args(Fault), 0)
        self._limits = limits
        self._held_out = {source_key(source) for source in held_out_sources}
        self._seen: set[bytes] = set()

    def clean(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        for pair in pairs:
            if fault := self._fault(*pair):
                self.dropped[fault] += 1
            else:
                yield pair

    def _fault(self, source: str, target: str) -> Fault | None:
        shorter, longer = sorted((count_words(source), count_words(target)))
        if shorter == 0:
            return "empty"
        if longer > self._limits.max_words:
            return "overlong"
        if longer > self._limits.max_ratio * shorter:
            return "ill-matched"
        if source_key(source) in self._held_out:
            return "leaked"
        digest = hashlib.blake2b(f"{source}\t{target}".encode(), digest_size=12).digest()
        if digest in self._seen:
            return "duplicate"
        self._seen.add(digest)
        return None
