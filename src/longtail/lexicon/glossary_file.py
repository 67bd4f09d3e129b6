"""Reads a glossary as people keep one: two columns of TSV, CSV or .xlsx, with or without titles."""

import logging
import re
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path

from longtail.corpus.formats import Record, Table, Wanted
from longtail.corpus.formats.detection import format_of
from longtail.corpus.formats.table import TABLE_FORMATS, open_table
from longtail.corpus.formats.titles import columns_titled, read_title
from longtail.errors import LongtailError
from longtail.lexicon.glossary import Glossary

log = logging.getLogger(__name__)

MOST_ENTRIES = 500_000
LONGEST_TERM = 300  # characters
_WORDS_FOR_TERM = re.compile(r"(?i)(?<![a-z])(?:terms?|words?|phrases?|entry|language)(?![a-z])")


def read_glossary(path: Path, languages: tuple[str, str]) -> Glossary:
    form = format_of(path)
    table = open_table(path, form if form in TABLE_FORMATS else "delimited", 2, None, None)
    filled = (own for own in table.records if any(own[1]) and not _is_comment(own[1]))
    records = list(islice(dropwhile(partial(_is_title, table), filled), MOST_ENTRIES + 2))
    if len(records) > MOST_ENTRIES + 1:
        raise LongtailError(f"{path}: a glossary may have up to {MOST_ENTRIES:,} entries")
    columns = _titled_columns(path, records[0][1], languages) if records else None
    if columns:
        records = [own for own in records if own[1] != records[0][1]]
    if not records:
        raise LongtailError(
            f"{path}: no terms; expected a source term and its translation in a row"
        )
    columns = columns or _untitled_columns(path, records, languages)
    entries = (_entry(table, record, columns) for record in records)
    return Glossary(filter(None, entries))


def _width(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_title(table: Table, record: Record) -> bool:
    """Titles may stand above the table, each alone in its row."""
    number, cells = record
    if (is_title := _width(cells) < 2) and not cells[0].startswith("sep="):
        text = "".join(cells)[:60]
        log.warning(
            "warning: %s, %s %d: taken for a title: %s", table.name, table.unit, number, text
        )
    return is_title


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ") or (cells[0].startswith("#") and _width(cells) == 1)


def _titled_columns(path: Path, cells: list[str], languages: tuple[str, str]) -> list[int] | None:
    """Return the columns of the source and the target if the row is a header."""
    read = (read_title(_WORDS_FOR_TERM.sub("text", cell), languages) for cell in cells)
    titles = {column: title for column, title in enumerate(read) if title}
    source = columns_titled(titles, Wanted("source", *languages))
    target = columns_titled(titles, Wanted("reference", *reversed(languages)))
    plain = [c for c, title in titles.items() if title.kind == "text" and not title.language]
    if source or target:
        source, target = source or plain, target or plain
    if len(source) == len(target) == 1 and source != target:
        return source + target
    named = {title.language for title in titles.values() if title.language}
    if (source and target and source != target) or (len(named) > 1 and (source or target)):
        raise LongtailError(
            f"{path}: the header ({', '.join(filter(None, cells))}) does not name one column for "
            f"each of the model's languages, {' and '.join(languages)}"
        )
    return None


def _untitled_columns(path: Path, records: list[Record], languages: tuple[str, str]) -> list[int]:
    """Return the two columns of text. Those with row numbers or occasional notes are ignored."""
    filled: dict[int, list[str]] = {}
    for _, cells in records:
        for column, cell in enumerate(cells):
            if cell:
                filled.setdefault(column, []).append(cell)
    columns = sorted(filled)
    if len(columns) > 2:
        columns = [own for own in columns if not all(map(str.isdecimal, filled[own]))]
    if len(columns) < 2 or any(2 * len(filled[own]) > len(records) for own in columns[2:]):
        raise LongtailError(
            f"{path} has {len(filled)} columns; keep two, or add a header that calls two of them "
            f"'{languages[0]}' and '{languages[1]}'"
        )
    return columns[:2]


def _entry(table: Table, record: Record, columns: list[int]) -> tuple[str, str] | None:
    number, cells = record
    place = f"{table.name}, {table.unit} {number}"
    if len(cells) == 1 and table.unit == "line":
        raise LongtailError(f"{place}: one column; expected a source term, and its translation")
    source, target = (cells[column] if column < len(cells) else "" for column in columns)
    if max(len(source), len(target)) > LONGEST_TERM:
        raise LongtailError(f"{place}: a term may have up to {LONGEST_TERM} characters")
    if not (source and target):
        log.warning("warning: %s: left out, as '%s' has no counterpart", place, source or target)
        return None
    return source, target
