"""The training loop, which can stop after any update and go on from there."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from longtail.errors import LongtailError
from longtail.training.batches import ParallelData, Update
from longtail.training.ranks import Ranks
from longtail.training.records import UPDATES_TO_MEASURE, Progress, TrainingRecord, Validation
from longtail.training.schedule import last_update, learning_rate_at
from longtail.training.settings import Training
from longtail.training.sharing import sharing_cores
from longtail.training.trainer import Trainer

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_READINGS = 1.0


@dataclass(frozen=True)
class Hooks:
    """The functions through which the loop validates, saves, reports and learns when to stop.

    Only the first rank calls `score_dev`, `save_checkpoint`, `save_state` and `report`.
    """

    score_dev: Callable[[], dict[str, dict[str, float]]]  # by metric, and then by decoder
    save_checkpoint: Callable[[int], None]  # called with the step
    save_state: Callable[[TrainingRecord], None]
    report: Callable[[Progress], None]
    must_stop: Callable[[], bool] = lambda: False
    seconds_between_saves: Callable[[], float] = lambda: math.inf


@sharing_cores()
def fit(
    trainer: Trainer,
    data: ParallelData,
    dev: ParallelData,
    seed: int,
    hooks: Hooks,
    record: TrainingRecord | None = None,
) -> TrainingRecord:
    """Train until the end or until told to stop, and return the training's record.

    To resume, pass the earlier `record`. It and the trainer's tensors are the whole state.
    """
    settings, device, ranks = trainer.settings, trainer.model.device, trainer.ranks
    record = record or TrainingRecord(parameters=trainer.model.count_parameters())
    per_epoch = data.updates_per_epoch(settings)
    budget = settings.budget(per_epoch)
    if record.finished:
        return record
    record.device, record.dtype = device.type, str(trainer.dtype).removeprefix("torch.")
    record.updates_per_epoch = per_epoch
    meter, saved_at = Meter(record, settings, ranks), time.monotonic()
    remaining = islice(data.updates(settings, seed, record.step), budget - record.step)
    for update in data.load(remaining, device, ranks, record.step + 1):
        record.step += 1
        trainer.step = record.step
        _seed_step(seed, record.step, ranks.rank, device)
        learning_rate = learning_rate_at(
            settings, record.step, budget, record.plateaus, record.decay_after
        )
        meter.add(trainer.update(update, learning_rate), update)

        record.leave_room_for_decay(settings, budget)
        record.finished = record.step == last_update(budget, record.decay_after)
        validating = record.finished or record.step % (settings.validate_every or per_epoch) == 0
        stopping = bool(ranks.total(hooks.must_stop()))
        overdue = bool(ranks.total(time.monotonic() - saved_at >= hooks.seconds_between_saves()))
        saving = validating or stopping or overdue or record.step == record.decay_after
        if saving or ranks.total(meter.is_due()):
            progress = meter.read()
            if not math.isfinite(progress.loss) or (saving and not _is_finite(trainer)):
                raise LongtailError(
                    f"training diverged by step {record.step} (the loss is {progress.loss:.3g}): "
                    "lower 'learning_rate', lengthen 'warmup' or set 'clip_norm'"
                )
            if ranks.leads:
                hooks.report(progress)
        if validating:
            _validate(trainer, dev, hooks, record, learning_rate)
        if saving:
            if ranks.leads:
                hooks.save_state(record)
            meter.pause_ended()
            saved_at = time.monotonic()
        if record.finished or stopping:
            break
    return record


class Meter:
    """Sums up the updates between readings, and keeps the record's tokens and seconds current.

    Losses stay on the device until they are read, so that an update need not wait for the GPU.
    """

    def __init__(self, record: TrainingRecord, settings: Training, ranks: Ranks) -> None:
        self._record, self._settings, self._ranks = record, settings, ranks
        self._read_at, self._tokens_read = time.monotonic(), record.tokens
        self._losses: list[Tensor] = []
        self._first_step = record.step
        self._readings = deque([(record.step, record.seconds)])

    def add(self, loss: Tensor, update: Update) -> None:
        self._losses.append(loss)
        self._record.tokens += sum(update.tokens.values())

    def is_due(self) -> bool:
        """Tell whether it is time for another reading."""
        return time.monotonic() - self._read_at >= _SECONDS_BETWEEN_READINGS

    def read(self) -> Progress:
        """Return the progress, with the mean loss and the speed since the last reading.

        Every rank must call this together, because their losses are summed.
        """
        record = self._record
        loss_of_rank = float(torch.stack(self._losses).mean())
        loss = self._ranks.total(loss_of_rank)
        tokens_per_second = (record.tokens - self._tokens_read) / self._lap()
        self._losses, self._tokens_read = [], record.tokens
        total_steps = record.expected_updates(self._settings, record.updates_per_epoch)
        return Progress(
            step=record.step,
            total_steps=total_steps,
            loss=loss,
            tokens_per_second=tokens_per_second,
            seconds_left=self._seconds_per_update() * (total_steps - record.step),
            dev_bleu=fmean(record.validations[-1].bleu.values()) if record.validations else None,
        )

    def pause_ended(self) -> None:
        """Count the time spent validating and saving towards the time left, but not the speed."""
        self._lap()

    def _seconds_per_update(self) -> float:
        """Return the pace over the later half of the updates since the start or the resumption.

        That leaves out the start-up, which can take minutes, and an earlier machine's speed.
        """
        step, seconds, readings = self._record.step, self._record.seconds, self._readings
        readings.append((step, seconds))
        if step - self._first_step < UPDATES_TO_MEASURE:
            return seconds / step
        while readings[1][0] <= (self._first_step + step) / 2:
            readings.popleft()
        earlier_step, earlier_seconds = readings[0]
        return (seconds - earlier_seconds) / (step - earlier_step)

    def _lap(self) -> float:
        """Return the seconds since the last lap, and add them to the record."""
        seconds = time.monotonic() - self._read_at
        self._read_at += seconds
        self._record.seconds += seconds
        return seconds


def _seed_step(seed: int, step: int, rank: int, device: torch.device) -> None:
    """Seed PyTorch from the seed, step and rank, so that no generator's state needs saving."""
    value = int(np.random.SeedSequence([seed, step, rank]).generate_state(1)[0])
    torch.default_generator.manual_seed(value)
    if device.type == "cuda":
        torch.cuda.manual_seed(value)


