"""The device of a step that runs a model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from longtail.errors import LongtailError
from longtail.models.gpus import claim, visible_gpus
from longtail.models.hardware import prepare
from longtail.steps.resources import Resources

CLAIMED = "LONGTAIL_CLAIMED_GPUS"  # tells the ranks which cards their parent holds


@contextmanager
def own_device(resources: Resources, advice: str) -> Iterator[torch.device]:
    """`advice` says what to change if memory runs out."""
    device = prepare(resources.device, resources.threads)
    with _own_card(device) as own:
        try:
            yield own
        except (RuntimeError, MemoryError) as error:
            # PyTorch's CPU allocator has no exception of its own.
            if isinstance(error, torch.OutOfMemoryError | MemoryError) or "allocate memory" in str(
                error
            ):
                raise LongtailError(f"out of memory on {own}: {advice}") from None
            raise


@contextmanager
def _own_card(device: torch.device) -> Iterator[torch.device]:
    if device.type != "cuda":
        yield device
    elif claimed := os.environ.get(CLAIMED):
        yield _selected(int(claimed.split()[int(os.environ["LOCAL_RANK"])]))
    else:
        with claim(visible_gpus(), 1) as [index]:
            yield _selected(index)


def _selected(index: int) -> torch.device:
    torch.cuda.set_device(index)
    return torch.device("cuda", index)
