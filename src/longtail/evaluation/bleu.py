"""sacreBLEU's formula for many sets of statistics at once, for resampling."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def bleu_of(metric: str, totals: NDArray[Any]) -> NDArray[np.float64]:
    """Return the scores of "bleu" or "multi_bleu" for summed statistics.

    The last axis holds the two lengths, then four counts of matches and four of n-grams.
    """
    length, reference = totals[..., 0], totals[..., 1]
    matches, ngrams = totals[..., 2:6].astype(float), totals[..., 6:10]
    is_scored = (ngrams > 0).all(-1) & (matches > 0).any(-1)
    if metric == "bleu":  # the k-th order without a match counts 2^-k of one
        matches = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, -1))
    with np.errstate(divide="ignore", invalid="ignore"):
        log_score = np.log(matches / ngrams).mean(-1) + np.minimum(0, 1 - reference / length)
    return np.where(is_scored, 100 * np.exp(log_score), 0.0)


def gain_from_brevity(
    metric: str, before: NDArray[Any], after: NDArray[Any]
) -> NDArray[np.float64]:
    """Return the part of a gain in BLEU that is due to the change in the brevity penalty.

    It is what exchanging the two penalties does, on average over the two systems' precisions.
    The rest of the gain is what exchanging the precisions does.
    """

    def mixed(lengths: NDArray[Any], ngrams: NDArray[Any]) -> NDArray[np.float64]:
        return bleu_of(metric, np.concatenate([lengths[..., :2], ngrams[..., 2:]], -1))

    changes = (mixed(after, ngrams) - mixed(before, ngrams) for ngrams in (before, after))
    return np.asarray(sum(changes) / 2)
