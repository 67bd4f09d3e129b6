"""Tables as text: published TSV, where quotes are text, and files that spreadsheets save."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from pathlib import Path

from longtail.corpus.formats import Record, Table
from longtail.errors import LongtailError
from longtail.lines import read_lines, tidy
from longtail.lines.packed import format_suffix

_SAMPLE_LINES = 5000  # read to judge the separator and the quoting
_HEADER = re.compile(r'"?[\w.-]*"?([,;|]"?[\w.-]+"?)+')
_QUOTED = r'"((?:[^"\t]|"")*+)"'
_CELL = rf'(?:{_QUOTED}|[^"\t\n]*+)'


def read_delimited(path: Path, sides: int, quoted: bool | None = None) -> Table:
    """Return a file's rows. One that is read for a single side may have a single column."""
    sample = list(islice(read_lines(path), _SAMPLE_LINES))
    separator = _separator(path, sample, sides)
    if separator is None:
        separator = "\t"
        if format_suffix(path) == ".csv" and _is_one_quoted_column(path, sample):
            quoted = True
    if quoted is None:
        quoted = separator != "\t" or _is_quoted(read_lines(path))
    return Table(str(path), _records(path, read_lines(path), separator, quoted))


def _separator(path: Path, sample: list[str], sides: int) -> str | None:
    """Return what separates the cells, or None if one side's file has a single column."""
    filled = [line for line in sample if line.strip()]
    with_tabs = sum("\t" in line for line in filled)
    if 2 * with_tabs >= len(filled):
        return "\t"
    may_have_another = sides > 1 or format_suffix(path) == ".csv"
    fitting = _fitting_separators(path, sample) if may_have_another else []
    if len(fitting) == 1:
        return fitting[0]
    if with_tabs:
        return "\t"
    if sides == 1 and not fitting:
        return None
    raise LongtailError(
        f"{path}: no tabs, and no one other separator fits every row; expected source TAB target"
    )


def _records(path: Path, lines: Iterable[str], separator: str, quoted: bool) -> Iterator[Record]:
    """Yield the line number and the tidy cells of each row."""
    # csv would end a row at a stray CR. Both it and a line break in a cell become a space.
    reader = csv.reader(
        (line.replace("\r", " ") + "\n" for line in lines),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=separator != "\t",
        strict=True,
    )
    try:
        for cells in reader:
            yield reader.line_num, [tidy(cell) for cell in cells]
    except csv.Error as error:
        hint = "; if its quotes are text, set 'quoted: false'" if quoted else ""
        raise LongtailError(f"{path}, line {reader.line_num}: {error}{hint}") from None


def _is_quoted(lines: Iterator[str]) -> bool:
    """Return whether the quotes of a TSV file are a spreadsheet's quoting rather than text.

    They are only if every quote fits a spreadsheet's rules, and the cells show a reason for it.
    """
    from_first_quote = dropwhile(lambda line: '"' not in line, lines)
    text = "\n".join(islice(from_first_quote, _SAMPLE_LINES)) + "\n"
    if '"' not in text or not re.fullmatch(rf"(?:{_CELL}[\t\n])*+", text):
        return False
    if re.fullmatch(rf"(?:(?:{_QUOTED}|[\d.]*+)[\t\n])*+", text):
        return True  # everything but numbers is quoted
    cells = re.findall(_QUOTED, text)
    if any('""' in cell or "\n" in cell for cell in cells):
        return True
    # Excel also quotes every cell with a comma.
    return all("," in cell for cell in cells) and "," not in re.sub(_QUOTED, "", text)


def _widths(path: Path, sample: list[str], separator: str) -> list[int]:
    """Return the number of cells in each row that is not blank, or nothing if the quoting fails."""
    widths = []
    try:
        for _, cells in _records(path, sample, separator, quoted=True):
            if any(cells):
                widths.append(len(cells))
    except LongtailError:
        # A full sample may end inside a quoted cell.
        return widths if len(widths) > _SAMPLE_LINES // 10 else []
    return widths


def _fitting_separators(path: Path, sample: list[str]) -> list[str]:
    """Return the separators that give all rows below any title the same number of cells."""
    fitting = []
    for separator in ",;|":
        widths = _widths(path, sample, separator)
        body = widths[min(3, len(widths) // 2) :]
        if len(set(body)) == 1 and body[0] > 1:
            fitting.append(separator)
    return fitting


def _is_one_quoted_column(path: Path, sample: list[str]) -> bool:
    """Return whether a .csv file that no separator fits is one column, quoted as CSV is.

    One that starts with a header, or that a separator nearly fits, is a table with a broken row.
    """
    is_broken = bool(_HEADER.fullmatch(next(filter(None, sample), "")))
    for separator in ",;":
        widths = Counter(_widths(path, sample, separator))
        for width, count in widths.items():
            is_broken = is_broken or (width > 1 and count >= 0.7 * widths.total())
    if is_broken:
        raise LongtailError(f"{path}: no one separator fits every row; is a quote missing?")
    return any(set(_widths(path, sample, separator)) == {1} for separator in ",;")
