"""Tokens and sentences ranked by their frequency in training."""

import numpy as np
from numpy.typing import NDArray

from longtail.subwords.encoded import EncodedText, Indices
from longtail.subwords.vocabulary import EOS

DECILES = 10

_SENTENCES_AT_ONCE = 100_000


def rarities(text: EncodedText, counts: Indices) -> NDArray[np.float64]:
    """Return each sentence's rarity (Eq. 10): its tokens' mean of -log(relative frequency).

    A token that was never seen counts as seen once, and EOS is left out.
    """
    surprisals = -np.log(np.maximum(counts, 1) / counts.sum())
    surprisals[EOS] = 0
    sums = []
    for start in range(0, len(text), _SENTENCES_AT_ONCE):
        offsets = text.offsets[start : start + _SENTENCES_AT_ONCE + 1]
        values = surprisals[text.tokens[offsets[0] : offsets[-1]]]
        sums.append(np.add.reduceat(values, offsets[:-1] - offsets[0]))
    return np.asarray(np.concatenate(sums) / np.maximum(text.lengths - 1, 1))


def split_by_rarity(text: EncodedText, counts: Indices, parts: int) -> list[Indices]:
    """Split the sentence numbers into equal parts, the rarest last. Ties keep their order."""
    # Without rounding, the order in which a sum was taken would break ties.
    rounded = rarities(text, counts).round(10)
    return np.array_split(np.argsort(rounded, kind="stable"), parts)


def deciles(counts: Indices) -> Indices:
    """Return for each id which tenth of the seen types it is in, from 0 for the commonest.

    Ids that were never seen join the last tenth.
    """
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.asarray(ranks * DECILES // np.count_nonzero(counts)).clip(max=DECILES - 1)
