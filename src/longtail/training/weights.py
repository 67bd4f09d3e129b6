"""Token weights from training frequencies, as in "Token-level Adaptive Training"."""

import numpy as np
from numpy.typing import NDArray

from longtail.subwords.encoded import Indices
from longtail.training.settings import WeightForm

Floats = NDArray[np.float64]


def exponential(counts: Floats, temperature: float) -> Floats:
    """Eq. 8: w = A exp(-T c) + 1."""
    return _from_one_to_e(-temperature * counts)


def chi_square(counts: Floats, temperature: float) -> Floats:
    """Eq. 9: w = A c² exp(-T c) + 1."""
    return _from_one_to_e(2 * np.log(counts) - temperature * counts)


def _from_one_to_e(log_shape: Floats) -> Floats:
    """Choose A so that the largest weight is e. Logs keep a large T from underflowing."""
    return 1 + (np.e - 1) * np.exp(log_shape - np.max(log_shape))


def frequency_weights(counts: Indices, form: WeightForm, temperature: float) -> Floats:
    """A weight for each count. Unseen types weigh 1 and take no part in the median."""
    seen = counts > 0
    median = np.sort(counts[seen])[::-1][seen.sum() // 2]
    weights = np.ones(len(counts))
    function = {"exponential": exponential, "chi-square": chi_square}[form]
    weights[seen] = function(counts[seen] / median, temperature)
    return weights


def delta(counts: Indices, weights: Floats) -> float:
    """Eq. 7: how far the mean weight of the training tokens exceeds 1."""
    return float(np.average(weights, weights=counts)) - 1
