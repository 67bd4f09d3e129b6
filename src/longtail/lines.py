"""Lines of text, read so that no character can shift one file against another."""

import bz2
import gzip
import lzma
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import IO, Any

from longtail.errors import LongtailError

MAX_LINE_BYTES = 1_000_000

COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


def outer_file(path: Path) -> Path:
    """Return the archive that a path like corpus.tgz/train.en leads into, or the path itself."""
    archives = (parent for parent in path.parents if parent.name.lower().endswith(_ARCHIVES))
    return next((archive for archive in archives if not archive.is_dir()), path)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file or an archive's member, decompressed. Members are streamed, never extracted."""
    outer = outer_file(path)
    try:
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(outer.open("rb"))
            if outer != path or outer.name.lower().endswith(_ARCHIVES):
                stream = _member(stack, stream, outer, path.relative_to(outer).as_posix())
            if decompress := COMPRESSIONS.get(path.suffix.lower()):
                stream = stack.enter_context(decompress(stream))
            yield stream
    except _DAMAGE as error:
        raise LongtailError(f"{outer}: {getattr(error, 'strerror', None) or error}") from None


def _member(stack: ExitStack, stream: IO[bytes], archive: Path, wanted: str) -> IO[bytes]:
    """Open the member `wanted` of an archive, or raise an error that lists what it holds."""
    files: Iterable[tuple[str, Any]]
    if archive.suffix.lower() == ".zip":
        zipped = stack.enter_context(zipfile.ZipFile(stream))
        files = (
            (entry.filename, partial(zipped.open, entry))
            for entry in zipped.filelist
            if not entry.is_dir()
        )
    else:
        tar = stack.enter_context(tarfile.open(fileobj=stream))  # noqa: SIM115
        files = ((entry.name, partial(tar.extractfile, entry)) for entry in tar if entry.isfile())
    names = []
    for name, open_member in files:
        if str(PurePosixPath(name)) == wanted:
            return stack.enter_context(open_member())  # type: ignore[arg-type]
        names.append(name)
    # The right file name in another folder is the likeliest fix, so it is listed first.
    names.sort(key=lambda name: PurePosixPath(name).name != PurePosixPath(wanted).name)
    if wanted == ".":
        fault = f"is an archive: name a member, as in {archive}/NAME"
    else:
        fault = f"has no member {wanted}"
    listing = ", ".join(names[:10])
    if len(names) > 10:
        listing += ", ..."
    raise LongtailError(f"{archive} {fault}; it holds {listing}")


def decode_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    """Yield the lines of a UTF-8 stream. `name` is what error messages call the stream.

    Lines end at LF only, because corpora hold CR, U+0085 and U+2028 inside sentences.
    """
    read_line = partial(stream.readline, MAX_LINE_BYTES + 1)
    for number, raw in enumerate(iter(read_line, b""), 1):
        if len(raw) > MAX_LINE_BYTES:
            raise LongtailError(
                f"{name}, line {number}: over {MAX_LINE_BYTES:,} bytes long; "
                "expected one sentence a line, each ended by LF or CRLF"
            )
        try:
            line = raw.decode().removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            raise LongtailError(
                f"{name}, line {number}: not UTF-8 (byte 0x{error.object[error.start]:02x}); "
                "save the file as UTF-8"
            ) from None
        if "\0" in line:
            raise LongtailError(f"{name}, line {number}: holds a NUL byte, so is not UTF-8 text")
        if number == 1 and not line.endswith("\n") and "\r" in line.rstrip("\r"):
            raise LongtailError(f"{name}: its lines end in CR alone; save it with LF or CRLF")
        yield line.rstrip("\r\n")


def read_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a file or an archive's member, without a BOM or line ends."""
    with open_bytes(path) as stream:
        yield from decode_lines(stream, str(path))


def tidy(line: str) -> str:
    """Return the line with its accents composed (NFC) and single spaces between its words."""
    return " ".join(unicodedata.normalize("NFC", line).split())


def read_aligned(paths: Sequence[Path]) -> Iterator[tuple[str, ...]]:
    """Yield the tidied rows of line-aligned files, without the blank rows at their end."""
    blank_rows = 0
    for lines in read_rows(paths):
        if not any(row := tuple(map(tidy, lines))):
            blank_rows += 1
            continue
        yield from [("",) * len(paths)] * blank_rows
        blank_rows = 0
        yield row


def read_rows(paths: Sequence[Path]) -> Iterator[tuple[str, ...]]:
    """Yield the rows of line-aligned files as they are typed, without tidying.

    Only blank lines may follow the end of the shortest file.
    """
    for lines in zip_longest(*map(read_lines, paths)):
        if None not in lines:
            yield lines
        elif any(line and line.strip() for line in lines):
            counts = (f"{path} has {sum(1 for _ in read_lines(path)):,}" for path in paths)
            raise LongtailError(f"unequal line counts: {', '.join(counts)}")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(f"{line}\n" for line in lines)
