"""The files of a model folder. Listing and checking them needs no torch."""

from pathlib import Path

from longtail.provenance import files_in

CARD_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"


def model_files(folder: Path) -> list[Path]:
    """Return what loading the model reads, and nothing that was put beside it later."""
    return files_in(folder / name for name in (CARD_FILE, "source", "target", WEIGHTS_FILE))
