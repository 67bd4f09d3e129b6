"""The `longtail combine` command, which merges several systems' translations into one."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from longtail.cli.options import Lang, Lowercase, checked, print_lines
from longtail.combination.settings import Memt
from longtail.errors import LongtailError
from longtail.parallel import usable_cores

log = logging.getLogger(__name__)

_DEFAULT = Memt()


def combine(
    hypotheses: Annotated[list[Path], typer.Argument(help="Raw outputs, a file for each system.")],
    lang: Lang,
    dev: Annotated[
        list[Path] | None, typer.Option(help="A system's dev output. Repeat, in the same order.")
    ] = None,
    dev_ref: Annotated[
        list[Path] | None, typer.Option(help="A dev reference. Repeat for several.")
    ] = None,
    lm_text: Annotated[Path | None, typer.Option(help="Raw text for a language model.")] = None,
    lm: Annotated[Path | None, typer.Option(help="An ARPA model of lowercased words.")] = None,
    weights: Annotated[
        Path | None, typer.Option(help="Use saved weights, and skip tuning.")
    ] = None,
    save_weights: Annotated[Path | None, typer.Option(help="Save the tuned weights.")] = None,
    mbr: Annotated[bool, typer.Option("--mbr", help="Only choose the most central line.")] = False,
    lowercase: Lowercase = False,
    beam: int = _DEFAULT.beam,
    radius: Annotated[int, typer.Option(help="How far a system may lag.")] = _DEFAULT.radius,
    nbest: int = _DEFAULT.nbest,
    rounds: Annotated[int, typer.Option(help="Rounds of tuning.")] = _DEFAULT.rounds,
    order: Annotated[int, typer.Option(help="The n-gram order for --lm-text.")] = _DEFAULT.order,
    seed: int = _DEFAULT.seed,
    threads: Annotated[int | None, typer.Option(min=1, help="Default: all cores.")] = None,
) -> None:
    """Combine several systems' translations word by word, with MEMT tuned on the dev files."""
    from longtail.combination import files
    from longtail.combination.combiner import Combiner
    from longtail.combination.mbr import consensus

    settings = checked(
        Memt, beam=beam, radius=radius, nbest=nbest, rounds=rounds, order=order, seed=seed
    )
    outputs = files.read_systems(hypotheses, lang)
    rows, systems = list(zip(*outputs, strict=True)), len(outputs)
    if mbr:
        if weights or save_weights:
            log.warning("warning: --mbr has no weights, so none are read or saved")
        print_lines(consensus(row, lang) for row in rows)
        return
    if weights and (dev or dev_ref):
        raise LongtailError("give --weights or the --dev files, not both")
    model = files.language_model(lm_text, lm, order, lang)
    combiner = Combiner(lang, settings, model, threads or usable_cores())
    if weights:
        tuned = files.load_weights(weights, combiner, systems)
    else:
        tuned = files.tune_on_files(combiner, dev or [], dev_ref or [], systems, lowercase)
    if save_weights:
        tuned.save(save_weights)
    print_lines(combiner.combine(rows, tuned.vector))
