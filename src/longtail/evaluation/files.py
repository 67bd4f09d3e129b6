"""Scores of output files from any toolkit, for `longtail score`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from longtail.errors import LongtailError
from longtail.evaluation.diversity import DIVERSITY_METRICS, lexical_diversity
from longtail.evaluation.metrics import Scorer, score_of_sum
from longtail.evaluation.rarity import THIRDS, word_accuracy, word_thirds
from longtail.evaluation.settings import BleuMetric
from longtail.evaluation.significance import compare
from longtail.lines import read_aligned

SystemScores = dict[str, str | float | None]


def score_files(
    hypotheses: Sequence[Path],
    references: Sequence[Path],
    training_text: Path | None,
    language: str,
    metric: BleuMetric = "bleu",
    lowercase: bool = False,
    tokenised: bool = False,
) -> list[SystemScores]:
    """A score that the text is too short for is None."""
    texts = list(zip(*read_aligned([*references, *hypotheses]), strict=True))
    for column, path in enumerate(references):
        if not texts or not any(texts[column]):
            raise LongtailError(f"{path}: no sentences")
    scorer = Scorer(texts[: len(references)], language, lowercase, tokenised)
    measurements = [scorer.measure(lines) for lines in texts[len(references) :]]

    thirds, counts = {}, Counter[str]()
    if training_text:
        lines = (line for (line,) in read_aligned([training_text]))
        counts.update(word for line in lines for word in scorer.words([line])[0].split())
        if not counts:
            raise LongtailError(f"{training_text}: no sentences")
        thirds = word_thirds(scorer.reference_words[0], counts)

    systems: list[SystemScores] = []
    for path, measurement in zip(hypotheses, measurements, strict=True):
        statistics = measurement.of(metric)
        scores: SystemScores = {
            "system": str(path),
            "bleu": score_of_sum(metric, statistics.sum(0)),
            "chrf": score_of_sum("chrf", measurement.of("chrf").sum(0)),
            **dict.fromkeys(DIVERSITY_METRICS),
            **lexical_diversity(measurement.words),
        }
        for name in THIRDS if thirds else ():
            third = statistics[thirds[name]].sum(0) if name in thirds else None
            scores[f"bleu_{name}"] = None if third is None else score_of_sum(metric, third)
        if systems:
            scores |= compare(metric, measurements[0].of(metric), statistics)
        if counts:
            scores |= word_accuracy(measurement.words, scorer.reference_words[0], counts)
        scores["signature"] = measurement.signatures[metric]
        systems.append(scores)
    return systems
