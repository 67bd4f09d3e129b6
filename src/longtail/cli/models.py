"""Commands on a trained model."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from longtail.cli.options import print_lines
from longtail.models.settings import Device, Precision

ModelFolder = Annotated[Path, typer.Argument(help="A model folder: a training's best/ or last/.")]
DecoderName = Annotated[
    str | None, typer.Option(help="Which decoder of a BMTL model, such as bpe1000.")
]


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
    print_lines(translations)


def export(
    model: ModelFolder,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    decoder: DecoderName = None,
) -> None:
    """Write a Transformer as a CTranslate2 model."""
    from longtail.decoding.export import export
    from longtail.models.folder import TranslationModel

    export(TranslationModel.load_one(model, decoder), folder)
