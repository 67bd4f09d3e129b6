"""The folder in which a training keeps its work, whatever Snakemake does to its outputs.

Each set of settings and data has a folder of its own, named by their hash. So state from others
is never resumed and never lost, and going back to earlier settings finds their work again.
"""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from longtail.stored import Stored

log = logging.getLogger(__name__)

_IDENTITY_FILE = "identity.json"


class Identity(Stored):
    settings: dict[str, Any]
    data: dict[str, str]  # hashes, by role


class Workspace:
    def __init__(self, parent: Path, identity: Identity) -> None:
        text = json.dumps(identity.model_dump(mode="json"), sort_keys=True)
        self.identity = identity
        self.folder = parent / hashlib.sha256(text.encode()).hexdigest()[:16]
        self.finished = self.folder / "finished"

    @contextmanager
    def held(self) -> Iterator[None]:
        """A training can outlive a killed Snakemake, and two must not share its state."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder.with_suffix(".lock"))
        with suppress(NotImplementedError):  # some cluster file systems have no locks
            try:
                lock.acquire(timeout=0)
            except Timeout:
                log.warning("another process is running this training; waiting for it")
                lock.acquire()
        try:
            self._create()
            yield
        finally:
            lock.release()

    def _create(self) -> None:
        if (self.folder / _IDENTITY_FILE).exists():
            return
        if others := list(self.folder.parent.glob(f"*/{_IDENTITY_FILE}")):
            latest = max(others, key=lambda path: path.parent.stat().st_mtime)
            changes = "; ".join(_changes(Identity.load(latest), self.identity))
            log.warning(
                "starting afresh, as %s. Earlier work is set aside in %s", changes, latest.parent
            )
        self.identity.save(self.folder / _IDENTITY_FILE)

    def checkpoint(self, step: int) -> Path:
        return self.folder / f"step{step}"

    def prune(self, keep: Collection[int]) -> None:
        for folder in set(self.folder.glob("step*")) - set(map(self.checkpoint, keep)):
            shutil.rmtree(folder)


def link_tree(source: Path, destination: Path) -> None:
    """A copy that takes no room, where the file system has hard links."""

    def link(original: str, copy: str) -> None:
        try:
            os.link(original, copy)
        except OSError:
            shutil.copy(original, copy)

    shutil.rmtree(destination, ignore_errors=True)
    shutil.copytree(source, destination, copy_function=link)


def _changes(old: Identity, new: Identity) -> Iterator[str]:
    before, after = (dict(_flat(identity.settings)) for identity in (old, new))
    for key in sorted(before.keys() | after.keys()):
        if before.get(key) != after.get(key):
            values = (settings.get(key, "its default") for settings in (before, after))
            yield "{} changed from {} to {}".format(key, *values)
    for role in sorted(old.data.keys() | new.data.keys()):
        if old.data.get(role) != new.data.get(role):
            yield f"the {role} changed"


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
