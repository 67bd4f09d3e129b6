"""Short trials, which measure what a training or a translation will cost on this machine."""

import resource
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from longtail.data.encoded import Indices
from longtail.decoding.search import search_all, split_long_sources
from longtail.decoding.settings import GREEDY
from longtail.models.folder import TranslationModel
from longtail.steps._training import Assembly, assemble, build_model
from longtail.steps.job import Resources
from longtail.steps.synthesise import SynthesiseJob
from longtail.steps.train import TrainJob
from longtail.training.batches import ParallelData
from longtail.training.records import Trial
from longtail.training.rehearsal import longest_batch

SECONDS_OF_UPDATES = 8.0
_DEV_SENTENCES = 150
_TINY_LEARNING_RATE = 1e-7  # the optimiser does all its work, and nothing can diverge


def try_training(job: TrainJob, resources: Resources, seconds: float = SECONDS_OF_UPDATES) -> Trial:
    """Run this in a new process, as it reports the most memory that the process has had."""
    # What a fine-tuning starts from may not exist yet, and random weights cost the same.
    job = job.model_copy(update={"start": None})
    advice = "halve the batch size and double 'accumulate'"
    with resources.held_device(advice) as device:
        assembly = assemble(job, job.training, device, resources)
        trainer, data = assembly.trainer, assembly.data
        per_update = _seconds_per_update(assembly, job.seed, seconds)
        per_validation = _seconds_per_validation(assembly)
        trainer.rehearse(longest_batch(trainer, data))
        return Trial(
            seconds_per_update=per_update,
            seconds_per_validation=per_validation,
            updates_per_epoch=data.updates_per_epoch(job.training),
            memory=1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
            gpu_memory=torch.cuda.max_memory_reserved(device) if device.type == "cuda" else 0,
            model_bytes=sum(parameter.nbytes for parameter in trainer.model.parameters()),
            state_bytes=sum(tensor.nbytes for tensor in trainer.tensors().values()),
        )


def try_translation(
    job: SynthesiseJob, trainings: Mapping[Path, TrainJob], resources: Resources
) -> float:
    """Return the seconds that a shard takes for each line, judged by a sample of its text.

    `trainings` has the job of each checkpoint that is yet to be trained, for which random weights
    stand in.
    """
    _, lines = next(job.chunks())
    lines = lines[:: max(1, len(lines) // _DEV_SENTENCES)]
    search = job.search.model_copy(update={"beam": 1}) if job.search.sample else job.search
    decoders, seconds = (job.decoder, *(job.partner_decoders or ())), 0.0
    with resources.held_device("lower 'search.beam'") as device:
        for checkpoint, decoder in zip(job.checkpoints, decoders, strict=True):
            if training := trainings.get(checkpoint):
                model = build_model(training.model_copy(update={"start": None}))
                ratios = _ratios_of_an_untrained(model)
            else:
                model = TranslationModel.load(checkpoint, [decoder])
                ratios = dict(model.length_ratios)
            ids = model.source_vocabulary.encode(list(map(model.source_text.prepare, lines)))
            sources, _ = split_long_sources(ids, model.network.longest)
            translate = partial(search_all, model.network.to(device), sources, ratios, search)
            translate()
            seconds += _seconds_of(translate, device) / len(ratios)
    return seconds / len(lines)


def _ratios_of_an_untrained(model: TranslationModel) -> dict[str, float]:
    """An untrained model goes on to its length limit, so that is set near the true length."""
    return {name: ratio / 2 for name, ratio in model.length_ratios.items()}


def _seconds_per_update(assembly: Assembly, seed: int, seconds: float) -> float:
    """Time some updates on their second run, since each new shape of batch is slow at first."""
    trainer, data = assembly.trainer, assembly.data
    device = trainer.model.device

    def make(updates: Sequence[list[Indices]]) -> None:
        for update in data.load(updates, device):
            trainer.update(update, _TINY_LEARNING_RATE)

    upcoming = data.updates(trainer.settings, seed)
    make([next(upcoming)])  # this one compiles the kernels
    chosen, spent = [], 0.0
    while spent < seconds:
        chosen.append(next(upcoming))
        spent += _seconds_of(lambda: make(chosen[-1:]), device)

    # The chosen updates may be longer or shorter than most.
    lengths = sum(text.lengths for text in (data.source, *data.targets.values()))
    assert isinstance(lengths, np.ndarray)
    timed = sum(int(lengths[batch].sum()) for update in chosen for batch in update)
    in_a_pass = int((lengths if data.selected is None else lengths[data.selected]).sum())
    usual = in_a_pass / data.updates_per_pass(trainer.settings)
    return _seconds_of(lambda: make(chosen), device) / timed * usual


def _seconds_per_validation(assembly: Assembly) -> float:
    """Time the loss and a greedy search on a sample of the dev set."""
    model, trainer, dev = assembly.model, assembly.trainer, assembly.dev
    rows = np.arange(0, len(dev.source), max(1, len(dev.source) // _DEV_SENTENCES))
    sources, _ = split_long_sources(dev.source.sentences(rows), model.network.longest)
    ratios = _ratios_of_an_untrained(model)

    def validate() -> None:
        trainer.dev_loss(ParallelData(dev.source, dev.targets, rows))
        search_all(model.network, sources, ratios, GREEDY)

    validate()
    return _seconds_of(validate, trainer.model.device) * len(dev.source) / len(rows)


def _seconds_of(work: Callable[[], object], device: torch.device) -> float:
    started = time.perf_counter()
    work()
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter() - started
