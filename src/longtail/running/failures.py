"""Why a job failed, from its log or, if it had no time to say, from how it ended."""

import re
import signal
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from longtail.running.logs import read_log

_MOST_LINES = 20
_OWN_ERROR = re.compile(r"^error: (.*)", re.MULTILINE | re.DOTALL)
_EXCEPTION = re.compile(r"^Traceback .*\n(?:[ \t].*\n)+", re.MULTILINE)
_ENDING = re.compile(r"died with <Signals\.\w+: (\d+)>|non-zero exit status (\d+)")
_SLURM_STATUS = re.compile(r"SLURM-job '(.+?)' failed.* SLURM status is: '(\w+)")
_SLURM_CAUSES = {
    "TIMEOUT": "reached its time limit (its rule's 'runtime' in the profile)",
    "OUT_OF_MEMORY": "ran out of memory (its rule's 'mem_mb' in the profile)",
    "CANCELLED": "was cancelled",
    "NODE_FAIL": "was on a node that failed",
}
_SIGNAL_CAUSES = {
    signal.SIGKILL: "killed by SIGKILL, which usually means that memory ran out",
    signal.SIGXCPU: "killed by SIGXCPU, as it reached its limit of CPU time",
}


class Failure(NamedTuple):
    title: str
    logs: list[Path]  # the job's own, and then any that the cluster kept
    report: str  # what Snakemake or its executor said of the job's end

    def cause(self) -> str:
        """Return the cause, in a few lines at most. The logs are read now, as they may lag."""
        texts = [read_log(log) for log in self.logs]
        causes = [_slurms_cause(self.report), _logged_cause(texts[0]) if texts else None]
        cause = "\n".join(filter(None, causes)) or _ending(self.report, *texts[1:])
        lines = (cause or self.report.strip() or "it gave no reason").splitlines()
        return "\n".join(lines[:_MOST_LINES])


def describe_failures(failures: Iterable[Failure]) -> Iterator[str]:
    """Yield a paragraph for each different cause, which ends with the path of a log."""
    by_cause: dict[str, list[Failure]] = {}
    for failure in failures:
        by_cause.setdefault(failure.cause(), []).append(failure)
    for cause, (first, *others) in by_cause.items():
        alike = f", and {len(others)} more for the same cause" if others else ""
        logs = [f"Log: {log}" for log in reversed(first.logs) if log.exists()]
        yield "\n".join([f"Failed: {first.title}{alike}", f"error: {cause}", *logs])


def _logged_cause(text: str) -> str | None:
    if error := _OWN_ERROR.search(text):
        return error[1].rstrip()
    if tracebacks := list(_EXCEPTION.finditer(text)):
        return text[tracebacks[-1].end() :].rstrip()
    return None


def _slurms_cause(report: str) -> str | None:
    status = _SLURM_STATUS.search(report)
    if status and status[2] in _SLURM_CAUSES:
        return f"Slurm job {status[1]} {_SLURM_CAUSES[status[2]]}"
    return None


def _ending(*reports: str) -> str | None:
    if not (ending := _ENDING.search("\n".join(reports))):
        return None
    # A shell exits with 128 plus the number of the signal that killed its command.
    number = int(ending[1]) if ending[1] else int(ending[2]) - 128
    if number not in set(signal.Signals):
        return f"it ended with exit status {ending[2]}, and logged no error"
    killer = signal.Signals(number)
    return _SIGNAL_CAUSES.get(killer, f"killed by {killer.name}")
