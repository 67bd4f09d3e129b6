"""What the commands share."""

import sys
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

import typer
from pydantic import ValidationError

from longtail.errors import LongtailError
from longtail.settings import Settings, language_code

Checked = TypeVar("Checked", bound=Settings)


def _language(text: str) -> str:
    try:
        return language_code(text)
    except ValueError as error:
        raise LongtailError(f"--lang: {error}") from None


Lang = Annotated[
    str, typer.Option(callback=_language, help="The language of the text, such as de.")
]
Lowercase = Annotated[bool, typer.Option("--lowercase", help="Ignore case in BLEU.")]


def checked(kind: type[Checked], **options: Any) -> Checked:
    """Settings from those options that were given."""
    try:
        return kind.model_validate({k: v for k, v in options.items() if v is not None})
    except ValidationError as failure:
        error = failure.errors()[0]
        option = "".join(f"{'-' if key == 'T' else '--'}{key}: " for key in error["loc"][:1])
        raise LongtailError(option + error["msg"].removeprefix("Value error, ")) from None


def print_lines(lines: Iterable[str]) -> None:
    """In UTF-8, whatever the locale."""
    for line in lines:
        sys.stdout.buffer.write(f"{line}\n".encode())
    sys.stdout.flush()
