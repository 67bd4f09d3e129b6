"""Transformer training against eole without dropout in attention, as in the paper's recipe."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing

from benchmarks import eole, workload
from benchmarks.measuring import SCRATCH, Row, TrainingProcess, rate_row
from benchmarks.transformer import logged_tokens, train_for_ever

_MODEL = workload.JOB.architecture.model_copy(update={"attention_dropout": 0.0})
_ROUNDS, _SECONDS_A_TURN = 5, 5


def run() -> Iterator[Row]:
    commands = {"ours": ([sys.executable, "-m", __name__], logged_tokens)}
    for precision in ("bf16", "fp32"):
        commands[f"eole {precision}"] = (
            eole.command(precision, _MODEL, "plain-"),
            eole.logged_tokens,
        )
    with ExitStack() as stack:
        rivals = {}
        for name, (command, tokens) in commands.items():
            process = TrainingProcess(command, SCRATCH / f"{name}.log", tokens)
            rivals[name] = stack.enter_context(closing(process))
            process.warm_up(steps=10)
        for process in [*rivals.values()] * _ROUNDS:
            process.take_turn(_SECONDS_A_TURN)
    rates = {name: process.rate() for name, process in rivals.items()}
    peer = max("eole bf16", "eole fp32", key=rates.__getitem__)
    case = "train-transformer-no-attention-dropout"
    yield rate_row(case, "tokens/s", rates["ours"], rates[peer], peer)


if __name__ == "__main__":
    train_for_ever("auto", _MODEL)
