"""MEMT on output files from any toolkit, for `longtail combine`."""

import logging
from collections.abc import Sequence
from pathlib import Path

from longtail.combination.arpa import read_arpa
from longtail.combination.combiner import Combiner, Row
from longtail.combination.kneser_ney import train_language_model
from longtail.combination.language_model import SPECIAL_WORDS, LanguageModel
from longtail.combination.tuning import Weights, tune
from longtail.errors import LongtailError
from longtail.evaluation.metrics import sacre_bleu
from longtail.lines import read_aligned, read_lines, read_rows

log = logging.getLogger(__name__)

MAX_SYSTEMS = 32


def read_hypotheses(paths: Sequence[Path]) -> list[Row]:
    """Return a row for each sentence, with a translation from each system's file."""
    if not 2 <= len(paths) <= MAX_SYSTEMS:
        raise LongtailError(f"expected the outputs of 2 to {MAX_SYSTEMS} systems, not {len(paths)}")
    return list(read_rows(paths))


def language_model(
    text: Path | None, arpa: Path | None, order: int, language: str | None = None
) -> LanguageModel:
    """Return a model trained on `text`, or read from `arpa`, or else one that scores nothing."""
    if text and arpa:
        raise LongtailError("give --lm-text or --lm, not both")
    if not text:
        return read_arpa(arpa) if arpa else LanguageModel.absent()
    model = train_language_model(read_lines(text), order, language)
    if len(model.ids) == len(SPECIAL_WORDS):
        raise LongtailError(f"{text}: no sentences")
    return model


def tune_on_files(
    combiner: Combiner,
    dev: Sequence[Path],
    references: Sequence[Path],
    systems: int,
    lowercase: bool,
) -> Weights:
    """Tune the weights on each system's dev output, after logging each system's own BLEU."""
    if len(dev) != systems or not references:
        raise LongtailError(
            f"tuning needs --dev-ref, and a --dev for each of the {systems} systems, in their "
            f"order ({len(dev)} given); or give --weights from an earlier run"
        )
    columns = list(zip(*read_aligned([*dev, *references]), strict=True))
    for column, path in enumerate(references, systems):
        if not columns or not any(columns[column]):
            raise LongtailError(f"{path}: no sentences")
    bleu = sacre_bleu(columns[systems:], combiner.language, lowercase)
    for path, lines in zip(dev, columns, strict=False):
        log.info("%s: dev BLEU %.2f", path, bleu.corpus_score(lines, None).score)
    rows = list(zip(*columns[:systems], strict=True))
    return tune(combiner, rows, columns[systems:], lowercase)


def load_weights(path: Path, combiner: Combiner, systems: int) -> Weights:
    """Load tuned weights, unless they are for another number of systems or need a missing LM."""
    weights = Weights.load(path)
    if len(weights.matches) != systems:
        raise LongtailError(f"{path} was tuned for {len(weights.matches)} systems, not {systems}")
    if (weights.language_model or weights.unknown_words) and not combiner.model.ids:
        raise LongtailError(f"{path} was tuned with a language model: give the same one again")
    return weights
