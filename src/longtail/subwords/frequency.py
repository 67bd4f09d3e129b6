"""Tokens and sentences ranked by their frequency in training."""

import numpy as np
from numpy.typing import NDArray

from longtail.subwords.encoded import EncodedText, Indices
from longtail.subwords.vocabulary import EOS

DECILES = 10

_SENTENCES_AT_ONCE = 100_000


def rarities(text: EncodedText, counts: Indices) -> NDArray[np.float64]:
    """Eq. 10: each sentence's mean of -log(relative frequency). Unseen counts as seen once."""
    surprisals = -np.log(np.maximum(counts, 1) / counts.sum())
    surprisals[EOS] = 0
    sums = []
    for start in range(0, len(text), _SENTENCES_AT_ONCE):
        offsets = text.offsets[start : start + _SENTENCES_AT_ONCE + 1]
        values = surprisals[text.tokens[offsets[0] : offsets[-1]]]
        sums.append(np.add.reduceat(values, offsets[:-1] - offsets[0]))
    return np.asarray(np.concatenate(sums) / np.maximum(text.lengths - 1, 1))


def split_by_rarity(text: EncodedText, counts: Indices, parts: int) -> list[Indices]:
    """The sentence numbers in each equal part, the rarest last. Ties keep their order."""
    # Rounded, or the order of a sum would break ties.
    return np.array_split(np.argsort(rarities(text, counts).round(10), kind="stable"), parts)


def deciles(counts: Indices) -> Indices:
    """Each id's tenth of the seen types, from 0 for the commonest. Unseen ids join the last."""
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.asarray(ranks * DECILES // np.count_nonzero(counts)).clip(max=DECILES - 1)
