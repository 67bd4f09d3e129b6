"""The `longtail` command. Each command imports what it needs, so light ones start quickly."""

import importlib
import json
import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from longtail.errors import LongtailError
from longtail.models.settings import Device, Precision
from longtail.settings import language_code

app = typer.Typer(
    help="Machine-translation research on rare words and subword size.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

ModelFolder = Annotated[Path, typer.Argument(help="A model folder: a training's best/ or last/.")]
DecoderName = Annotated[
    str | None, typer.Option(help="Which decoder of a BMTL model, such as bpe1000.")
]


def _language(text: str) -> str:
    try:
        return language_code(text)
    except ValueError as error:
        raise LongtailError(f"--lang: {error}") from None


@app.command()
def translate(
    model: ModelFolder,
    decoder: DecoderName = None,
    beam: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Default: 4, or 6 for a cGRU.")
    ] = None,
    length_penalty: Annotated[
        float | None, typer.Option(min=0, max=10, help="Default: 0.6, or 1 for a cGRU.")
    ] = None,
    precision: Precision = "auto",
    device: Device = "auto",
) -> None:
    """Translate raw lines from standard input, one line out for each line in."""
    from longtail.decoding import translator
    from longtail.decoding.settings import PAPER_SEARCH
    from longtail.lines import decode_lines
    from longtail.models.folder import TranslationModel
    from longtail.models.hardware import prepare

    loaded = TranslationModel.load_one(model, decoder)
    loaded.network.to(prepare(device))
    given = {"beam": beam, "length_penalty": length_penalty, "precision": precision}
    search = PAPER_SEARCH[loaded.network.settings.architecture].model_copy(
        update={key: value for key, value in given.items() if value is not None}
    )
    lines = list(decode_lines(sys.stdin.buffer, "standard input"))
    [translations] = translator.translate(loaded, lines, search).values()
    for line in translations:
        sys.stdout.buffer.write(f"{line}\n".encode())


@app.command()
def export(
    model: ModelFolder,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    decoder: DecoderName = None,
) -> None:
    """Write a Transformer as a CTranslate2 model."""
    from longtail.decoding.export import export
    from longtail.models.folder import TranslationModel

    export(TranslationModel.load_one(model, decoder), folder)


@app.command()
def score(
    hypotheses: Annotated[list[Path], typer.Argument(help="Raw outputs, a file for each system.")],
    lang: Annotated[
        str, typer.Option(callback=_language, help="The language of the outputs, such as de.")
    ],
    ref: Annotated[list[Path], typer.Option(help="A raw reference. Repeat for several.")],
    train: Annotated[
        Path | None, typer.Option(help="The training target text, for BLEU by rarity.")
    ] = None,
    multi_bleu: Annotated[
        bool, typer.Option("--multi-bleu", help="BLEU as multi-bleu.pl on Moses tokens.")
    ] = False,
    lowercase: Annotated[bool, typer.Option("--lowercase", help="Ignore case.")] = False,
    tokenised: Annotated[
        bool, typer.Option("--tokenised", help="The files are tokenised already.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
) -> None:
    """Score any toolkit's outputs. Later systems are tested against the first."""
    from longtail.evaluation.files import score_files
    from longtail.reporting.terminal import format_scores

    systems = score_files(
        hypotheses, ref, train, lang, "multi_bleu" if multi_bleu else "bleu", lowercase, tokenised
    )
    print(json.dumps(systems, indent=2) if as_json else format_scores(systems))


@app.command(hidden=True)
def step(name: str, job: str, output: Path, threads: int = 1, device: Device = "auto") -> None:
    """Run one job of the workflow."""
    from longtail.steps.jobs import JOBS
    from longtail.steps.resources import Resources

    module = importlib.import_module(f"longtail.steps.{name}")
    module.run(JOBS[name].model_validate_json(job), output, Resources(threads, device))


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        app(prog_name="longtail")
    except LongtailError as error:
        sys.exit(f"error: {error}")
