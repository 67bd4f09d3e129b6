"""Finds where the tags of a sentence go among the words of its translation.

Tags go around the words that stand for those they held. `shares` are [T, S]: how much of each word
of the translation stands for each word of the source. A boundary is a place between words, from 0
before the first to T after the last.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longtail.decoding.masking import Tag

Shares = NDArray[np.float64]

# A word belongs between two tags if so much of it stands for what they held, counting its
# dependence on that at this weight. Both were tuned on the tags of Python's manual in French.
_HELD, _WEIGHT_OF_DEPENDENCE = 0.55, 0.4


def best_cut(shares: Shares, column: int, words: range) -> int:
    """Return the boundary among `words` that best answers to the one before a source word."""
    rows = shares[words.start : words.stop]
    gains = rows[:, :column].sum(1) - rows[:, column:].sum(1)
    return words.start + int(np.cumsum([0, *gains]).argmax())


class _Element(NamedTuple):
    """A pair of tags around some words, or a single tag at a boundary."""

    first: int  # the index of its tag, or of the one that opens it
    last: int
    words: range


@dataclass
class TagPlacer:
    """Finds the boundary of each tag among the words of a translation."""

    tags: Sequence[Tag]
    columns: Sequence[int]  # for each tag, how many of the source's words are before it
    shares: Shares
    dependence: Mapping[int, NDArray[np.float64]]  # on what a pair held, by its first tag

    def boundaries(self) -> list[list[Tag]]:
        """Return the tags at each boundary, well nested."""
        placed: list[list[Tag]] = [[] for _ in range(len(self.shares) + 1)]
        waiting = list(self._elements(range(len(self.tags)), range(len(self.shares))))[::-1]
        while waiting:
            first, last, words = waiting.pop()
            placed[words.start].append(self.tags[first])
            if last > first:
                waiting.append(_Element(last, last, range(words.stop, words.stop)))
                waiting += list(self._elements(range(first + 1, last), words))[::-1]
        return placed

    def _elements(self, indices: range, words: range) -> Iterator[_Element]:
        """Yield the outermost elements of these tags among these words, from left to right.

        Pairs may change places, but not with a single tag, whose partner may be in another
        sentence.
        """
        index, pairs = indices.start, list[tuple[int, int]]()
        while index < indices.stop:
            if (partner := self.tags[index].partner) is not None:
                pairs.append((index, partner))
                index = partner + 1
                continue
            cut = best_cut(self.shares, self.columns[index], words)
            yield from self._pairs(pairs, range(words.start, cut))
            yield _Element(index, index, range(cut, cut))
            index, pairs, words = index + 1, [], range(cut, words.stop)
        yield from self._pairs(pairs, words)

    def _pairs(self, pairs: Sequence[tuple[int, int]], words: range) -> list[_Element]:
        """Give each pair the best run of words that no other has."""
        free, elements = [words], []
        for first, last in pairs:
            start, stop = self.columns[first], self.columns[last]
            gains = self.shares[:, start:stop].sum(1) - _HELD * self.shares.sum(1)
            gains += _WEIGHT_OF_DEPENDENCE * self.dependence[first]
            runs = [(_best_run(gains, room), room) for room in free if room]
            if runs and start < stop:
                (_, run), room = max(runs, key=lambda option: option[0][0])
            else:  # it held nothing, or no word is left for it
                cut = best_cut(self.shares, start, words)
                room = min(free, key=lambda room: max(room.start - cut, cut - room.stop))
                run = range(cut := min(max(cut, room.start), room.stop), cut)
            free = [other for other in free if other is not room]
            free += [range(room.start, run.start), range(run.stop, room.stop)]
            elements.append(_Element(first, last, run))
        return sorted(elements, key=lambda element: (element.words.start, element.words.stop))


def _best_run(gains: NDArray[np.float64], words: range) -> tuple[float, range]:
    """Return the largest sum of a run of one or more of the words, and that run."""
    sums = np.cumsum([0, *gains[words.start : words.stop]])
    best_ending_at = sums[1:] - np.minimum.accumulate(sums[:-1])
    stop = int(best_ending_at.argmax()) + 1
    return float(best_ending_at.max()), words[int(sums[:stop].argmin()) : stop]
