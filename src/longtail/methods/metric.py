"""A score of translations, as statistics that add up over sentences."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from longtail.methods.method import Method

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from longtail.evaluation.statistics import Rows
    from longtail.evaluation.texts import Texts


class Metric(Method):
    """Thirds, intervals and tests all come from summing the statistics of some sentences.

    Only `statistics` sees the texts, so a metric that needs a model loads it there, and keeps it.
    """

    KIND: ClassVar[str] = "metric"
    HIGHER_IS_BETTER: ClassVar[bool] = True

    def statistics(self, texts: Texts) -> Rows:
        """Return a list of numbers for each sentence, all of the same length.

        A metric that counts by word returns a dict for each sentence, from words to such lists.
        """
        raise NotImplementedError

    def score(self, total: NDArray[Any]) -> float:
        """Return the score of some sentences, given the sum of their statistics.

        For a metric that counts by word, `total` has a row for each word that they hold.
        """
        raise NotImplementedError

    def signature(self, texts: Texts) -> str:
        """Return what stands beside each score in scores.tsv, to say how it was computed."""
        settings = self.model_dump(mode="json", include=set(type(self).model_fields))
        return "|".join([type(self).__name__, *(f"{key}:{own}" for key, own in settings.items())])
