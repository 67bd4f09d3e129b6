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
from longtail.subwords.vocabulary import PAD
from longtail.training.settings import Training


@dataclass(frozen=True)
class Batch:
    source: Tensor  # [B, S]
    targets: dict[str, Tensor]  # [B, T] for each decoder
    tokens: dict[str, int]  # in each of the targets, without padding


def _send(ids: Indices, device: torch.device) -> Tensor:
    """From pinned memory, a copy to a GPU does not hold up the host."""
    tensor = torch.from_numpy(ids)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


@dataclass(frozen=True)
class ParallelData:
    source: EncodedText
    targets: Mapping[str, EncodedText]  # the same sentences, in each decoder's vocabulary

    def batch(self, sentences: Indices, device: torch.device) -> Batch:
        targets = {name: text.padded(sentences) for name, text in self.targets.items()}
        return Batch(
            _send(self.source.padded(sentences), device),
            {name: _send(ids, device) for name, ids in targets.items()},
            {name: int((ids != PAD).sum()) for name, ids in targets.items()},
        )

    def load(self, updates: Iterable[list[Indices]], device: torch.device) -> Iterator[list[Batch]]:
        """Each update's batches. A thread reads and sends the next one's meanwhile."""

        def read(update: list[Indices]) -> list[Batch]:
            return [self.batch(sentences, device) for sentences in update]

        with ThreadPoolExecutor(1) as reader:
            started = (reader.submit(read, update) for update in updates)
            for current, _ in pairwise(chain(started, [None])):
                assert current
                yield current.result()

    def batches(self, settings: Training, seed: int = 0, epoch: int = 0) -> list[Indices]:
        """Every sentence once. The order depends on the seed and epoch alone."""
        random = np.random.default_rng([seed, epoch])
        lengths = np.max([text.lengths for text in self.targets.values()], axis=0)
        order = np.lexsort((random.random(len(lengths)), self.source.lengths, lengths))
        if size := settings.batch_sentences:
            batches = np.split(order, range(size, len(order), size))
        else:
            assert settings.batch_tokens
            batches = list(cut_by_tokens(order, lengths, settings.batch_tokens))
        return [batches[i] for i in random.permutation(len(batches))]

    def updates(self, settings: Training, seed: int) -> Iterator[list[Indices]]:
        """The batches of each update, epoch after epoch."""
        for epoch in count():
            batches = self.batches(settings, seed, epoch)
            for start in range(0, len(batches), settings.accumulate):
                yield batches[start : start + settings.accumulate]

    def updates_per_epoch(self, settings: Training) -> int:
        return -(-len(self.batches(settings)) // settings.accumulate)
