"""A reader for each kind of file. Each gives rows of a source and then its translations.

The text of every row has been through `longtail.lines.tidy`.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from longtail.errors import LongtailError

MAX_COLUMNS = 2000

Row = tuple[str, ...]
Role = Literal["source", "reference", "output"]
Record = tuple[int, list[str]]  # a line number, and the cells there
Unit = Literal["line", "row", "record"]  # what the numbers of a table's records count
Key = tuple[str, str]  # the ids of a document, which may be empty, and of a segment in it


class ColumnsError(LongtailError):
    """The file does not say which columns to read. The caller adds how the user can say it."""


class Wanted(NamedTuple):
    """The side that is to be read from a file that may hold others too."""

    role: Role
    language: str | None
    other_language: str | None = None  # that of the other side


class Text(NamedTuple):
    """One source, reference or output. Either each of its lines has a key, or none has."""

    name: str
    segments: Iterable[tuple[Key | None, str]]


class Table(NamedTuple):
    """The rows of a delimited file, a sheet, or a file of records with named fields."""

    name: str
    records: Iterator[Record]
    unit: Unit = "line"
    has_fields: bool = False  # whether the first record holds the names of fields
