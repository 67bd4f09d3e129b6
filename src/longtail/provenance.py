"""What a result was made from, and on what."""

import hashlib
import os
import platform
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any, Self

from longtail.stored import Stored

PROVENANCE_FILE = "provenance.json"


class Provenance(Stored):
    settings: dict[str, Any]  # the seed is among them
    inputs: dict[str, str]  # SHA-256 hashes
    versions: dict[str, str]
    hardware: dict[str, str | int]
    finished: datetime

    @classmethod
    def of(cls, settings: dict[str, Any], inputs: dict[str, str], **hardware: str | int) -> Self:
        needed = (line for line in requires("longtail") or () if "extra ==" not in line)
        packages = ["longtail", *(re.split(r"[^\w.-]", line)[0] for line in needed)]
        return cls(
            settings=settings,
            inputs=inputs,
            versions={"python": platform.python_version()} | {p: version(p) for p in packages},
            hardware={"processor": processor_name(), "cores": os.cpu_count() or 0, **hardware},
            finished=datetime.now(UTC).replace(microsecond=0),
        )


def digest(paths: Iterable[Path]) -> str:
    """Of the files' content, and of all results in the folders. One file gives its own SHA-256."""
    total = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("[!.]*")) if path.is_dir() else [path]:
            if file.is_file() and file.name != PROVENANCE_FILE:
                with file.open("rb") as stream:
                    hashlib.file_digest(stream, lambda: total)
    return total.hexdigest()


@cache
def processor_name() -> str:
    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    return named[1] if named else platform.machine()
