"""Commands on text files from anywhere."""

import json
import logging
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from longtail.api import find_metrics
from longtail.cli.options import Lang, Lowercase, checked, print_lines
from longtail.errors import LongtailError
from longtail.evaluation.settings import BleuMetric
from longtail.lines import COMPRESSIONS, read_lines, tidy
from longtail.settings import language_pair
from longtail.training.settings import WeightForm, Weighting

log = logging.getLogger(__name__)


def read(
    files: Annotated[
        list[Path], typer.Argument(help="A TSV, TMX or gettext file; or a source and its targets.")
    ],
    langs: Annotated[str, typer.Option(help="The language pair, such as en-de.")],
    columns: Annotated[
        str | None, typer.Option(help="Of a table: numbers or titles, such as 2,1.")
    ] = None,
    header: Annotated[bool | None, typer.Option(help="Whether a table has a header.")] = None,
    quoted: Annotated[bool | None, typer.Option(help="Whether quotes enclose its cells.")] = None,
    tokenised: Annotated[bool | None, typer.Option(help="Whether to detokenise.")] = None,
    escaped: Annotated[bool | None, typer.Option(help="Whether to undo &quot; and such.")] = None,
) -> None:
    """Print the pairs as the pipeline reads them, before cleaning: source TAB target."""
    from longtail.corpus import parts
    from longtail.corpus.readers import Reader

    try:
        languages = language_pair(langs)
    except ValueError as error:
        raise LongtailError(f"--langs: {error}") from None
    first, *targets = files
    suffix = (
        first.with_suffix("") if first.suffix.lower() in COMPRESSIONS else first
    ).suffix.lower()
    kind: type[parts.Part] = parts.TsvFile
    given: dict[str, Any] = {"tsv": first}
    if targets:
        kind, given = parts.AlignedFiles, {"source": first, "target": targets}
    elif suffix in (".tmx", ".xml"):
        kind, given = parts.TmxFile, {"tmx": first}
    elif suffix in (".po", ".mo"):
        kind, given = parts.GettextFile, {"gettext": first}
    given |= {
        "columns": columns.split(",") if columns else None,
        "header": header,
        "quoted": quoted,
    }
    part = checked(kind, tokenised=tokenised, escaped=escaped, **given)
    print_lines(map("\t".join, Reader(languages).rows(part)))


def weights(
    text: Annotated[Path, typer.Argument(help="The training targets, in your toolkit's tokens.")],
    form: WeightForm = "exponential",
    temperature: Annotated[
        float | None, typer.Option("-T", help="Default: 1, unless --delta is given.")
    ] = None,
    delta: Annotated[float | None, typer.Option(help="Solve for the T with this delta.")] = None,
) -> None:
    """Print token TAB count TAB weight, commonest first, and delta on standard error."""
    import numpy as np

    from longtail.training.weights import TokenWeights

    if form == "linear":
        temperature = None  # it has none, and scripts pass one to every form
    elif temperature is None and delta is None:
        temperature = 1
    weighting = checked(Weighting, form=form, T=temperature, delta=delta)
    counts = Counter(
        token for line in read_lines(text) for token in tidy(line).split()
    ).most_common()
    if not counts:
        raise LongtailError(f"{text}: no tokens")
    found = TokenWeights.of(np.array([count for _, count in counts]), weighting)
    print_lines(f"{t}\t{n}\t{w:.6f}" for (t, n), w in zip(counts, found.weights, strict=True))
    log.info("delta %.6f", found.summary.delta)
    if delta:
        log.info("T %.6g", found.summary.temperature)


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