def _is_finite(trainer: Trainer) -> bool:
    each = [parameter.isfinite().all() for parameter in trainer.model.parameters()]
    return bool(torch.stack(each).all())


def _validate(
    trainer: Trainer, dev: ParallelData, hooks: Hooks, record: TrainingRecord, learning_rate: float
) -> None:
    """Score the dev set and save a checkpoint on the first rank, and record that on all."""

    def measure() -> Validation:
        loss, scores = trainer.dev_loss(dev), hooks.score_dev()
        bleu, chrf = scores["bleu"], scores.get("chrf", {})
        for name in loss:
            line = f"step {record.step}  {name}: dev loss {loss[name]:.3f}, BLEU {bleu[name]:.2f}"
            log.info("%s", f"{line}, chrF {chrf[name]:.2f}" if chrf else line)
        hooks.save_checkpoint(record.step)
        return Validation(
            step=record.step,
            tokens=record.tokens,
            learning_rate=learning_rate,
            loss=loss,
            bleu=bleu,
            chrf=chrf,
        )

    record.add_validation(trainer.ranks.from_leader(measure), trainer.settings)
    if record.decay_after == record.step:
        log.info("the learning rate now falls to zero")
    elif record.validations_since_best == trainer.settings.patience and not record.decay_after:
        log.info("stopping: no new best in %d validations", record.validations_since_best)
