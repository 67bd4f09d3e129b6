"""The calm view of a run: a line for each event that matters, and how far the whole has come.

It follows the events that Snakemake gives a logger plugin. It never reads the text of a message, so
it hides one only by its level or its kind. Snakemake's log file gets them all. Three fields are not
documented, and are read with `get`: the run's `stats`, and a failed job's `log` and `rule_msg`.
"""

import logging
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text
from snakemake_interface_logger_plugins.common import LogEvent

from longtail.errors import LongtailError
from longtail.running.freshness import describe
from longtail.running.logs import Failure, describe_failures
from longtail.running.progress import (
    Board,
    Entry,
    may_end_sooner,
    training_time_left,
)
from longtail.running.run import Run
from longtail.training.monitor import last_progress
from longtail.training.records import RECORD_FILE, TrainingRecord

_MOST_NAMED = 3  # of the running jobs, in one plain line
_WIDE = 120  # columns; a narrower terminal is not shown the loss and the speed


class View:
    def __init__(
        self, show: Callable[[logging.LogRecord], None], is_verbose: bool, is_quiet: bool
    ) -> None:
        """`show` prints a record as Snakemake would. A verbose view shows every record."""
        self._show, self._is_verbose, self._is_quiet = show, is_verbose, is_quiet
        self._board, self._display = Board(), ExitStack()
        self._run: Run | None = None
        self._opened_at: float | None = None
        self._rules: Mapping[str, int] = {}  # the number of jobs of each that will run
        self._by_log: dict[str, Entry] = {}
        self._by_id: dict[int, Entry] = {}
        self._errors: list[logging.LogRecord] = []  # of Snakemake's, while jobs run
        self._has_trained = False

    def follow(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        event = fields.get("event")
        if self._is_verbose or self._belongs_on_terminal(record):
            self._show(record)
        if event == LogEvent.RUN_INFO:
            self._rules = fields.get("stats", {})
        elif event == LogEvent.JOB_STARTED and self._opened_at is None:
            self._open()
        elif event == LogEvent.JOB_INFO:
            self._start(fields)
        elif event == LogEvent.JOB_FINISHED and fields["job_id"] in self._by_id:
            self._finish(self._by_id[fields["job_id"]])
        elif event == LogEvent.JOB_ERROR and fields["jobid"] in self._by_id:
            self._fail(self._by_id[fields["jobid"]], fields)
        elif record.levelno >= logging.ERROR and self._opened_at is not None:
            self._errors.append(record)

    def close(self) -> None:
        """Say how the run has ended. Snakemake's errors show if no job's failure explains it."""
        self._display.close()
        opened_at, self._opened_at = self._opened_at, None
        failures = [entry.failure for entry in self._board.entries if entry.failure]
        paragraphs = list(describe_failures(failures))
        if opened_at is None:
            return
        if self._run and self._run.is_interrupted:
            paragraphs.insert(0, "Stopped on request. The same command goes on from here.")
        if paragraphs:
            _say("\n" + "\n\n".join(paragraphs))
        elif self._errors:
            for record in () if self._is_verbose else self._errors:
                self._show(record)
        elif done := sum(bool(entry.task) for entry in self._board.with_state("done")):
            self._note(f"Finished {_jobs(done)} in {_duration(time.monotonic() - opened_at)}")

    def _belongs_on_terminal(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            return self._opened_at is None
        if record.levelno >= logging.WARNING:
            return True
        # An executor's news, such as a job's id on the cluster, is to be had nowhere else.
        is_routine = self._rules and "snakemake_executor_plugin" not in record.pathname
        return not (self._is_quiet or is_routine or hasattr(record, "event"))

    def _open(self) -> None:
        """Say what will run, and show the progress until `close`."""
        self._opened_at, self._run = time.monotonic(), Run.under_way
        if not (run := self._run):
            return
        self._board.is_on_cluster = run.invocation.is_on_cluster
        scheduled = {
            task: run.stale[task]
            for task in run.wanted
            if task in run.stale and (run.rule_of(task) in self._rules or task in run.prerequisites)
        }
        for task, outlook in scheduled.items():
            is_likely = outlook.kind in ("runs", "follows")
            self._board.entries.append(
                Entry(task, "waiting" if is_likely else "spared", task.title)
            )
            if outlook.start and outlook.start.record:
                self._board.entries[-1].updates_made = outlook.start.record.step
        self._by_log = {str(entry.task.log): entry for entry in self._board.entries if entry.task}
        if self._is_verbose or self._is_quiet:
            return

        _say(f"{run.plan.study.name}: {_jobs(len(self._board.with_state('waiting')))} to run")
        if scheduled:
            _say(describe(scheduled, is_brief=True))
        for log in run.full_logs:
            _say(f"Snakemake's full output: {os.path.relpath(log)}")
        if sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown"):
            self._display.enter_context(drawn_live(self._board, self._opened_at))
        else:
            self._display.enter_context(_plain_lines(self._board))

    def _start(self, fields: Mapping[str, Any]) -> None:
        entry = self._by_id[fields["jobid"]] = self._entry_of(fields)
        if entry.failure:
            entry.failure = None
            if entry.training and (progress := last_progress(entry.training.workspace)):
                entry.updates_made = progress.step
            self._note(f"Trying again: {entry.title}")
        is_idle = self._run and entry.task in self._run.idle
        if is_idle or (entry.state == "spared" and not entry.training):
            entry.state = "spared"
            return
        entry.state, entry.started_at = "running", time.monotonic()
        if self._run and entry.task and entry.training:
            for line in () if self._has_trained else self._run.news_of_preparation():
                _say(line)
            self._has_trained = True
            at_once = sum(bool(other.training) for other in self._board.with_state("running"))
            self._board.most_trainings_at_once = max(self._board.most_trainings_at_once, at_once)
            self._note(f"{entry.title}; log: {entry.task.log}")

    def _entry_of(self, fields: Mapping[str, Any]) -> Entry:
        known = self._by_id.get(fields["jobid"]) or self._by_log.get("".join(fields["log"][:1]))
        if known:
            return known
        # This is a job of the user's own, or one that such a job has set off.
        task = self._run.by_stamp.get("".join(fields["output"][:1])) if self._run else None
        title = task.title if task else fields["rule_msg"] or fields["rule_name"]
        does_work = fields["shellcmd"] or fields["log"]
        self._board.entries.append(Entry(task, "waiting" if does_work else "spared", title))
        return self._board.entries[-1]

    def _finish(self, entry: Entry) -> None:
        if entry.state != "running":
            return
        entry.state = "done"
        if not (entry.training and entry.task):
            return
        line = f"Trained {entry.title.removeprefix('Training ')}"
        with suppress(LongtailError):
            entry.record = record = TrainingRecord.load(entry.task.output / RECORD_FILE)
            line += f": {record.step:,} updates in {_duration(record.seconds)}"
            if record.validations and (bleu := record.validations[-1].bleu):
                line += f", last dev BLEU {fmean(bleu.values()):.1f}"
        self._note(line)

    def _fail(self, entry: Entry, fields: Mapping[str, Any]) -> None:
        """Say it at once, as the other jobs may go on for days."""
        if self._run and self._run.is_interrupted:  # that ends every job, by no fault of theirs
            entry.state = "waiting"
            return
        report = fields.get("rule_msg") or ""
        if not (entry.task or report) and self._errors:  # a user's rule may keep no log
            report = self._errors[-1].getMessage()
        entry.state = "failed"
        entry.failure = Failure(entry.title, list(map(Path, fields.get("log", ()))), report)
        self._note(f"Failed: {entry.title}: {entry.failure.cause().splitlines()[0]}")

    def _note(self, text: str) -> None:
        if not (self._is_verbose or self._is_quiet):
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
    trainings = [(entry, progress) for entry in running if (progress := entry.progress())]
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


def drawn_live(board: Board, began: float) -> Live:
    """Return a display for standard error. While it is open, what is written there goes above."""
    return Live(
        console=Console(file=sys.stderr, soft_wrap=True),  # so that a long path can be copied
        get_renderable=lambda: draw(board, time.monotonic() - began, *shutil.get_terminal_size()),
        refresh_per_second=1,
        transient=True,
        redirect_stdout=False,
    )


def draw(board: Board, elapsed: float, columns: int, lines: int) -> RenderableType:
    """Return a bar for each stage, and a row for as many running jobs as there is room for."""
    stages = Table.grid(padding=(0, 2))
    for stage in board.stages():
        bar = ProgressBar(stage.total, stage.done, width=24)
        count = Text(f"{stage.done}/{stage.total}", justify="right")
        failed = Text(f"{stage.failed} failed" if stage.failed else "", "red")
        stages.add_row(stage.name, bar, count, failed)

    running = sorted(board.with_state("running"), key=lambda entry: not entry.training)
    room = max(1, lines - stages.row_count - 6)
    rows = [_row(entry, columns) for entry in running[:room]]
    if len(running) > room:
        rows.append(Text(f"and {len(running) - room} more; `longtail status` lists them", "dim"))

    times = f"{_duration(elapsed)} so far"
    if estimate := training_time_left(board):
        times += f", and {estimate} of training to go"
    return Group("", stages, Text(times, "bold"), "", *rows)


def _row(entry: Entry, columns: int) -> Text:
    """Return a job's title and its progress. If they do not fit, the title is cut short."""
    if progress := entry.progress():
        details = [f"{progress.step:,}/{progress.total_steps:,}"]
        if columns >= _WIDE:
            details += [f"loss {progress.loss:.2f}", f"{progress.tokens_per_second:,.0f} tokens/s"]
        if progress.dev_bleu is not None:
            details.append(f"dev BLEU {progress.dev_bleu:.1f}")
        if progress.seconds_per_update:
            bound = "at most " if entry.training and may_end_sooner(entry.training.training) else ""
            details.append(f"{bound}{_duration(progress.seconds_left)} left")
    else:
        details = [f"{_duration(time.monotonic() - entry.started_at)} so far"]
    detail, title = "  ".join(["", *details]), Text(entry.title)
    title.truncate(max(12, columns - len(detail)), overflow="ellipsis")
    return Text.assemble(title, (detail, "cyan"), no_wrap=True, overflow="crop")
