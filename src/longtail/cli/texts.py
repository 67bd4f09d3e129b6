"""Commands on text files from anywhere."""

import logging
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from longtail.cli.options import Lang, checked, print_lines
from longtail.corpus.settings import Casing, TokeniserName
from longtail.errors import LongtailError
from longtail.lines import decode_lines, read_lines, tidy
from longtail.training.settings import WeightForm, Weighting

log = logging.getLogger(__name__)


def tokenise(
    lang: Lang,
    undo: Annotated[bool, typer.Option("--undo", help="Turn tokens back into raw text.")] = False,
    tokeniser: TokeniserName = "reversible",
    casing: Annotated[
        Casing | None,
        typer.Option(help="Default: truecase, or keep with Moses, which needs a corpus for it."),
    ] = None,
) -> None:
    """Split the lines of standard input into tokens, in a way that --undo reverses exactly."""
    from longtail.text.processor import TextProcessor

    default: Casing = "truecase" if tokeniser == "reversible" else "keep"
    processor = TextProcessor(lang, casing or default, tokeniser)
    lines = decode_lines(sys.stdin.buffer, "standard input")
    print_lines(map(processor.restore if undo else processor.prepare, lines))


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
