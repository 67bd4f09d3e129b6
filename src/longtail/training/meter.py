"""Loss and speed. Losses stay on the device until they are read."""

import time
from statistics import fmean

import torch
from torch import Tensor

from longtail.training.batches import Update
from longtail.training.ranks import Ranks
from longtail.training.records import Progress, TrainingRecord

_SECONDS_BETWEEN_READINGS = 1.0


class Meter:
    """Keeps the record's tokens and seconds up to date."""

    def __init__(self, record: TrainingRecord, total_steps: int, ranks: Ranks) -> None:
        self._record, self._total_steps, self._ranks = record, total_steps, ranks
        self._read_at, self._tokens_read = time.monotonic(), record.tokens
        self._losses: list[Tensor] = []

    def add(self, loss: Tensor, update: Update) -> None:
        self._losses.append(loss)
        self._record.tokens += sum(update.tokens.values())

    def is_due(self) -> bool:
        return time.monotonic() - self._read_at >= _SECONDS_BETWEEN_READINGS

    def read(self) -> Progress:
        record, loss = self._record, self._ranks.total(float(torch.stack(self._losses).mean()))
        rate = (record.tokens - self._tokens_read) / self._lap()
        self._losses, self._tokens_read = [], record.tokens
        return Progress(
            step=record.step,
            total_steps=self._total_steps,
            loss=loss,
            tokens_per_second=rate,
            seconds_left=record.seconds / record.step * (self._total_steps - record.step),
            dev_bleu=fmean(record.validations[-1].bleu.values()) if record.validations else None,
        )

    def pause_ended(self) -> None:
        """Validating and saving count towards the time left, but not towards the speed."""
        self._lap()

    def _lap(self) -> float:
        seconds = time.monotonic() - self._read_at
        self._read_at += seconds
        self._record.seconds += seconds
        return seconds
