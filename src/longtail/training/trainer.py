"""The training loop."""

import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

import torch
import torch.nn.functional as F
from torch import Tensor

from longtail.errors import LongtailError
from longtail.models.hardware import autocast, choose_dtype
from longtail.models.model import Model
from longtail.subwords.vocabulary import BOS, PAD
from longtail.training.batches import Batch, ParallelData
from longtail.training.objective import LIKELIHOOD, Objective
from longtail.training.records import Progress, TrainingRecord, Validation
from longtail.training.schedule import learning_rate
from longtail.training.settings import Training

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_REPORTS = 1.0


@dataclass(frozen=True)
class Hooks:
    """What the trainer needs of the stages after it."""

    dev_bleu: Callable[[], dict[str, float]]
    save: Callable[[str], None]  # called with "best" or "last"
    report: Callable[[Progress], None]


class Trainer:
    def __init__(
        self, model: Model, objectives: Mapping[str, Objective], settings: Training
    ) -> None:
        self.model = model
        self.objectives = objectives
        self.settings = settings
        self.dtype = choose_dtype(settings.precision, model.device)
        self.optimiser = torch.optim.Adam(model.parameters(), betas=settings.adam_betas, fused=True)
        # fp16 gradients underflow unless the loss is scaled up.
        self.scaler = torch.GradScaler(model.device.type, enabled=self.dtype == torch.float16)

    def losses(self, batch: Batch, objectives: Mapping[str, Objective]) -> dict[str, Tensor]:
        """Each decoder's summed loss, from one pass of the encoder."""
        losses = {}
        with autocast(self.model.device, self.dtype):
            memory = self.model.encoder(batch.source)
            for name, decoder in self.model.decoders.items():
                targets = batch.targets[name]
                previous = F.pad(targets[:, :-1], (1, 0), value=BOS).where(targets != PAD, PAD)
                features = decoder(memory, previous)
                losses[name] = objectives[name].loss(features, decoder.projection, targets)
        return losses

    def backward(self, batches: Sequence[Batch]) -> Tensor:
        """Accumulate the gradient of the mean over decoders of each one's loss per token."""
        tokens = {name: sum(batch.tokens[name] for batch in batches) for name in self.objectives}
        shares = []
        for batch in batches:
            losses = self.losses(batch, self.objectives)
            share = torch.stack([losses[name] / tokens[name] for name in losses]).mean()
            self.scaler.scale(share).backward()
            shares.append(share.detach())
        return torch.stack(shares).sum()

    def update(self, batches: Sequence[Batch], rate: float) -> Tensor:
        self.model.train()
        loss = self.backward(batches)
        if self.settings.clip_norm:
            self.scaler.unscale_(self.optimiser)
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.settings.clip_norm)
        self.optimiser.param_groups[0]["lr"] = rate
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        return loss

    @torch.no_grad()
    def dev_loss(self, dev: ParallelData) -> dict[str, float]:
        self.model.eval()
        plain = dict.fromkeys(self.objectives, LIKELIHOOD)
        sums = dict.fromkeys(plain, 0.0)
        for sentences in dev.batches(self.settings):
            for name, loss in self.losses(dev.batch(sentences, self.model.device), plain).items():
                sums[name] += float(loss)
        return {name: total / len(dev.targets[name].tokens) for name, total in sums.items()}

    def fit(self, data: ParallelData, dev: ParallelData, seed: int, hooks: Hooks) -> TrainingRecord:
        settings, device = self.settings, self.model.device
        per_epoch = data.updates_per_epoch(settings)
        total_steps = settings.steps or per_epoch * (settings.epochs or 0)
        record = TrainingRecord(
            parameters=self.model.count_parameters(), device=device.type, dtype=str(self.dtype)
        )
        meter = _Meter(total_steps)
        best, plateaus, since_best = -math.inf, 0, 0
        updates = islice(data.updates(settings, seed), total_steps)
        for step, batches in enumerate(data.load(updates, device), 1):
            rate = learning_rate(settings, step, total_steps, plateaus)
            meter.add(self.update(batches, rate), batches)
            validating = step % (settings.validate_every or per_epoch) == 0 or step == total_steps
            if validating or meter.is_due():
                hooks.report(meter.read(step, record.validations))
            if not validating:
                continue

            loss, bleu = self.dev_loss(dev), hooks.dev_bleu()
            record.validations.append(
                Validation(step=step, tokens=meter.tokens, learning_rate=rate, loss=loss, bleu=bleu)
            )
            for name in loss:
                log.info(
                    "step %d  %s: dev loss %.3f, BLEU %.2f", step, name, loss[name], bleu[name]
                )
            by_bleu = settings.validation_metric == "bleu"
            score = fmean(bleu.values()) if by_bleu else -fmean(loss.values())
            hooks.save("last")
            if score > best:
                best, since_best, record.best_step = score, 0, step
                hooks.save("best")
            else:
                plateaus, since_best = plateaus + 1, since_best + 1
            meter.restart()
            if since_best == settings.patience:
                log.info("stopping: no new best in %d validations", since_best)
                break
        record.seconds = time.monotonic() - meter.started
        return record


class _Meter:
    """Loss and speed. Losses stay on the device until they are read."""

    def __init__(self, total_steps: int) -> None:
        self.total_steps = total_steps
        self.started = self._read_at = time.monotonic()
        self.tokens = self._tokens_read = 0
        self._losses: list[Tensor] = []

    def add(self, loss: Tensor, batches: Sequence[Batch]) -> None:
        self._losses.append(loss)
        self.tokens += sum(sum(batch.tokens.values()) for batch in batches)

    def restart(self) -> None:
        """Leave the time since the last reading out of the speed."""
        self._read_at = time.monotonic()

    def is_due(self) -> bool:
        return time.monotonic() - self._read_at >= _SECONDS_BETWEEN_REPORTS

    def read(self, step: int, validations: Sequence[Validation]) -> Progress:
        loss, now = float(torch.stack(self._losses).mean()), time.monotonic()
        if not math.isfinite(loss):
            raise LongtailError(
                f"the loss is {loss} by step {step}: lower 'learning_rate' or set 'clip_norm'"
            )
        progress = Progress(
            step=step,
            total_steps=self.total_steps,
            loss=loss,
            tokens_per_second=(self.tokens - self._tokens_read) / (now - self._read_at),
            seconds_left=(now - self.started) / step * (self.total_steps - step),
            dev_bleu=fmean(validations[-1].bleu.values()) if validations else None,
        )
        self._losses, self._read_at, self._tokens_read = [], now, self.tokens
        return progress
