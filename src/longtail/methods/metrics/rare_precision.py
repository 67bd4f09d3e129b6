"""The percentage of the outputs' rare words that the reference has too."""

from typing import Any

from numpy.typing import NDArray

from longtail.methods.metrics._rare import RareWords


class RarePrecision(RareWords):
    def score(self, total: NDArray[Any]) -> float:
        matched, made, _ = total
        return float(100 * matched / max(made, 1))
