"""One side of a corpus, from a file of any format."""

from pathlib import Path

from longtail.corpus.formats import Text, Wanted
from longtail.corpus.formats.aligned import METADATA
from longtail.corpus.formats.sgml import sgml_texts
from longtail.corpus.formats.table import TABLE_FORMATS, table_texts
from longtail.corpus.formats.tmx import tmx_texts
from longtail.corpus.formats.wmt import wmt_texts
from longtail.lines import read_lines


def read_side(
    path: Path, form: str, side: Wanted, column: str | None = None, sheet: str | None = None
) -> list[Text]:
    """Return the texts that a file holds for a side. Plain lines come as they are typed."""
    if form in TABLE_FORMATS:
        return table_texts(path, form, side, column, sheet)
    if form == "wmt":
        return wmt_texts(path, side, column)
    if form == "tmx":
        return tmx_texts(path, side._replace(language=column or side.language))
    if form == "sgml":
        return sgml_texts(path, side.role)
    if form == "gettext":
        from longtail.corpus.formats.gettext import read_catalogue

        own = 0 if side.role == "source" else 1
        return [Text(str(path), [(None, row[own]) for row in read_catalogue(path)])]
    lines = read_lines(path)
    if form == "tags":
        lines = (line for line in lines if not METADATA.match(line.strip()))
    return [Text(str(path), ((None, line) for line in lines))]
