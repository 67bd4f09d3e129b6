"""Parallel token arrays, cut into length-sorted batches."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, count, pairwise

import numpy as np
import torch
from torch import Tensor

from longtail.subwords.batching import cut_by_tokens
from longtail.subwords.encoded import EncodedText, Indices
from longtail.training.ranks import ALONE, Ranks
from longtail.training.settings import Training


@dataclass(frozen=True)
class Batch:
    source: Tensor  # [B, S]
    targets: dict[str, Tensor]  # [B, T] for each decoder
    counts: bool = True  # false for a stand-in, on a rank that was dealt no sentence


@dataclass(frozen=True)
class Update:
    batches: list[Batch]  # this rank's share
    tokens: dict[str, int]  # in each decoder's targets, over all ranks and without padding


def _send(ids: Indices, device: torch.device) -> Tensor:
    """From pinned memory, a copy to a GPU does not hold up the host."""
    tensor = torch.from_numpy(ids)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


@dataclass(frozen=True)
class ParallelData:
    source: EncodedText
    targets: Mapping[str, EncodedText]  # the same sentences, in each decoder's vocabulary
    selected: Indices | None = None  # the sentences to train on, which may repeat; or else all

    def batch(self, sentences: Indices, device: torch.device) -> Batch:
        rows = sentences if len(sentences) else np.zeros(1, np.int64)
        targets = {name: _send(text.padded(rows), device) for name, text in self.targets.items()}
        return Batch(_send(self.source.padded(rows), device), targets, counts=len(sentences) > 0)

    def update(self, batches: list[Indices], device: torch.device, ranks: Ranks = ALONE) -> Update:
        rows = np.concatenate(batches)
        return Update(
            [self.batch(sentences, device) for sentences in ranks.share(batches)],
            {
                name: int((text.offsets[rows + 1] - text.offsets[rows]).sum())
                for name, text in self.targets.items()
            },
        )

    def load(
        self, updates: Iterable[list[Indices]], device: torch.device, ranks: Ranks = ALONE
    ) -> Iterator[Update]:
        """While one update runs, a thread reads and sends the next."""
        with ThreadPoolExecutor(1) as reader:
            started = (reader.submit(self.update, batches, device, ranks) for batches in updates)
            for current, _ in pairwise(chain(started, [None])):
                assert current
                yield current.result()

    def batches(self, settings: Training, seed: int = 0, epoch: int = 0) -> list[Indices]:
        """One pass. The order depends on the seed and epoch alone."""
        random = np.random.default_rng([seed, epoch])
        lengths = np.max([text.lengths for text in self.targets.values()], axis=0)
        rows = np.arange(len(lengths)) if self.selected is None else self.selected
        order = rows[
            np.lexsort((random.random(len(rows)), self.source.lengths[rows], lengths[rows]))
        ]
        if size := settings.batch_sentences:
            batches = np.split(order, range(size, len(order), size))
        else:
            assert settings.batch_tokens
            batches = list(cut_by_tokens(order, lengths, settings.batch_tokens))
        return [batches[i] for i in random.permutation(len(batches))]

    def updates(self, settings: Training, seed: int, skip: int = 0) -> Iterator[list[Indices]]:
        """The batches of each update, pass after pass, but for the first `skip` updates."""
        first, skip = divmod(skip, self.updates_per_pass(settings)) if skip else (0, 0)
        for epoch in count(first):
            batches = self.batches(settings, seed, epoch)
            for start in range(skip * settings.accumulate, len(batches), settings.accumulate):
                yield batches[start : start + settings.accumulate]
            skip = 0

    def updates_per_pass(self, settings: Training) -> int:
        return -(-len(self.batches(settings)) // settings.accumulate)

    def updates_per_epoch(self, settings: Training) -> int:
        """Of the whole corpus, so that a budget in epochs is the same for any selection."""
        return ParallelData(self.source, self.targets).updates_per_pass(settings)
