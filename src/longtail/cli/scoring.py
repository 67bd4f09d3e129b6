"""The `longtail score` command, for any toolkit's outputs."""

import json
import logging
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from longtail.api import find_metrics, metrics_allowed_by
from longtail.cli.options import Lang, Lowercase, print_lines
from longtail.errors import LongtailError
from longtail.languages import is_unspaced

log = logging.getLogger(__name__)

_IN_THE_TABLE = ("length_ratio", "rare_f", "copy_recall")  # unasked, where the inputs allow
_TRAINING_SAMPLE = 2000  # the lines that are checked


def score(
    hypotheses: Annotated[
        list[Path],
        typer.Argument(help="Raw outputs, a file for each system, or - for standard input."),
    ],
    lang: Lang,
    ref: Annotated[list[Path], typer.Option(help="A raw reference. Repeat for several.")],
    train: Annotated[
        Path | None, typer.Option(help="The training target text, for the scores of rare words.")
    ] = None,
    multi_bleu: Annotated[
        bool, typer.Option("--multi-bleu", help="BLEU as multi-bleu.pl, on the language's words.")
    ] = False,
    lowercase: Lowercase = False,
    tokenised: Annotated[
        bool, typer.Option("--tokenised", help="The files are tokenised already.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    metrics: Annotated[
        str, typer.Option(help="Metrics to add and test, such as ter,chrf++ or mine.py:Metric.")
    ] = "",
    tokenize: Annotated[
        str | None, typer.Option(help="sacreBLEU's tokeniser: 13a, intl, zh, char, none, ...")
    ] = None,
    source: Annotated[
        Path | None, typer.Option(help="The source text, for copy recall and the page.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(help="Write a page that compares the outputs word by word.")
    ] = None,
) -> None:
    """Score any toolkit's outputs. Later systems are tested against the first."""
    from longtail.evaluation.files import score_texts, texts_of
    from longtail.evaluation.inputs import read_inputs
    from longtail.evaluation.suspicions import suspicions
    from longtail.reporting.terminal import format_scores, scores_table

    _check_paths([*hypotheses, *ref, *filter(None, [source, train])], html)
    if tokenize and multi_bleu:
        raise LongtailError("--multi-bleu has its own words, so it takes no --tokenize")
    named = find_metrics(metrics)
    inputs = read_inputs(hypotheses, ref, source, lang)
    warnings = list(suspicions(inputs, lang, expects_raw_text=not tokenised))
    if train and train.is_file():  # a pipe can be read only once
        warnings += _about_training_text(train, lang)
    if tokenize and "ter" in named and is_unspaced(lang) and not tokenised:
        warnings.append(
            f"with --tokenize, TER is sacreBLEU's default, which finds no words in {lang}"
        )
    for warning in warnings:
        log.warning("warning: %s", warning)

    outputs = texts_of(inputs, train, lang, lowercase, tokenised, tokenize)
    allowed = metrics_allowed_by(outputs[0])
    unasked = {name: own for name, own in allowed.items() if as_json or name in _IN_THE_TABLE}
    scores = score_texts(outputs, "multi_bleu" if multi_bleu else "bleu", named | unasked, named)
    names = [text.name for text in inputs.outputs]
    systems = [{"system": name, **own} for name, own in zip(names, scores, strict=True)]
    print_lines([json.dumps(systems, indent=2) if as_json else format_scores(systems)])
    if html:
        from longtail.reporting.comparison import write_comparison

        by_name = dict(zip(_distinct(names), outputs, strict=True))
        write_comparison(html, by_name, scores_table(systems))


def _check_paths(inputs: list[Path], page: Path | None) -> None:
    if inputs.count(Path("-")) > 1:
        raise LongtailError("only one of the files can be -, for standard input")
    if page and page.exists() and any(own.exists() and own.samefile(page) for own in inputs):
        raise LongtailError(f"--html: {page} is one of the files to score; name another")
    # Left without a value, --html takes the first output for the page's name.
    if page and page.is_file() and page.suffix.lower() not in (".html", ".htm"):
        raise LongtailError(f"--html: {page} exists and is not a page; name an .html file")


def _about_training_text(path: Path, language: str) -> list[str]:
    from longtail.evaluation.inputs import Input, training_lines
    from longtail.evaluation.suspicions import about_one_text

    sample = list(islice(training_lines(path, language), _TRAINING_SAMPLE))
    return list(about_one_text(Input(f"the start of {path}", sample), language))


def _distinct(names: list[str]) -> list[str]:
    """Number the later copies of a name that is given more than once."""
    return [
        f"{name} ({place + 1})" if name in names[:place] else name
        for place, name in enumerate(names)
    ]
