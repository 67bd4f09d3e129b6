"""Translation edit rate (Snover et al. 2006), as sacreBLEU computes it."""

from typing import Any

from numpy.typing import NDArray
from sacrebleu.metrics.ter import TER

from longtail.evaluation.metrics import missing_if_empty
from longtail.evaluation.statistics import Rows
from longtail.evaluation.texts import Texts
from longtail.methods.metric import Metric


class Ter(Metric):
    """The edits that turn the output into its closest reference, per 100 reference words."""

    HIGHER_IS_BETTER = False

    case_sensitive: bool = False
    normalised: bool | None = None  # splits off punctuation; unset, only for Chinese and Japanese

    def statistics(self, texts: Texts) -> Rows:
        rows: Rows = self._scorer(texts)._extract_corpus_statistics(texts.outputs, None)
        return rows

    def score(self, total: NDArray[Any]) -> float:
        edits, reference_length = total
        if not reference_length:
            return 100.0 if edits else 0.0
        return float(100 * edits / reference_length)

    def signature(self, texts: Texts) -> str:
        return str(self._scorer(texts).get_signature())

    def _scorer(self, texts: Texts) -> TER:
        # Without this, a whole line of these languages would count as one word.
        is_unspaced = texts.language in ("zh", "ja")
        return TER(
            normalized=is_unspaced if self.normalised is None else self.normalised,
            asian_support=is_unspaced,
            case_sensitive=self.case_sensitive and not texts.lowercase,
            references=missing_if_empty(texts.references),
        )
