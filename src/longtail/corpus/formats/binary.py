"""What reading Parquet or a workbook needs: an optional library, and a file to seek in."""

import importlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from longtail.errors import LongtailError
from longtail.lines import open_bytes


def import_extra(module: str, extra: str, path: Path) -> Any:
    """Return a library that only an extra of longtail installs."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise LongtailError(f"to read {path}, run: pip install 'longtail[{extra}]'") from None


@contextmanager
def open_seekable(path: Path) -> Iterator[IO[bytes]]:
    """Open a file itself, or a temporary copy of one that is compressed or in an archive."""
    with open_bytes(path) as stream:
        if stream.seekable():
            yield stream
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(stream, copy)
                yield copy
