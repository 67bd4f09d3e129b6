"""A training on two threads, beside a process that keeps one of its two cores busy."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack

import torch

from benchmarks import workload
from benchmarks.measuring import Row, rate_row
from benchmarks.plain import LEARNING_RATE, target_tokens
from longtail.models.settings import TransformerSettings
from longtail.study.auto import model_keys
from longtail.training.sharing import sharing_cores

_TURNS, _UPDATES_IN_A_TURN = 4, 20
_MULTI30K_BYTES = 4_000_000


def run() -> Iterator[Row]:
    if len(os.sched_getaffinity(0)) != 2 or torch.get_num_threads() != 2:
        print("train-shared needs exactly two cores: run it under `taskset -c 0,1`")
        return
    # A small model suffers most, since its threads wait for each other most often.
    small = TransformerSettings(**model_keys(_MULTI30K_BYTES, "transformer"))
    trainer = workload.trainer(small, optimizer="muon")
    updates = workload.updates(_UPDATES_IN_A_TURN, trainer)

    def turn(shares: bool, is_busy: bool) -> float:
        with ExitStack() as stack:
            if shares:
                stack.enter_context(sharing_cores())
            if is_busy:
                busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: 0"]))
                stack.callback(busy.kill)
            started = time.perf_counter()
            for update in updates:
                trainer.update(update, LEARNING_RATE)
            return time.perf_counter() - started

    turn(shares=False, is_busy=False)
    turns = [(turn(False, False), turn(True, False), turn(True, True)) for _ in range(_TURNS)]
    plain, idle, busy = (_TURNS * target_tokens(updates) / sum(s) for s in zip(*turns, strict=True))
    peer = "ours, idle and with spinning threads"
    yield rate_row("train-shared", "tokens/s", busy, plain, peer)
    yield rate_row("train-shared-idle", "tokens/s", idle, plain, peer)
