"""The percentage of the reference's rare words that the outputs have too."""

from typing import Any

from numpy.typing import NDArray

from longtail.methods.metrics._rare import RareWords


class RareRecall(RareWords):
    def score(self, total: NDArray[Any]) -> float:
        matched, _, wanted = total
        return float(100 * matched / max(wanted, 1))
