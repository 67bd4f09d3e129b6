"""The processes of one training: one alone, or one for each GPU under torchrun."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from longtail.subwords.encoded import Indices

Value = TypeVar("Value")

_PATIENCE = timedelta(hours=3)  # the others wait while the first rank validates


@dataclass(frozen=True)
class Ranks:
    own: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        return self.own == 0

    def share(self, batches: list[Indices]) -> list[Indices]:
        """Whole batches where they divide evenly, and otherwise a part of each."""
        if len(batches) % self.count == 0:
            return batches[self.own :: self.count]
        return [sentences[self.own :: self.count] for sentences in batches]

    def total(self, value: float) -> float:
        """A CPU tensor, so that no GPU is waited for."""
        if self.count == 1:
            return value
        dist.all_reduce(summed := torch.tensor(value, dtype=torch.float64))
        return float(summed)

    def from_leader(self, compute: Callable[[], Value]) -> Value:
        box: list[Any] = [compute() if self.leads else None]
        if self.count > 1:
            dist.broadcast_object_list(box, device=torch.device("cpu"))
        value: Value = box[0]
        return value


ALONE = Ranks()


@contextmanager
def joined(device: torch.device) -> Iterator[Ranks]:
    if not dist.is_torchelastic_launched():
        yield ALONE
        return
    dist.init_process_group(
        "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo", None, _PATIENCE
    )
    try:
        yield Ranks(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
    finally:
        dist.destroy_process_group()
