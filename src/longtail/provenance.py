"""What a result was made from, and on what."""

import os
import platform
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field

from longtail.digests import joined_digest
from longtail.fingerprint import Fingerprint
from longtail.stored import Stored

PROVENANCE_FILE = "provenance.json"


class Provenance(Stored):
    FORMAT: ClassVar[int] = 2

    settings: dict[str, Any]  # the seed is among them
    inputs: dict[str, str]  # SHA-256 hashes
    versions: dict[str, str]
    hardware: dict[str, str | int]
    finished: datetime
    fingerprint: Fingerprint | None = None  # format 1 has none
    files: dict[str, str] = Field(default_factory=dict)  # the hashes of what was written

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


def files_in(paths: Iterable[Path]) -> list[Path]:
    """Return the given files, and the results in the given folders, in a fixed order."""
    found = []
    for path in paths:
        inside = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
        found += [file for file in inside if file.name != PROVENANCE_FILE and file.is_file()]
    return found


def digest(paths: Iterable[Path]) -> str:
    """Hash the bytes of `files_in(paths)`, one after another. One file gives its own SHA-256."""
    return joined_digest(files_in(paths))


@cache
def processor_name() -> str:
    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    return named[1] if named else platform.machine()
