"""BLEU statistics of n-best lists. sacreBLEU would take minutes over tuning's million outputs.

Tokens are the same as sacreBLEU's but for a few cases, such as 3:30, and those are split in the
same way in the references. In an unspaced language they are words, where sacreBLEU has characters.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from longtail.combination.compiled import Array, compiled, mix
from longtail.combination.lattice import Surface, surface_of

ORDERS = 4
STATISTICS = 2 + 2 * ORDERS  # two lengths, then matches and n-grams of each order


class References(NamedTuple):
    """The n-grams and lengths of one sentence's references, as BLEU needs them."""

    ngrams: Array  # sorted hashes
    counts: Array  # the most that any reference has
    lengths: Array  # ascending

    @classmethod
    def of(cls, lines: Sequence[str], lowercase: bool, language: str | None = None) -> Self:
        """Count the n-grams of the references. Blank ones are ignored, unless all are blank."""
        most, lengths = Counter[int](), []
        filled = [line for line in lines if line.strip()]
        for line in filled or [""]:
            surface = surface_of(line, lowercase, language)
            tokens = _tokens(surface, np.arange(len(surface.opens)))
            hashes, _ = _ngrams(tokens)
            most |= Counter(hashes.tolist())
            lengths.append(len(tokens))
        ngrams = sorted(most)
        counts = [most[ngram] for ngram in ngrams]
        return cls(
            ngrams=np.array(ngrams, np.int64),
            counts=np.array(counts, np.int64),
            lengths=np.array(sorted(lengths), np.int64),
        )


@compiled
def statistics(surface: Surface, positions: Array, ends: Array, references: References) -> Array:
    """Return a row of BLEU statistics for each output of an n-best list.

    A row holds the output's length, the nearest reference length, the matches of each order, and
    the n-grams of each order.
    """
    rows = np.zeros((len(ends), STATISTICS), np.int32)
    for number, row in enumerate(rows):
        tokens = _tokens(surface, positions[ends[number - 1] if number else 0 : ends[number]])
        row[0] = len(tokens)
        row[1] = references.lengths[np.argmin(np.abs(references.lengths - len(tokens)))]
        left, (ngrams, orders) = references.counts.copy(), _ngrams(tokens)
        for index, place in enumerate(np.searchsorted(references.ngrams, ngrams)):
            row[2 + ORDERS + orders[index]] += 1
            if place < len(left) and references.ngrams[place] == ngrams[index] and left[place]:
                left[place] -= 1
                row[2 + orders[index]] += 1
    return rows


@compiled
def _tokens(surface: Surface, path: Array) -> Array:
    """Return a hash for each BLEU token along a path. Words that join make one token."""
    tokens, count = np.zeros(len(path), np.int64), 0
    for index in range(1, len(path) - 1):
        last, own = path[index - 1], path[index]
        count += not (surface.joins_next[last] and surface.joins_last[own])
        tokens[count - 1] = mix(tokens[count - 1], surface.hashes[own, int(surface.opens[last])])
    return tokens[:count]


@compiled
def _ngrams(tokens: Array) -> tuple[Array, Array]:
    """Return the hash of each n-gram of `tokens`, and its order, counted from 0."""
    found, count = np.empty((2, ORDERS * len(tokens)), np.int64), 0
    for start in range(len(tokens)):
        ngram = 0
        for order in range(min(ORDERS, len(tokens) - start)):
            ngram = mix(ngram, tokens[start + order])
            found[0, count], found[1, count] = ngram, order
            count += 1
    return found[0, :count], found[1, :count]
