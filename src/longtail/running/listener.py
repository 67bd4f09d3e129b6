"""Follows Snakemake's messages, and keeps those off the terminal that the view stands in for.

Only messages that are known to be routine are hidden, so every warning and every unforeseen error
still shows. Snakemake's log file gets them all.
"""

import logging
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake.settings.enums import Quietness
from snakemake_interface_logger_plugins.common import LogEvent

from longtail.errors import LongtailError
from longtail.running.board import Entry
from longtail.running.failures import Failure
from longtail.running.view import View
from longtail.training.monitor import last_progress
from longtail.training.records import RECORD_FILE, TrainingRecord

_ROUTINE_EVENTS = (
    LogEvent.WORKFLOW_STARTED,
    LogEvent.RESOURCES_INFO,
    LogEvent.RUN_INFO,
    LogEvent.JOB_STARTED,
    LogEvent.JOB_INFO,
    LogEvent.JOB_FINISHED,
    LogEvent.JOB_ERROR,
    LogEvent.PROGRESS,
)
_ROUTINE_OPENINGS = (
    "Assuming unrestricted shared filesystem",
    "Building DAG of jobs",
    "Using shell:",
    "Conda environments: ignored",
    "Select jobs to execute",
    "Job rate limit reached",
    "Touching output file",
    "Removing output files of failed job",
    "Shutting down, this might",
    "Exiting because a job execution failed",
    "Complete log(s):",
    "Elapsed time:",
    "WorkflowError:\nAt least one job did not complete",
)
_FAILED_COMMAND = re.compile(r"(RuleException:\n)?CalledProcessError in ")
_SUBMITTED = re.compile(r"Job (\d+) has been submitted with SLURM jobid (\S+)")
_RESTARTED = re.compile(r"Trying to restart job (\d+)")
_LOST_OUTPUT = re.compile(r"MissingOutputException.*\nJob (\d+) ")


def listen(workflow: Any, view: View) -> None:
    """Make Snakemake's messages drive `view`. A job on a cluster node is left as it is."""
    if not workflow.is_main_process or workflow.output_settings.dryrun:
        return
    manager = workflow.logger_manager
    view.full_logs = [Path(log) for log in manager.get_logfile()]
    listener = _Listener(workflow, view)
    for handler in manager.logger.handlers:
        if handler.name == "DefaultStreamHandler":  # a logger plugin may have taken its place
            handler.addFilter(listener.belongs_on_terminal)
    manager.logger.addHandler(listener)


class _Listener(logging.Handler):
    def __init__(self, workflow: Any, view: View) -> None:
        super().__init__()
        self._workflow, self._view, self._board = workflow, view, view.board
        # How a command ended is logged just before its job's error, by the same thread.
        self._endings: dict[int | None, str] = {}

    def belongs_on_terminal(self, record: logging.LogRecord) -> bool:
        if self._wants_snakemakes_output():
            self._view.is_on = False
            return True
        quiet = self._workflow.output_settings.quiet or ()
        self._view.is_on = Quietness.ALL not in quiet and Quietness.PROGRESS not in quiet
        text = str(record.msg)
        return not (
            getattr(record, "event", None) in _ROUTINE_EVENTS
            or text.startswith(_ROUTINE_OPENINGS)
            or any(own.match(text) for own in (_FAILED_COMMAND, _SUBMITTED, _RESTARTED))
        )

    def _wants_snakemakes_output(self) -> bool:
        """Some of these options are set only after the Snakefile has been read."""
        output, execution = self._workflow.output_settings, self._workflow.execution_settings
        details = output.verbose, output.printshellcmds, output.debug_dag, output.show_failed_logs
        has_no_hooks = execution and execution.no_hooks  # they open and close the view
        return bool(any(details) or has_no_hooks or self._workflow.touch)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._follow(record)
        except Exception:  # a fault in the display must not end the trainings
            self.handleError(record)

    def _follow(self, record: logging.LogRecord) -> None:
        text, fields = str(record.msg), vars(record)
        event = fields.get("event")
        named = _SUBMITTED.match(text) or _RESTARTED.match(text) or _LOST_OUTPUT.match(text)
        job_id = int(named[1]) if named else fields.get("jobid", fields.get("job_id", -1))
        if event == LogEvent.ERROR:
            self._endings[record.thread] = text
        elif text.startswith("Terminating processes on user request"):
            self._view.is_stopped = self._view.is_interrupted = True
        elif text.startswith("Will exit after finishing currently running jobs"):
            self._view.is_stopped = True

        if not (entry := self._board.entries.get(job_id)):
            return
        if event == LogEvent.JOB_INFO:
            self._start(entry, fields["rule_msg"])
        elif event == LogEvent.JOB_FINISHED:
            self._finish(entry)
        elif event in (LogEvent.JOB_ERROR, LogEvent.ERROR):
            ending = self._endings.pop(record.thread, "")
            self._fail(entry, fields.get("log", []), fields.get("rule_msg") or ending)
        elif submitted := _SUBMITTED.match(text):
            entry.slurm_id = submitted[2]
            self._view.submitted(entry)
        elif _RESTARTED.match(text):
            self._restart(entry)

    def _start(self, entry: Entry, message: str | None) -> None:
        entry.title = (message or entry.step).partition("; log: ")[0]
        entry.state, entry.started_at, entry.slurm_id = "running", time.monotonic(), None
        if entry.training:
            at_once = sum(bool(other.training) for other in self._board.with_state("running"))
            self._board.most_trainings_at_once = max(self._board.most_trainings_at_once, at_once)
        self._view.started(entry, message)

    def _restart(self, entry: Entry) -> None:
        entry.state, entry.failure = "waiting", None
        if entry.training and (progress := last_progress(entry.training.workspace)):
            entry.updates_made = progress.step
        self._view.restarted(entry)

    def _finish(self, entry: Entry) -> None:
        if entry.training and entry.task:
            with suppress(LongtailError):
                entry.record = TrainingRecord.load(entry.task.output / RECORD_FILE)
        entry.state = "done"
        self._view.finished(entry)

    def _fail(self, entry: Entry, logs: list[str], report: str) -> None:
        if self._view.is_interrupted:  # Ctrl-C ends every job, which is no fault of theirs
            entry.state = "waiting"
            return
        entry.state, entry.failure = "failed", Failure(entry.title, list(map(Path, logs)), report)
        self._view.failed(entry.failure)
