"""Hashes of files, remembered so that a large corpus is read once and not at every run.

A hash is trusted while its file keeps the same size, inode, modification time and change time.
`cp -p`, `rsync -t` and `mv` can restore a modification time, but no tool can set a change time.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

CACHE = Path("results/_digests")

_SMALLEST_CACHED_BYTES = 65_536  # a smaller file is as quick to hash as to look up
# Some file systems stamp times in whole seconds, so a second write can leave no trace in them.
_SETTLING_NANOSECONDS = 2_000_000_000

_known: dict[tuple[str, str], str] = {}


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    return joined_digest([path], algorithm)


def combined_digest(paths: Iterable[Path]) -> str:
    """Return one hash for several files. A lone file gives its own SHA-256."""
    hashes = [file_digest(path) for path in paths]
    return hashes[0] if len(hashes) == 1 else text_digest(" ".join(hashes))


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def joined_digest(paths: Sequence[Path], algorithm: str = "sha256") -> str:
    """Return the hash of the files' bytes, one file after another."""
    started, stats = time.time_ns(), [path.stat() for path in paths]
    names = json.dumps([algorithm, *(str(path.absolute()) for path in paths)])
    marks = json.dumps([[s.st_size, s.st_ino, s.st_mtime_ns, s.st_ctime_ns] for s in stats])
    if (names, marks) in _known:
        return _known[names, marks]

    is_large = sum(stat.st_size for stat in stats) >= _SMALLEST_CACHED_BYTES
    is_settled = all(started - stat.st_ctime_ns > _SETTLING_NANOSECONDS for stat in stats)
    found = _recall(names, marks) if is_large else None
    if found is None:
        found = _hash(paths, algorithm)
        if is_large and is_settled:
            _remember(names, marks, found)
    if is_settled:
        _known[names, marks] = found
    return found


def _hash(paths: Sequence[Path], algorithm: str) -> str:
    total = hashlib.new(algorithm)
    for path in paths:
        with path.open("rb", buffering=0) as stream:
            while block := stream.read(1 << 18):
                total.update(block)
    return total.hexdigest()


def _recall(names: str, marks: str) -> str | None:
    with suppress(OSError, ValueError):
        stored_marks, found = json.loads((CACHE / text_digest(names)).read_bytes())
        if stored_marks == marks:
            return str(found)
    return None


def _remember(names: str, marks: str, found: str) -> None:
    """Each hash has a file of its own, so that jobs on many machines need no lock."""
    with suppress(OSError):  # the cache only saves time, and the folder may be read-only
        CACHE.mkdir(exist_ok=True)
        (CACHE / text_digest(names)).write_text(json.dumps([marks, found]))


@cache
def package_files() -> list[Path]:
    """Return longtail's own code and templates, whose change rebuilds scores and reports."""
    found = []
    for folder, inner, names in os.walk(Path(__file__).parent):
        # A wheel carries the workflow in `pipeline`, which a checkout keeps elsewhere.
        inner[:] = sorted(set(inner) - {"__pycache__", "pipeline"})
        kinds = (".py", ".yaml", ".jinja", ".js", ".css")
        sources = (name for name in sorted(names) if name.endswith(kinds))
        found += [Path(folder, name) for name in sources if not name.startswith(".")]
    return found


@cache
def package_digest() -> str:
    return _hash(package_files(), "sha256")
