"""The files that one job writes, and the record that says what made them."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from longtail.digests import file_digest
from longtail.errors import LongtailError, NewerFormatError
from longtail.fingerprint import Fingerprint
from longtail.provenance import PROVENANCE_FILE, Provenance, files_in


class Result(NamedTuple):
    paths: tuple[Path, ...]
    record: Path

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        return cls((folder,), folder / PROVENANCE_FILE)

    @classmethod
    def of_files(cls, first: Path, *others: Path) -> Self:
        """The record of loose files is hidden beside the first of them."""
        return cls((first, *others), first.with_name(f".{first.name}.provenance"))

    def provenance(self) -> Provenance | None:
        """Return the record, or None if it is missing or damaged."""
        try:
            return Provenance.load(self.record)
        except NewerFormatError:
            raise  # to rebuild the result would destroy a later release's work
        except LongtailError:
            return None

    def sealed(self, provenance: Provenance, fingerprint: Fingerprint) -> Provenance:
        """Return `provenance` with the fingerprint, and the hashes of the files as they are now."""
        folder = self.record.parent
        hashes = {f.relative_to(folder).as_posix(): file_digest(f) for f in files_in(self.paths)}
        return provenance.model_copy(update={"fingerprint": fingerprint, "files": hashes})

    def seal(self, provenance: Provenance, fingerprint: Fingerprint) -> None:
        self.sealed(provenance, fingerprint).save(self.record)

    def damage(self, provenance: Provenance) -> str | None:
        """Name the first file that is not as it was written, if there is one."""
        for name, expected in provenance.files.items():
            path = self.record.parent / name
            with suppress(FileNotFoundError, NotADirectoryError):
                if file_digest(path) == expected:
                    continue
                return f"{path} is truncated or was altered"
            return f"{path} is missing"
        return None
