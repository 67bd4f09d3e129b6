"""The `longtail score` command, for any toolkit's outputs."""

import json
from pathlib import Path
from typing import Annotated

import typer

from longtail.api import find_metrics
from longtail.cli.options import Lang, Lowercase
from longtail.evaluation.settings import BleuMetric


def score(
    hypotheses: Annotated[list[Path], typer.Argument(help="Raw outputs, a file for each system.")],
    lang: Lang,
    ref: Annotated[list[Path], typer.Option(help="A raw reference. Repeat for several.")],
    train: Annotated[
        Path | None, typer.Option(help="The training target text, for BLEU by rarity.")
    ] = None,
    multi_bleu: Annotated[
        bool, typer.Option("--multi-bleu", help="BLEU as multi-bleu.pl on Moses tokens.")
    ] = False,
    lowercase: Lowercase = False,
    tokenised: Annotated[
        bool, typer.Option("--tokenised", help="The files are tokenised already.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    metrics: Annotated[
        str, typer.Option(help="More metrics, such as ter,macro-f1 or mine.py:Metric.")
    ] = "",
) -> None:
    """Score any toolkit's outputs. Later systems are tested against the first."""
    from longtail.evaluation.files import score_files
    from longtail.reporting.terminal import format_scores

    bleu: BleuMetric = "multi_bleu" if multi_bleu else "bleu"
    more = find_metrics(metrics)
    systems = score_files(hypotheses, ref, train, lang, bleu, lowercase, tokenised, more)
    print(json.dumps(systems, indent=2) if as_json else format_scores(systems))
