"""A training's news: lines in its log, a file for the live display, and TensorBoard if wanted."""

import logging
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from longtail.errors import LongtailError
from longtail.training.records import (
    HEARTBEAT_FILE,
    PROGRESS_FILE,
    SECONDS_BETWEEN_HEARTBEATS,
    Progress,
    TrainingRecord,
)

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOG_LINES = 10
# This is generous, as a network file system shows changes late.
_SILENT_SECONDS = 18 * SECONDS_BETWEEN_HEARTBEATS


class Monitor:
    """The heartbeat tells a long validation from a killed job, from any machine."""

    def __init__(self, folder: Path, tensorboard: Path | None, active: bool) -> None:
        self._folder, self._active = folder, active
        self._board: Any = _summary_writer(tensorboard) if tensorboard and active else None
        self._next_line = 0.0
        self._ended = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> Self:
        if self._active:
            (self._folder / PROGRESS_FILE).unlink(missing_ok=True)
            self._heart.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self._active:
            self._ended.set()
            self._heart.join()
            (self._folder / HEARTBEAT_FILE).unlink(missing_ok=True)
        if self._board:
            self._board.close()

    def report(self, progress: Progress) -> None:
        with suppress(OSError):  # a full disk is for the next save to report
            progress.save(self._folder / PROGRESS_FILE)
        if time.monotonic() >= self._next_line or progress.step == progress.total_steps:
            log.info("%s", progress)
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES
        self._plot(
            progress.step,
            {"train/loss": progress.loss, "train/tokens_per_second": progress.tokens_per_second},
        )

    def saved(self, record: TrainingRecord) -> None:
        for validation in record.validations[-1:]:
            if validation.step == record.step:
                for kind, values in (("loss", validation.loss), ("bleu", validation.bleu)):
                    self._plot(record.step, {f"dev/{kind}/{n}": v for n, v in values.items()})

    def _plot(self, step: int, values: dict[str, float]) -> None:
        for tag, value in values.items() if self._board else ():
            self._board.add_scalar(tag, value, step)

    def _beat(self) -> None:
        while True:
            with suppress(OSError):
                (self._folder / HEARTBEAT_FILE).touch()
            if self._ended.wait(SECONDS_BETWEEN_HEARTBEATS):
                return


def is_training(state: Path) -> bool:
    with suppress(OSError):
        return time.time() - (state / HEARTBEAT_FILE).stat().st_mtime < _SILENT_SECONDS
    return False


def last_progress(state: Path) -> Progress | None:
    with suppress(LongtailError):
        return Progress.load(state / PROGRESS_FILE)
    return None


def _summary_writer(folder: Path) -> Any:
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError:
        raise LongtailError("'tensorboard' needs: pip install 'longtail[tensorboard]'") from None
    return SummaryWriter(str(folder))
