"""Scores of any toolkit's outputs, for `longtail score` and `longtail.score`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from longtail.errors import LongtailError
from longtail.evaluation.diversity import DIVERSITY_METRICS, lexical_diversity
from longtail.evaluation.inputs import read_inputs, training_lines
from longtail.evaluation.metrics import Scorer, score_of_sum
from longtail.evaluation.rarity import THIRDS, word_accuracy, word_thirds
from longtail.evaluation.settings import BleuMetric
from longtail.evaluation.significance import compare
from longtail.evaluation.statistics import SentenceMetric, align, measure
from longtail.evaluation.texts import Texts

SystemScores = dict[str, str | float | None]


def score_files(
    hypotheses: Sequence[Path],
    references: Sequence[Path],
    training_text: Path | None,
    language: str,
    metric: BleuMetric = "bleu",
    lowercase: bool = False,
    tokenised: bool = False,
    more_metrics: Mapping[str, SentenceMetric] | None = None,
) -> list[SystemScores]:
    """Score each file of hypotheses, and test the later ones against the first."""
    inputs, counts = read_inputs(hypotheses, references, None, language), None
    reference_lines = [own.lines for own in inputs.references]
    scorer = Scorer(reference_lines, language, lowercase, tokenised, chrf_keeps_case=True)
    if training_text:
        counts = count_words(training_lines(training_text, language), scorer, str(training_text))
    outputs = [Texts(own.lines, scorer, given_counts=counts) for own in inputs.outputs]
    scores = score_texts(outputs, metric, more_metrics or {})
    return [{"system": text.name, **own} for text, own in zip(inputs.outputs, scores, strict=True)]


def count_words(lines: Iterable[str], scorer: Scorer, name: str) -> Counter[str]:
    counts = Counter(word for line in lines for word in scorer.words([line])[0].split())
    if not counts:
        raise LongtailError(f"{name}: no sentences")
    return counts


def score_texts(
    outputs: Sequence[Texts], bleu: BleuMetric, more_metrics: Mapping[str, SentenceMetric]
) -> list[SystemScores]:
    """Score outputs that share their references. A score that they are too short for is None."""
    reference, counts = outputs[0].scorer.reference_words[0], outputs[0].given_counts
    thirds = word_thirds(reference, counts) if counts else {}
    measurements = [measure(texts, more_metrics) for texts in outputs]

    systems: list[SystemScores] = []
    for measurement in measurements:
        statistics = measurement.of(bleu)
        scores: SystemScores = {
            "bleu": score_of_sum(bleu, statistics.sum(0)),
            "chrf": score_of_sum("chrf", measurement.of("chrf").sum(0)),
        }
        for name, metric in more_metrics.items():
            scores.setdefault(name, align(name, metric, [measurement]).score())
        scores |= dict.fromkeys(DIVERSITY_METRICS) | lexical_diversity(measurement.words)
        if counts:
            scores |= dict.fromkeys(f"bleu_{name}" for name in THIRDS)
            for name, lines in thirds.items():
                scores[f"bleu_{name}"] = score_of_sum(bleu, statistics[lines].sum(0))
        if systems:
            scores |= compare(bleu, measurements[0].of(bleu), statistics)
        if counts:
            scores |= word_accuracy(measurement.words, reference, counts)
        scores["signature"] = measurement.signatures[bleu]
        systems.append(scores)
    return systems
