"""Saves and loads all that a training needs to resume.

The state before the newest is kept too, in case the newest turns out to be damaged.
"""

import logging
import zlib
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from longtail.errors import LongtailError
from longtail.stored import flush_to_disk
from longtail.training.records import TrainingRecord
from longtail.training.saved import STATE_FILES

log = logging.getLogger(__name__)


def save_state(folder: Path, record: TrainingRecord, tensors: Mapping[str, Tensor]) -> None:
    """Write the state aside and then rename it, so that a crash leaves a whole state behind."""
    newest, previous = (folder / name for name in STATE_FILES)
    partial = folder / "state.partial"
    on_host = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    try:
        save_file(on_host, partial, {"record": record.as_json(), "crc32": _checksum(on_host)})
        flush_to_disk(partial)
    except (OSError, SafetensorError) as error:
        partial.unlink(missing_ok=True)
        raise LongtailError(
            f"could not save the training state in {folder}: {error}. "
            "Make room and run again: training will go on from the last saved state."
        ) from None
    if newest.exists():
        newest.replace(previous)
    partial.replace(newest)
    flush_to_disk(folder)


def load_state(folder: Path) -> tuple[TrainingRecord, dict[str, Tensor]] | None:
    """Return the newest undamaged state, or None if there is none."""
    for file_name in STATE_FILES:
        path = folder / file_name
        if not path.exists():
            continue
        try:
            with safe_open(path, framework="pt") as stored:
                tensors = {name: stored.get_tensor(name) for name in stored.offset_keys()}
                metadata = stored.metadata()
            if _checksum(tensors) == metadata["crc32"]:
                return TrainingRecord.from_json(metadata["record"], path), tensors
        except SafetensorError:
            pass
        log.warning("%s is damaged, and is not used", path)
        # If it kept its name, the next save would move it over the good state before it.
        path.replace(path.with_suffix(".damaged"))
    return None


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    total = 0
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, total)
    return f"{total:08x}"
