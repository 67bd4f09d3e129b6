"""Speeds drift, so rivals take short turns on the same cores."""

import importlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from longtail.models.hardware import prepare

SCRATCH = Path("results/_bench")
# Linux counts a parent's peak memory in its child's, so a small process stands between.
_MEASURER = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)

Item = TypeVar("Item")


class Row(NamedTuple):
    case: str
    unit: str
    ours: float
    peer: float
    peer_name: str
    ratio: float  # above 1, we are better


def rows_of(benchmark: str) -> list[Row]:
    prepare("cpu")
    return list(importlib.import_module(f"benchmarks.{benchmark}").run())


def rate_row(case: str, unit: str, ours: float, peer: float, peer_name: str) -> Row:
    return Row(case, unit, ours, peer, peer_name, ours / peer)


def seconds_in_turns(
    rivals: Mapping[str, Callable[[Item], object]], items: Iterable[Item], warm_up: int
) -> dict[str, float]:
    """Each rival's time on all but the first `warm_up` items. They alternate in going first."""
    seconds, names = dict.fromkeys(rivals, 0.0), list(rivals)
    for number, item in enumerate(items):
        names.reverse()
        for name in names:
            started = time.perf_counter()
            rivals[name](item)
            seconds[name] += (time.perf_counter() - started) * (number >= warm_up)
    return seconds


def lines_a_second(
    rivals: Mapping[str, Callable[[list[str]], object]], lines: list[str], turns: int
) -> dict[str, float]:
    """Each rival's speed over so many turns at the lines, after one more to warm up."""
    seconds = seconds_in_turns(rivals, [lines] * (1 + turns), warm_up=1)
    return {name: turns * len(lines) / spent for name, spent in seconds.items()}


def peak_megabytes(arguments: Sequence[str], folder: Path, given: Path = Path(os.devnull)) -> float:
    """Run a longtail command in the folder, with the `given` file as its standard input."""
    command = [sys.executable, "-c", _MEASURER, sys.executable, "-m", "longtail", *arguments]
    with given.open("rb") as stdin:
        measured = subprocess.run(command, cwd=folder, stdin=stdin, capture_output=True, check=True)
    return int(measured.stdout) * 1024 / 1e6


class TrainingProcess:
    """A trainer that logs each step's tokens, and is frozen outside its turns."""

    def __init__(self, command: Sequence[str], log: Path, tokens: Callable[[str], list[int]]):
        self._log, self._tokens = log, tokens
        with log.open("wb") as stream:
            self._process = subprocess.Popen(command, stdout=stream, stderr=stream)
        self.turns: list[tuple[int, float]] = []  # tokens and seconds

    def warm_up(self, steps: int) -> None:
        while len(self._steps()) < steps:
            time.sleep(0.02)
        self._process.send_signal(signal.SIGSTOP)

    def take_turn(self, seconds: float) -> None:
        before, started = sum(self._steps()), time.perf_counter()
        self._process.send_signal(signal.SIGCONT)
        time.sleep(seconds)
        self._process.send_signal(signal.SIGSTOP)
        self.turns.append((sum(self._steps()) - before, time.perf_counter() - started))

    def rate(self, turns: slice = slice(None)) -> float:
        tokens, seconds = map(sum, zip(*self.turns[turns], strict=True))
        return tokens / seconds

    def peak_gigabytes(self) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _steps(self) -> list[int]:
        if self._process.poll() is not None:
            raise SystemExit(f"a trainer stopped; see {self._log}")
        return self._tokens(self._log.read_text())
