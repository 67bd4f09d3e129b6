"""The `longtail read` command, which shows a file as the pipeline reads it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from longtail.cli.options import checked, print_lines
from longtail.errors import LongtailError
from longtail.languages import language_pair
from longtail.lines.packed import format_suffix


def read(
    files: Annotated[
        list[Path], typer.Argument(help="One file with both sides; or a source and its targets.")
    ],
    langs: Annotated[str, typer.Option(help="The language pair, such as en-de.")],
    columns: Annotated[
        str | None, typer.Option(help="Of a table: numbers or titles, such as 2,1.")
    ] = None,
    header: Annotated[bool | None, typer.Option(help="Whether a table has a header.")] = None,
    quoted: Annotated[bool | None, typer.Option(help="Whether quotes enclose its cells.")] = None,
    tokenised: Annotated[bool | None, typer.Option(help="Whether to detokenise.")] = None,
    escaped: Annotated[bool | None, typer.Option(help="Whether to undo &quot; and such.")] = None,
    sheet: Annotated[str | None, typer.Option(help="Of a workbook: a name or number.")] = None,
) -> None:
    """Print the pairs as the pipeline reads them, before cleaning: source TAB target."""
    from longtail.corpus import parts
    from longtail.corpus.readers import Reader

    try:
        languages = language_pair(langs)
    except ValueError as error:
        raise LongtailError(f"--langs: {error}") from None
    first, *targets = files
    kind: type[parts.Part] = parts.TsvFile
    given: dict[str, Any] = {"tsv": first}
    if targets:
        kind, given = parts.AlignedFiles, {"source": first, "target": targets}
    elif format_suffix(first) == ".xml":
        kind, given = parts.XmlFile, {"xml": first}
    elif format_suffix(first) in (".po", ".mo"):
        kind, given = parts.GettextFile, {"gettext": first}
    given |= {
        "columns": columns.split(",") if columns else None,
        "header": header,
        "quoted": quoted,
        "sheet": sheet,
    }
    part = checked(kind, tokenised=tokenised, escaped=escaped, **given)
    print_lines(map("\t".join, Reader(languages).rows(part)))
