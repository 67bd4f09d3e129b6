"""Which training pairs are dropped, and why."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
import regex

from longtail.data.formats import Row
from longtail.data.languages import is_unspaced
from longtail.data.settings import Cleaning
from longtail.data.unspaced import unspaced_words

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


class Overlap(NamedTuple):
    """How many pairs of a dev or test set the training data had, or still resembles."""

    dropped_source: int  # a training pair had the source, and was dropped for it
    same_target: int  # this and the next two are about the pairs that were kept
    similar_source: int
    similar_target: int


class Cleaner:
    """Filters a stream of pairs, counting each dropped pair under its first fault.

    No pair is kept that has the source of a row `held_out`, or resembles a row `kept_apart`.
    """

    def __init__(
        self,
        limits: Cleaning,
        held_out: Iterable[Row],
        languages: tuple[str, str] | None = None,
        kept_apart: Iterable[Row] = (),
        workers: int = 1,
    ) -> None:
        self.limits, self._workers = limits, workers
        self.dropped: dict[Fault, int] = dict.fromkeys(get_args(Fault), 0)
        self.examples: dict[Fault, list[Row]] = {fault: [] for fault in self.dropped}
        self._languages = languages or (None, None)
        self._seen: set[bytes] = set()
        # Whether each row is kept apart. The rows are numbered in this order.
        self._rows = dict.fromkeys(held_out, False) | dict.fromkeys(kept_apart, True)
        self._source_was_met = {source_key(row[0]): False for row in self._rows}
        self._kept_targets: set[str] = set()  # only those that are similar to a reference
        self._has_similar_source, self._has_similar_target = np.zeros((2, len(self._rows)), bool)

    def clean(self, pairs: Iterable[Row]) -> Iterator[Row]:
        """Yield the pairs that have no fault, and keep a few examples of those that have one."""
        from longtail.data.splitting import find_similar  # planning a study needs no SciPy

        is_kept_apart = np.array(list(self._rows.values()), bool)
        for matches in find_similar(pairs, list(self._rows), self._workers):
            leaks = (matches.by_either & is_kept_apart).any(axis=1)
            kept = [
                number
                for number, pair in enumerate(matches.pairs)
                if self._keep(pair, self._fault(pair, leaks[number]))
            ]
            self._has_similar_source |= matches.by_source[kept].any(axis=0)
            self._has_similar_target |= matches.by_target[kept].any(axis=0)
            for number in kept:
                if matches.by_target[number].any():
                    self._kept_targets.add(source_key(matches.pairs[number][1]))
                yield matches.pairs[number]

    def overlap(self, rows: Sequence[Row]) -> Overlap:
        """Count the overlap of some held-out rows with all that has been cleaned so far."""
        numbers = {row: number for number, row in enumerate(self._rows)}
        chosen = [numbers[row] for row in rows]
        return Overlap(
            sum(self._source_was_met[source_key(row[0])] for row in rows),
            sum(not self._kept_targets.isdisjoint(map(source_key, row[1:])) for row in rows),
            int(self._has_similar_source[chosen].sum()),
            int(self._has_similar_target[chosen].sum()),
        )

    def _keep(self, pair: Row, fault: Fault | None) -> bool:
        """Count the pair under its fault, if it has one, and return whether it has none."""
        if fault:
            self.dropped[fault] += 1
            if self.dropped[fault] <= _EXAMPLES:
                self.examples[fault].append(tuple(side[:_EXAMPLE_LENGTH] for side in pair))
        return not fault

    def _fault(self, pair: Row, resembles_a_split: bool) -> Fault | None:
        source, target = pair
        source_language, target_language = self._languages
        lengths = (
            count_words(source, True, source_language),
            count_words(target, True, target_language),
        )
        shorter, longer = sorted(lengths)
        if shorter == 0:
            return "empty"
        if longer > self.limits.max_words:
            return "overlong"
        if longer > self.limits.max_ratio * shorter:
            return "ill-matched"
        if (key := source_key(source)) in self._source_was_met:
            self._source_was_met[key] = True
            return "leaked"
        if resembles_a_split:
            return "leaked"
        digest = hashlib.blake2b(f"{source}\t{target}".encode(), digest_size=12).digest()
        if digest in self._seen:
            return "duplicate"
        self._seen.add(digest)
        return None
