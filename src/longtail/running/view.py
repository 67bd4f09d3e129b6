"""The calm view of a run: a line for each event that matters, and how far the whole has come."""

import atexit
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from statistics import fmean

from longtail.running.board import Board, Entry
from longtail.running.estimate import training_time_left
from longtail.running.failures import Failure, describe_failures
from longtail.study.plan import Plan

_MOST_NAMED = 3  # of the running jobs, in one plain line


class View:
    """The listener turns this on. Off, it adds only the trainings' bars and a failure's cause."""

    def __init__(self, plan: Plan) -> None:
        self.board = Board()
        self.is_on = False
        self.is_stopped = False  # by SIGTERM or Ctrl-C
        self.is_interrupted = False  # by Ctrl-C
        self.full_logs: list[Path] = []  # Snakemake's own
        self._plan = plan
        self._opened_at = time.monotonic()
        self._display = ExitStack()

    def open(self) -> None:
        """Say what will run, and show the progress until `close`."""
        atexit.register(self.close)  # an error in Snakemake itself calls no hook
        can_redraw = sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
        if self.is_on:
            self._introduce()
        if self.is_on and can_redraw:
            from longtail.running.drawing import drawn_live

            self._display.enter_context(drawn_live(self.board, self._opened_at))
        elif self.is_on:
            self._display.enter_context(_plain_lines(self.board))
        elif can_redraw:
            from longtail.reporting.live import show_progress

            self._display.enter_context(show_progress(self._plan))

    def _introduce(self) -> None:
        _say(f"{self._plan.study.name}: {_jobs(len(self.board.with_state('waiting')))} to run")
        if self.board.forecast:
            _say(self.board.forecast)
        for log in self.full_logs:
            _say(f"Snakemake's full output: {os.path.relpath(log)}")

    def close(self) -> None:
        self._display.close()

    def started(self, entry: Entry, message: str | None) -> None:
        if entry.training:
            self._note(message or entry.title)

    def submitted(self, entry: Entry) -> None:
        self._note(f"Slurm job {entry.slurm_id}: {entry.title}")

    def finished(self, entry: Entry) -> None:
        if not entry.training:
            return
        line = f"Trained {entry.title.removeprefix('Training ')}"
        if record := entry.record:
            line += f": {record.step:,} updates in {_duration(record.seconds)}"
            if record.validations and (bleu := record.validations[-1].bleu):
                line += f", last dev BLEU {fmean(bleu.values()):.1f}"
        self._note(line)

    def failed(self, failure: Failure) -> None:
        """Say it at once, as the other jobs may go on for days."""
        self._note(f"Failed: {failure.title}: {failure.cause().splitlines()[0]}")

    def restarted(self, entry: Entry) -> None:
        self._note(f"Trying again: {entry.title}")

    def succeed(self) -> None:
        self.close()
        elapsed = _duration(time.monotonic() - self._opened_at)
        self._note(f"Finished {_jobs(len(self.board.with_state('done')))} in {elapsed}")

    def fail(self) -> None:
        """Give the causes when the process ends, so that none of Snakemake's lines come after."""
        self.close()
        failures = [entry.failure for entry in self.board.entries.values() if entry.failure]
        paragraphs = list(describe_failures(failures))
        if self.is_stopped:
            paragraphs.insert(0, "Stopped on request. The same command goes on from here.")
        elif not paragraphs:
            logs = "".join(f"\nLog: {os.path.relpath(log)}" for log in self.full_logs)
            paragraphs = [f"error: Snakemake stopped, for the reason that it gives above{logs}"]
        atexit.register(_say, "\n" + "\n\n".join(paragraphs))

    def _note(self, text: str) -> None:
        if self.is_on:
            _say(_stamped(text))


def seconds_to_next_line(elapsed: float) -> float:
    """Space the plain lines out as a run gets long: from one a minute to one an hour."""
    return min(max(60, elapsed / 4), 3600)


def summary(board: Board) -> str:
    """Return one line with what is done, running and left."""
    done, running = board.with_state("done"), board.with_state("running")
    waiting, failed = board.with_state("waiting"), board.with_state("failed")
    counts = f"{len(done)} done, {len(running)} running, {len(waiting)} left"
    parts = [f"{counts}, {len(failed)} failed" if failed else counts]
    if estimate := training_time_left(board):
        parts.append(f"{estimate} of training to go")
    trainings = [(entry, own) for entry in running if (own := entry.progress())]
    for entry, progress in trainings[:_MOST_NAMED]:
        name = entry.title.removeprefix("Training ")
        parts.append(f"{name} at {progress.step:,}/{progress.total_steps:,}")
    if not trainings:
        parts += [entry.title for entry in running[:_MOST_NAMED]]
    return "; ".join(parts)


@contextmanager
def _plain_lines(board: Board) -> Iterator[None]:
    ended, began = threading.Event(), time.monotonic()

    def keep_saying() -> None:
        while not ended.wait(seconds_to_next_line(time.monotonic() - began)):
            _say(_stamped(summary(board)))

    thread = threading.Thread(target=keep_saying, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _jobs(count: int) -> str:
    return "1 job" if count == 1 else f"{count:,} jobs"


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _stamped(text: str) -> str:
    return f"[{time.strftime('%a %H:%M:%S')}] {text}"


def _say(text: str) -> None:
    """Write whole lines at once, since several threads have things to say."""
    sys.stderr.write(f"{text}\n")
    sys.stderr.flush()
