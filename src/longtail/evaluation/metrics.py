"""sacreBLEU, multi-bleu-style BLEU and chrF, as statistics that add up over sentences."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from longtail.errors import LongtailError
from longtail.evaluation.settings import BleuMetric, bleu_tokeniser
from longtail.stored import Stored
from longtail.text.words import WordSplitter

Metric = BleuMetric | Literal["chrf"]
Statistics = NDArray[np.int64]  # [sentences, counts]
References = Sequence[Sequence[str]]  # [reference][sentence]


def missing_if_empty(references: References) -> list[list[str]]:
    """Return the references with None for each empty line, unless all of a sentence's are.

    sacreBLEU takes "" for a real reference, whose length would cancel the brevity penalty.
    """
    rows = [
        [line or None for line in row] if any(row) else row for row in zip(*references, strict=True)
    ]
    return [list(reference) for reference in zip(*rows, strict=True)]


def sacre_bleu(references: References, language: str, lowercase: bool) -> BLEU:
    """Return sacreBLEU's metric for these references, with the language's tokeniser."""
    tokeniser = bleu_tokeniser(language)
    return BLEU(lowercase, force=True, tokenize=tokeniser, references=missing_if_empty(references))


def _multi_bleu(references: References | None = None) -> BLEU:
    return BLEU(force=True, tokenize="none", smooth_method="none", references=references)


_FORMULAS = {"bleu": BLEU(), "multi_bleu": _multi_bleu(), "chrf": CHRF()}


def score_of_sum(metric: Metric, total: Statistics) -> float:
    """Return the corpus score, given the sum of the sentences' statistics."""
    return float(_FORMULAS[metric]._compute_score_from_stats(total.tolist()).score)


class Measurement(BaseModel):
    """The statistics of one system's output on one set, with a row for each sentence."""

    statistics: dict[str, list[Any]]  # by metric
    signatures: dict[str, str]
    words: list[str]  # the tokenised output, a line each

    def of(self, metric: str) -> Statistics:
        """Return one metric's statistics as an integer array, with a row for each sentence."""
        return np.array(self.statistics[metric], np.int64)


class Measurements(Stored):
    """The stored measurements of one output, by the name of the set."""

    FORMAT: ClassVar[int] = 2  # format 1 has only the three standard metrics

    sets: dict[str, Measurement]


class Scorer:
    """Measures raw outputs against raw references."""

    def __init__(
        self,
        references: References,
        language: str,
        lowercase: bool = False,
        tokenised: bool = False,
        chrf_keeps_case: bool = False,
    ) -> None:
        """With `tokenised`, words are what stands between spaces; otherwise they are found.

        With `chrf_keeps_case`, `lowercase` leaves chrF alone, as sacreBLEU's -lc does.
        """
        self._split = WordSplitter(language)
        self.references, self.language, self.lowercase = references, language, lowercase
        self._tokenised = tokenised
        self.chrf_lowercase = lowercase and not chrf_keeps_case
        self.reference_words = [self.words(reference) for reference in references]
        self._metrics: dict[Metric, BLEU | CHRF] = {
            "bleu": sacre_bleu(references, language, lowercase),
            "multi_bleu": _multi_bleu(missing_if_empty(self.reference_words)),
            "chrf": CHRF(lowercase=self.chrf_lowercase, references=missing_if_empty(references)),
        }
        self._metrics["multi_bleu"].lowercase = lowercase  # for the signature

    def words(self, lines: Sequence[str]) -> list[str]:
        """Return the lines tokenised, and lowercased if case is ignored."""
        words = lines if self._tokenised else map(self._split, lines)
        return [line.lower() if self.lowercase else line for line in words]

    def bleu_words(self, line: str) -> list[str]:
        """Return the words of a line as sacreBLEU splits them."""
        return self._metrics["bleu"]._preprocess_segment(line).split()

    def measure(self, lines: Sequence[str]) -> Measurement:
        """Return each sentence's statistics for BLEU, multi-bleu and chrF."""
        if len(lines) != len(self.reference_words[0]):
            raise LongtailError(
                f"{len(lines):,} translations for {len(self.reference_words[0]):,} references"
            )
        words = self.words(lines)
        return Measurement(
            statistics={
                name: metric._extract_corpus_statistics(
                    words if name == "multi_bleu" else lines, None
                )
                for name, metric in self._metrics.items()
            },
            signatures={name: str(m.get_signature()) for name, m in self._metrics.items()},
            words=words,
        )
