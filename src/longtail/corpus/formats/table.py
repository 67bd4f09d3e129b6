"""Reads tables: published TSV, where quotes are text, and files that spreadsheets save."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from pathlib import Path

from babel import Locale, UnknownLocaleError

from longtail.corpus.formats import Row
from longtail.corpus.parts import TsvFile
from longtail.errors import LongtailError
from longtail.lines import read_lines, tidy

_SAMPLE_LINES = 5000  # read to judge the separator and the quoting
_TITLE_ROWS = 10  # searched for a header
_TITLES = (
    {"source", "src", "sentence", "original", "source text", "source_text"},
    {"target", "tgt", "trg", "translation", "reference", "target text", "target_text"},
)
_QUOTED = r'"((?:[^"\t]|"")*+)"'
_CELL = rf'(?:{_QUOTED}|[^"\t\n]*+)'

Record = tuple[int, list[str]]  # a line number, and the cells there


def read_table(path: Path, part: TsvFile, languages: tuple[str, str]) -> Iterator[Row]:
    """Yield the chosen columns of each row. What `part` leaves unset is judged from the file."""
    sample = list(islice(read_lines(path), _SAMPLE_LINES))
    separator = "\t" if any("\t" in line for line in sample) else _other_separator(path, sample)
    quoted = part.quoted
    if quoted is None:
        quoted = separator != "\t" or _is_quoted(read_lines(path))
    records = _records(path, read_lines(path), separator, quoted)
    head = list(islice(records, _TITLE_ROWS))
    start, columns = _layout(path, head, part, languages)
    width = 0
    for number, cells in chain(head[start:], records):
        width = width or len(cells)
        if len(cells) == 1:
            raise LongtailError(f"{path}, line {number}: no tab; expected source TAB target")
        if len(cells) <= max(columns):
            raise LongtailError(f"{path}, line {number}: no column {max(columns) + 1}")
        if any(cells[width:]) or len(cells) < width:
            raise LongtailError(
                f"{path}, line {number}: {len(cells)} columns, where earlier lines have {width}; "
                "is there a tab inside a sentence, or one missing?"
            )
        yield tuple(cells[column] for column in columns)


def _records(path: Path, lines: Iterable[str], separator: str, quoted: bool) -> Iterator[Record]:
    """Yield the line number and the tidy cells of each row that is not blank."""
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
            if any(tidied := [tidy(cell) for cell in cells]):
                yield reader.line_num, tidied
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
    if re.fullmatch(rf"(?:(?:{_QUOTED}|\d*+)[\t\n])*+", text):
        return True  # everything but numbers is quoted
    cells = re.findall(_QUOTED, text)
    if any('""' in cell or "\n" in cell for cell in cells):
        return True
    # Excel also quotes every cell with a comma.
    return all("," in cell for cell in cells) and "," not in re.sub(_QUOTED, "", text)


def _other_separator(path: Path, sample: list[str]) -> str:
    """Return the one separator that gives all rows below any title the same number of cells."""
    fitting = []
    for separator in ",;|":
        with suppress(LongtailError):
            widths = [len(cells) for _, cells in _records(path, sample, separator, quoted=True)]
            body = widths[min(3, len(widths) // 2) :]
            if len(set(body)) == 1 and body[0] > 1:
                fitting.append(separator)
    if len(fitting) != 1 and any(line.strip() for line in sample):
        raise LongtailError(
            f"{path}: no tabs, and no one other separator fits every row; "
            "expected source TAB target"
        )
    return fitting[0] if fitting else "\t"


def _layout(
    path: Path, head: list[Record], part: TsvFile, languages: tuple[str, str]
) -> tuple[int, list[int]]:
    """Return how many rows of `head` come before the sentences, and the columns to read."""
    chosen = part.columns or ()
    numbers = [int(column) - 1 for column in chosen if re.fullmatch("[1-9][0-9]*", column)]
    by_title = len(numbers) < len(chosen)
    wanted = [titles | _names(code) for titles, code in zip(_TITLES, languages, strict=True)]
    if by_title:
        wanted = [{tidy(column).casefold()} for column in chosen]
    if part.header is not False:
        for index, (_, cells) in enumerate(head):
            found = [_column_titled(names, cells) for names in wanted]
            if -1 not in found and len(set(found)) == len(found):
                columns = numbers if numbers and not by_title else found
                return index + 1, columns
            filled = [cell for cell in cells if cell]
            if len(filled) > 1 and not re.match(r"#|sep=", cells[0]):
                break  # only a title may stand above the header
    if by_title:
        raise LongtailError(f"{path}: no header with the columns {', '.join(chosen)}")
    body = [cells for _, cells in head[1:] or head]
    if not numbers and body and all(len(cells) > 2 and cells[0].isdigit() for cells in body):
        raise LongtailError(f"{path}: column 1 holds numbers; set 'columns', as in [2, 3]")
    header_rows = 1 if part.header else 0
    return header_rows, numbers or [0, 1]


def _column_titled(names: set[str], cells: list[str]) -> int:
    """Return the first column whose cell is one of `names`, or -1 if there is none."""
    for column, cell in enumerate(cells):
        if cell.casefold() in names:
            return column
    return -1


def _names(language: str) -> set[str]:
    """Return the titles that name a language's column, such as de, german and deutsch."""
    with suppress(UnknownLocaleError):
        locale = Locale.parse(language)
        return {language, str(locale.english_name).casefold(), str(locale.display_name).casefold()}
    return {language}
