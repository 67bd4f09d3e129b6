"""The files of a model folder. Listing and checking them needs no torch."""

from pathlib import Path

from pydantic import Field

from longtail.errors import LongtailError
from longtail.models.settings import Architecture
from longtail.provenance import files_in
from longtail.settings import Name
from longtail.stored import Stored

CARD_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"


class ModelCard(Stored):
    architecture: Architecture
    length_ratios: dict[Name, float]  # by decoder
    reads_hints: bool = Field(False, exclude_if=lambda value: not value)


def read_card(folder: Path) -> ModelCard:
    if not (folder / CARD_FILE).is_file():
        inside = [str(card.parent) for card in sorted(folder.glob(f"[!.]*/{CARD_FILE}"))]
        hint = f"; did you mean {' or '.join(inside)}?" if inside else ""
        raise LongtailError(f"{folder} is not a model folder: it has no {CARD_FILE}{hint}")
    return ModelCard.load(folder / CARD_FILE)


def model_files(folder: Path) -> list[Path]:
    """Return what loading the model reads, and nothing that was put beside it later."""
    return files_in(folder / name for name in (CARD_FILE, "source", "target", WEIGHTS_FILE))
