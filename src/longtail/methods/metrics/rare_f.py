"""The harmonic mean of the precision and the recall of rare words."""

from typing import Any

from numpy.typing import NDArray

from longtail.methods.metrics._rare import RareWords


class RareF(RareWords):
    def score(self, total: NDArray[Any]) -> float:
        matched, made, wanted = total
        return float(200 * matched / max(made + wanted, 1))
