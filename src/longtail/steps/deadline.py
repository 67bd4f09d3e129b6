"""Makes a training save more often as its Slurm job nears its time limit.

Saving on SIGTERM is not enough there: srun gets it too, and answers by killing its task at once.
"""

import math
import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

_LAST_SECONDS = 60
_SECONDS_BETWEEN_LAST_SAVES = 15


def save_interval(usual: float) -> Callable[[], float]:
    """Return a function that says how many seconds may now pass between two saves."""
    hurry_at, short = _end_of_job() - _LAST_SECONDS, min(usual, _SECONDS_BETWEEN_LAST_SAVES)
    return lambda: usual if time.time() < hurry_at else short


def _end_of_job() -> float:
    """Return the Unix time at which Slurm will end this job, or infinity if that is unknown."""
    if job := os.environ.get("SLURM_JOB_ID"):
        # Without squeue or without a limit, the usual saves remain.
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            command = ["squeue", "--noheader", "--jobs", job, "--format", "%e"]
            in_seconds = os.environ | {"SLURM_TIME_FORMAT": "%s"}
            return float(subprocess.check_output(command, env=in_seconds, timeout=30))
    return math.inf
