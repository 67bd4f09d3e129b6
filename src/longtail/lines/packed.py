"""Opens files that may be compressed or inside an archive, and limits what they expand to."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from longtail.errors import LongtailError

# Text packs to a third or a tenth of its size, and markup to a thirtieth.
MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 100_000_000  # up to which a file may expand by any factor
_CHUNK_BYTES = 1 << 18


class _ChunkStream(io.RawIOBase):
    """A stream of the bytes that an iterator yields."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._current = filter(None, chunks), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._current.readinto(buffer):
            return size
        self._current = io.BytesIO(next(self._chunks, b""))
        return self._current.readinto(buffer)


def _open_zstd(stream: IO[bytes]) -> IO[bytes]:
    """Decompress all frames. zstandard's own reader would take a cut file for a whole one."""
    import zstandard

    def chunks() -> Iterator[bytes]:
        decompressor, frame = zstandard.ZstdDecompressor(max_window_size=1 << 31), None
        while packed := stream.read(1024):  # which cannot expand to more than 34 MB
            while packed:
                frame = frame or decompressor.decompressobj()
                try:
                    yield frame.decompress(packed)
                except zstandard.ZstdError as error:
                    raise OSError(str(error)) from None
                packed = b""
                if frame.eof:
                    packed, frame = frame.unused_data, None
        if frame:
            raise EOFError("Compressed file ended before the end-of-stream marker was reached")

    return io.BufferedReader(_ChunkStream(chunks()))


COMPRESSIONS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
}
_ZSTD_ARCHIVES = (".tar.zst", ".tzst")
_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", *_ZSTD_ARCHIVES)
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


def format_suffix(path: Path) -> str:
    """Return the suffix that tells the file's format, such as .tsv for a.TSV.gz."""
    is_compressed = path.suffix.lower() in COMPRESSIONS
    return (path.with_suffix("") if is_compressed else path).suffix.lower()


def expansion_limit(path: Path) -> int:
    """Return how many bytes a packed file may expand to."""
    return max(FREE_EXPANSION_BYTES, MAX_EXPANSION * outer_file(path).stat().st_size)


def expansion_error(path: Path) -> LongtailError:
    return LongtailError(
        f"{path} expands to over {MAX_EXPANSION} times its size, which real text does not; "
        "if it is what you meant, save it as plain, uncompressed text"
    )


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
            file: IO[bytes] = stack.enter_context(outer.open("rb"))
            stream = file
            if outer != path or outer.name.lower().endswith(_ARCHIVES):
                stream = _member(stack, stream, outer, path.relative_to(outer).as_posix())
            if decompress := COMPRESSIONS.get(path.suffix.lower()):
                stream = stack.enter_context(decompress(stream))
            if stream is not file and file.seekable():
                stream = io.BufferedReader(_ChunkStream(_within_limit(stream, file, path)))
            yield stream
    except _DAMAGE as error:
        raise LongtailError(f"{outer}: {getattr(error, 'strerror', None) or error}") from None


def _within_limit(stream: IO[bytes], file: IO[bytes], path: Path) -> Iterator[bytes]:
    """Yield what is unpacked from `file`. A stretch that expands too much is held back.

    So a bomb is refused at the speed of decompression, before any time is spent on its lines.
    """
    held: list[bytes] = []
    start = file.tell()
    while chunk := stream.read(_CHUNK_BYTES):
        held.append(chunk)
        size = len(held) * _CHUNK_BYTES
        if size <= MAX_EXPANSION * (file.tell() - start):
            yield from held
            held, start = [], file.tell()
        elif size > FREE_EXPANSION_BYTES:
            raise expansion_error(path)
    yield from held


def _open_tar(stream: IO[bytes], archive: Path) -> tarfile.TarFile:
    if archive.name.lower().endswith(_ZSTD_ARCHIVES):
        return tarfile.open(fileobj=_open_zstd(stream), mode="r|")
    return tarfile.open(fileobj=stream)


def tar_files(tar: tarfile.TarFile, archive: Path) -> Iterator[tarfile.TarInfo]:
    """Yield the archive's regular files. Even to skip one is to unpack it, so all count."""
    limit = expansion_limit(archive)
    for entry in tar:
        if entry.offset_data + entry.size > limit:
            raise expansion_error(archive)
        if entry.isfile():
            yield entry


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
        tar = stack.enter_context(_open_tar(stream, archive))
        files = ((entry.name, partial(tar.extractfile, entry)) for entry in tar_files(tar, archive))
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
