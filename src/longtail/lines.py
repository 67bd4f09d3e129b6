"""Lines of text, read so that no character can shift one file against another."""

import gzip
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import IO

from longtail.errors import LongtailError

MAX_LINE_BYTES = 1_000_000


def decode_lines(stream: IO[bytes] | gzip.GzipFile, name: str) -> Iterator[str]:
    """Lines end at LF only: corpora hold CR, U+0085 and U+2028 inside sentences."""
    for number, raw in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES + 1), b""), 1):
        if len(raw) > MAX_LINE_BYTES:
            raise LongtailError(
                f"{name}, line {number}: over {MAX_LINE_BYTES:,} bytes long; "
                "expected one sentence a line, each ended by LF or CRLF"
            )
        try:
            line = raw.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise LongtailError(
                f"{name}, line {number}: not UTF-8 (byte 0x{error.object[error.start]:02x}); "
                "save the file as UTF-8"
            ) from None
        if "\0" in line:
            raise LongtailError(f"{name}, line {number}: holds a NUL byte, so is not UTF-8 text")
        yield line.rstrip("\r\n")


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a plain or gzipped file, without BOM or line ends."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield from decode_lines(stream, str(path))
    except (OSError, EOFError, zlib.error) as error:
        raise LongtailError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def tidy(line: str) -> str:
    """Composed accents and single spaces."""
    return " ".join(unicodedata.normalize("NFC", line).split())


def read_aligned(paths: Sequence[Path]) -> Iterator[tuple[str, ...]]:
    """Tidy rows of line-aligned files. Blank lines after the last row do not count."""
    blank_rows = 0
    for lines in zip_longest(*map(read_lines, paths)):
        row = tuple(tidy(line or "") for line in lines)
        if not any(row):
            blank_rows += 1
            continue
        if None in lines:
            counts = (f"{path} has {sum(1 for _ in read_lines(path)):,}" for path in paths)
            raise LongtailError(f"unequal line counts: {', '.join(counts)}")
        yield from [("",) * len(paths)] * blank_rows
        blank_rows = 0
        yield row


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(f"{line}\n" for line in lines)
