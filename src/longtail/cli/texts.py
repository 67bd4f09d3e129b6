"""Commands on text files from anywhere."""

import logging
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from longtail.cli.options import checked, print_lines
from longtail.errors import LongtailError
from longtail.lines import read_lines, tidy
from longtail.training.settings import WeightForm, Weighting

log = logging.getLogger(__name__)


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
