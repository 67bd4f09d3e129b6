"""Tries a batch on a GPU before training, to learn whether the model compiles and what fits."""

import logging

import torch

from longtail.data.vocabulary import UNK
from longtail.models.hardware import is_out_of_memory
from longtail.training.batches import Batch, ParallelData
from longtail.training.trainer import Trainer

log = logging.getLogger(__name__)

_USABLE_SHARE_OF_MEMORY = 0.6  # the rest is left to the allocator's gaps
_COPIES_OF_WEIGHTS = 4  # gradients, their copy for other ranks, and Adam's two moments


def longest_batch(trainer: Trainer, data: ParallelData) -> Batch:
    """Return a made-up batch of the usual size, with each text as long as its longest sentence.

    No real batch needs more memory for each of its tokens.
    """
    source = int(data.source.lengths.max())
    targets = {name: int(text.lengths.max()) for name, text in data.targets.items()}
    # torch.compile would assume that lengths which are equal here are always so. A model with a
    # limit is a pretrained one, which is not compiled.
    while source in targets.values() and not trainer.model.longest:
        source += 1
    settings = trainer.settings
    count = settings.batch_sentences or (settings.batch_tokens or 0) // max(targets.values())

    def filled(length: int) -> torch.Tensor:
        # torch.compile would make a graph of its own for a single sentence.
        return torch.full((max(count, 2), length), UNK, device=trainer.model.device)

    return Batch(filled(source), {name: filled(length) for name, length in targets.items()})


def compile_if_possible(trainer: Trainer, batch: Batch) -> None:
    """Turn torch.compile on, unless it fails here, as it does without a C compiler or Triton."""
    log.info("compiling the model's layers; 'compile: false' in the study skips this")
    trainer.compiles = True
    try:
        trainer.rehearse(batch)
    except Exception as error:  # each of the compiler's tools has errors of its own
        # Real batches are smaller than this one, and need more memory without the compiler.
        if not is_out_of_memory(error):
            trainer.compiles = False
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            log.warning("warning: training without torch.compile, which failed with %s", cause)
    torch.cuda.empty_cache()  # other jobs may share the GPU


def measure_room(trainer: Trainer, batch: Batch, jobs_per_gpu: int = 1) -> list[int] | None:
    """Return the padded tokens of each text that the GPU has memory for, or None not to merge."""
    if any(loss.position_weights or loss.position_losses for loss in trainer.objectives.values()):
        return None  # such an objective may take a statistic over its batch
    device = trainer.model.device
    before = torch.cuda.memory_allocated(device)
    torch.cuda.reset_peak_memory_stats(device)
    try:
        trainer.rehearse(batch)
    except RuntimeError as error:
        if is_out_of_memory(error):
            return None
        raise
    needed = torch.cuda.max_memory_allocated(device) - before
    torch.cuda.empty_cache()
    free, _ = torch.cuda.mem_get_info(device)
    still_to_come = _COPIES_OF_WEIGHTS * sum(p.nbytes for p in trainer.model.parameters())
    times = _USABLE_SHARE_OF_MEMORY * (free / jobs_per_gpu - still_to_come) / needed
    return [int(times * ids.numel()) for ids in (batch.source, *batch.targets.values())]
