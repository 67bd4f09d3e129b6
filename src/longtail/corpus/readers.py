"""Sentence pairs from the files that users bring."""

from collections.abc import Iterator
from pathlib import Path

from longtail.corpus.settings import AlignedFiles, TsvFile
from longtail.errors import LongtailError
from longtail.lines import read_aligned, read_lines, tidy

Pair = tuple[str, str]


def read_pairs(files: AlignedFiles | TsvFile, languages: tuple[str, str]) -> Iterator[Pair]:
    if isinstance(files, TsvFile):
        return _read_tsv(files.tsv, languages)
    return ((source, target) for source, target in read_aligned([files.source, files.target]))


def _read_tsv(path: Path, languages: tuple[str, str]) -> Iterator[Pair]:
    """The first two columns. Quotes are text, as in every corpus published as TSV."""
    headers = {languages, ("source", "target"), ("src", "tgt"), ("src", "trg")}
    columns = 0
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        cells = [tidy(cell) for cell in line.split("\t")]
        if len(cells) < 2:
            raise LongtailError(f"{path}, line {number}: no tab; expected source TAB target")
        if columns and len(cells) != columns:
            raise LongtailError(
                f"{path}, line {number}: {len(cells)} columns, where earlier lines have "
                f"{columns}; is there a tab inside a sentence?"
            )
        names = cells[0].lower(), cells[1].lower()
        is_first, columns = not columns, len(cells)
        if is_first and names in headers:
            continue
        if is_first and names[::-1] in headers:
            raise LongtailError(
                f"{path}, line {number}: the header puts the target first; "
                f"expected {languages[0]} TAB {languages[1]}"
            )
        yield cells[0], cells[1]
