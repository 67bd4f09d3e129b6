"""Word alignment: IBM model 2 in both directions, trained to agree (Liang et al. 2006).

Each direction explains a word by one word of the other sentence, or by none, and prefers those near
the diagonal (Dyer et al. 2013). Both learn from the product of their two posteriors. A rare word
then cannot collect all the words that nothing else explains, as it does in one direction alone.

A cell is a source position and a target position of one sentence pair. The cells of all the pairs
lie end to end, by pair and then by source position.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from longtail.numba_cache import compiled
from longtail.subwords.encoded import EncodedText

Array = NDArray[Any]

ROUNDS = 6
ROUNDS_APART = 2  # the first ones, in which each direction learns alone
DIAGONAL = 4.0  # how fast the prior falls with the distance from the diagonal
UNALIGNED = 0.08  # the prior probability that no word explains a word
_TINY = 1e-12


def align(source: EncodedText, target: EncodedText) -> tuple[Array, Array]:
    """Return the target position that best fits each source word, and that link's probability.

    The texts hold word ids. Both results have an entry for each of `source.tokens`, and a
    position counts from the start of `target.tokens`. The ends of sentences have no links.
    """
    texts = source.tokens, source.offsets, target.tokens, target.offsets
    cells, pair_sources, pair_targets = _number_the_pairs(*texts)
    sizes = source.tokens.max() + 1, target.tokens.max() + 1
    tables = np.ones((len(pair_sources), 2), np.float32)  # p(target | source), p(source | target)
    unaligned = np.ones(sizes[0]), np.ones(sizes[1])
    partners, chances = np.zeros(len(source.tokens), np.int64), np.zeros(len(source.tokens))
    for number in range(ROUNDS):
        counts, left_over = np.zeros_like(tables), (np.zeros(sizes[0]), np.zeros(sizes[1]))
        agree = number >= ROUNDS_APART
        _expect(*texts, cells, tables, unaligned, agree, counts, left_over, partners, chances)
        for direction, given in enumerate((pair_sources, pair_targets)):
            totals = np.bincount(given, counts[:, direction]) + _TINY
            tables[:, direction] = counts[:, direction] / totals[given]
        unaligned = left_over[0] / left_over[0].sum(), left_over[1] / left_over[1].sum()
    return partners, chances


@compiled
def _number_the_pairs(
    source: Array, source_offsets: Array, target: Array, target_offsets: Array
) -> tuple[Array, Array, Array]:
    """Number the distinct pairs of words. Return each cell's number, and each pair's two words."""
    widths = np.diff(target_offsets) - 1
    # The sentence of each source word, and where its row of cells starts.
    sentences, rows, size = np.full(len(source), -1), np.zeros(len(source), np.int64), 0
    for pair in range(len(widths)):
        for place in range(source_offsets[pair], source_offsets[pair + 1] - 1):
            sentences[place], rows[place] = pair, size
            size += widths[pair]

    # Taking one source word at a time, an array over the target words does for a hash table.
    cells, numbers = np.empty(size, np.int32), np.empty(target.max() + 1, np.int32)
    last_met_with = np.full(len(numbers), -1)
    pair_sources, pair_targets, count = np.empty(size, np.int32), np.empty(size, np.int32), 0
    for place in np.argsort(source, kind="mergesort"):
        word, pair = source[place], sentences[place]
        for j in range(widths[pair] if pair >= 0 else 0):
            other = target[target_offsets[pair] + j]
            if last_met_with[other] != word:
                last_met_with[other], numbers[other] = word, count
                pair_sources[count], pair_targets[count] = word, other
                count += 1
            cells[rows[place] + j] = numbers[other]
    return cells, pair_sources[:count].copy(), pair_targets[:count].copy()


@compiled
def _expect(
    source: Array,
    source_offsets: Array,
    target: Array,
    target_offsets: Array,
    cells: Array,
    tables: Array,
    unaligned: tuple[Array, Array],
    agree: bool,
    counts: Array,
    left_over: tuple[Array, Array],
    partners: Array,
    chances: Array,
) -> None:
    """Add each link's posterior to `counts`, and write down each source word's best link."""
    start = 0
    for pair in range(len(source_offsets) - 1):
        sources = source[source_offsets[pair] : source_offsets[pair + 1] - 1]
        targets = target[target_offsets[pair] : target_offsets[pair + 1] - 1]
        own = cells[start : start + len(sources) * len(targets)]
        own = own.reshape(len(sources), len(targets))
        start += own.size
        prior = _diagonal_prior(len(sources), len(targets))
        forward = _posteriors(own, prior, tables[:, 0], targets, unaligned[1], left_over[1])
        backward = _posteriors(own.T, prior.T, tables[:, 1], sources, unaligned[0], left_over[0])
        for i in range(len(sources)):
            place = source_offsets[pair] + i
            chances[place] = 0
            for j in range(len(targets)):
                both = forward[i, j] * backward[j, i]
                counts[own[i, j], 0] += both if agree else forward[i, j]
                counts[own[i, j], 1] += both if agree else backward[j, i]
                if both > chances[place] ** 2:
                    partners[place], chances[place] = target_offsets[pair] + j, both**0.5


@compiled
def _diagonal_prior(rows: int, columns: int) -> Array:
    """Return exp(-DIAGONAL |x - y|) for the relative positions x and y, with few exponentials."""
    by_row = np.exp(DIAGONAL * (np.arange(rows) + 0.5) / rows)
    by_column = np.exp(DIAGONAL * (np.arange(columns) + 0.5) / columns)
    prior = np.empty((rows, columns))
    for i in range(rows):
        for j in range(columns):
            prior[i, j] = min(by_row[i], by_column[j]) / max(by_row[i], by_column[j])
    return prior


@compiled
def _posteriors(
    cells: Array, prior: Array, table: Array, words: Array, unaligned: Array, left_over: Array
) -> Array:
    """Return how probable it is that row i explains the word of column j.

    The probability that none does is added to `left_over`.
    """
    posteriors = np.empty(cells.shape)
    for j in range(cells.shape[1]):
        scale = (1 - UNALIGNED) / (prior[:, j].sum() + _TINY)
        total = by_none = UNALIGNED * unaligned[words[j]] + _TINY
        for i in range(cells.shape[0]):
            posteriors[i, j] = scale * prior[i, j] * table[cells[i, j]]
            total += posteriors[i, j]
        for i in range(cells.shape[0]):
            posteriors[i, j] /= total
        left_over[words[j]] += by_none / total
    return posteriors
