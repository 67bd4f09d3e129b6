"""The records of a training's progress and results. Reading them needs no torch."""

import math
from datetime import timedelta
from statistics import fmean
from typing import ClassVar, NamedTuple

from pydantic import BaseModel, Field

from longtail.models.settings import Precision
from longtail.store.records import Stored
from longtail.training.schedule import last_update, longest_stable_phase
from longtail.training.settings import Training

RECORD_FILE = "training.json"
PROGRESS_FILE = "progress.json"

# At a level learning rate, the dev loss creeps down by smaller shares for many more passes.
LEAST_FALL_IN_LOSS = 0.005
# The validation with the last gain under `recipe: auto`, as on Multi30k. Only estimates use it.
_USUAL_BEST_VALIDATION = 15
# The first updates are slow, while kernels are compiled or loaded and caches fill.
UPDATES_TO_MEASURE = 10
_SECONDS_TO_MEASURE = 10

PRECISIONS: dict[str, Precision] = {"float32": "fp32", "bfloat16": "bf16", "float16": "fp16"}


class Progress(Stored):
    """Where a running training stands, for its log and the live display."""

    step: int
    total_steps: int
    loss: float
    tokens_per_second: float
    seconds_left: float
    dev_bleu: float | None

    @property
    def seconds_per_update(self) -> float | None:
        """The pace behind `seconds_left`, once the training has run for long enough to trust it."""
        if not UPDATES_TO_MEASURE <= self.step < self.total_steps:
            return None
        pace = self.seconds_left / (self.total_steps - self.step)
        return pace if pace * self.step >= _SECONDS_TO_MEASURE else None

    def __str__(self) -> str:
        bleu = "" if self.dev_bleu is None else f"  dev BLEU {self.dev_bleu:.1f}"
        left = f"  {timedelta(seconds=round(self.seconds_left))} left"
        return (
            f"step {self.step}/{self.total_steps}  loss {self.loss:.3f}{bleu}  "
            f"{self.tokens_per_second:,.0f} tokens/s{left if self.seconds_per_update else ''}"
        )


class Trial(NamedTuple):
    """What a few updates show of a training's cost."""

    seconds_per_update: float
    seconds_per_validation: float
    updates_per_epoch: int
    memory: int  # bytes of the process, at its largest
    gpu_memory: int  # the same on a GPU, or 0
    model_bytes: int
    state_bytes: int  # the weights with the optimisers' state


class Validation(BaseModel):
    """The dev scores of one checkpoint."""

    step: int
    tokens: int  # target tokens trained on so far, over all decoders
    learning_rate: float
    loss: dict[str, float]  # by decoder; unweighted and unsmoothed
    bleu: dict[str, float]  # by decoder; greedy search
    chrf: dict[str, float] = Field(default_factory=dict)  # if it chooses the checkpoint

    def merit(self, settings: Training) -> float:
        """Return the score by which checkpoints are compared. Higher is better."""
        scores = {"bleu": self.bleu, "chrf": self.chrf, "loss": self.loss}
        mean = fmean(scores[settings.validation_metric].values())
        return -mean if settings.validation_metric == "loss" else mean


class WeightSummary(BaseModel):
    """What the report shows of one decoder's token weights."""

    temperature: float | None = None
    delta: float  # Eq. 7
    smallest: float
    largest: float


class BatchSize(BaseModel):
    """The batches that a training had before it ran out of memory."""

    until_step: int
    batch_tokens: int | None
    batch_sentences: int | None
    accumulate: int

    def __str__(self) -> str:
        size = f"{self.batch_tokens} tokens" if self.batch_tokens else None
        size = size or f"{self.batch_sentences} sentences"
        return f"{self.accumulate} × {size} until update {self.until_step:,}"


class TrainingRecord(Stored):
    """The history of a training, from which its schedule and its best checkpoint follow."""

    FORMAT: ClassVar[int] = 3

    parameters: int
    device: str = ""
    dtype: str = ""
    step: int = 0  # also the position in the data
    tokens: int = 0
    seconds: float = 0.0
    finished: bool = False
    best_step: int = 0
    plateaus: int = 0  # validations without a new best
    validations: list[Validation] = Field(default_factory=list)
    weightings: dict[str, WeightSummary] = Field(default_factory=dict)  # by decoder
    updates_per_epoch: int = 0  # format 1 has none
    earlier_batches: list[BatchSize] = Field(default_factory=list)
    decay_after: int = 0  # the last update of warmup-stable-decay's stable phase, once it is over

    @property
    def precision(self) -> Precision:
        """The precision that the training runs in, which is what `auto` was resolved to."""
        return PRECISIONS.get(self.dtype, "auto")

    def add_validation(self, validation: Validation, settings: Training) -> None:
        """Note which checkpoint is now the best, and whether the patience has run out."""
        self.validations.append(validation)
        self.best_step = max(self.validations, key=lambda other: other.merit(settings)).step
        if self.best_step != validation.step:
            self.plateaus += 1
        if not settings.ends_with_decay:
            self.finished = self.finished or self.validations_since_best == settings.patience
        elif sum(v.step > self._last_gain for v in self.validations) == settings.patience:
            self.decay_after = self.decay_after or validation.step

    @property
    def _last_gain(self) -> int:
        """The last update with a new best score or a clearly lower loss. Scores alone are noisy."""
        step, loss_to_beat = 0, math.inf
        for validation in self.validations:
            if (loss := fmean(validation.loss.values())) < loss_to_beat:
                step, loss_to_beat = validation.step, loss * (1 - LEAST_FALL_IN_LOSS)
        return max(self.best_step, step)

    def leave_room_for_decay(self, settings: Training, budget: int) -> None:
        """End the stable phase where the budget requires, if dev has not ended it before."""
        latest = longest_stable_phase(budget)
        if settings.ends_with_decay and latest <= self.step:
            self.decay_after = min(self.decay_after or latest, latest)

    def expected_updates(self, settings: Training, updates_per_epoch: int) -> int:
        """Return the update at which the training will end, or an estimate until that is known."""
        budget = settings.budget(updates_per_epoch)
        if self.decay_after or not (settings.ends_with_decay and settings.patience):
            return last_update(budget, self.decay_after)
        interval = settings.validate_every or updates_per_epoch
        best = max(self._last_gain + interval, _USUAL_BEST_VALIDATION * interval)
        return last_update(budget, best + settings.patience * interval)

    @property
    def validations_since_best(self) -> int:
        return sum(validation.step > self.best_step for validation in self.validations)

    def averaged_steps(self, average_last: int) -> list[int]:
        return [validation.step for validation in self.validations[-average_last:]]

    def needed_checkpoints(self, average_last: int) -> set[int]:
        """Return the steps whose checkpoints would make the three models, were it to end now."""
        return {self.best_step, *self.averaged_steps(average_last)} if self.validations else set()
