"""Transformer training against eole, for five minutes, in both precisions."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing

from benchmarks import eole, workload
from benchmarks.measuring import Row, TrainingProcess, rate_row
from longtail.models.hardware import prepare

_ROUNDS, _ROUNDS_A_MINUTE = 20, 4
_SECONDS_A_TURN = {"ours": 15, "eole bf16": 5, "ours fp32": 2, "eole fp32": 3}


def run() -> Iterator[Row]:
    def logged_tokens(log: str) -> list[int]:
        return [int(line) for line in log.split("\n")[:-1] if line.isdigit()]

    ours = [sys.executable, "-m", __name__]
    commands = {
        "ours": ([*ours, "auto"], logged_tokens),
        "ours fp32": ([*ours, "fp32"], logged_tokens),
        "eole bf16": (eole.command("bf16"), eole.logged_tokens),
        "eole fp32": (eole.command("fp32"), eole.logged_tokens),
    }
    with ExitStack() as stack:
        rivals = {}
        for name, (command, tokens) in commands.items():
            process = TrainingProcess(command, workload.SCRATCH / f"{name}.log", tokens)
            rivals[name] = stack.enter_context(closing(process))
            process.warm_up(steps=10)
        for _ in range(_ROUNDS):
            for name, seconds in _SECONDS_A_TURN.items():
                rivals[name].take_turn(seconds)
        memory = {name: process.peak_gigabytes() for name, process in rivals.items()}

    rates = {name: process.rate() for name, process in rivals.items()}
    peer = max("eole bf16", "eole fp32", key=rates.__getitem__)
    first, fifth = slice(_ROUNDS_A_MINUTE), slice(-_ROUNDS_A_MINUTE, None)
    minutes = rivals["ours"].rate(fifth), rivals["ours"].rate(first)
    yield rate_row("train-transformer", "tokens/s", rates["ours"], rates[peer], peer)
    yield rate_row("train-transformer-fifth-minute", "tokens/s", *minutes, "our first minute")
    yield rate_row(
        "train-transformer-fp32", "tokens/s", rates["ours fp32"], rates["eole fp32"], "eole fp32"
    )
    yield Row(
        "train-transformer-memory",
        "GB",
        memory["ours"],
        memory[peer],
        peer,
        memory[peer] / memory["ours"],
    )


def _train_for_ever(precision: str) -> None:
    device, trainer = prepare("cpu"), workload.trainer(precision=precision)
    for batches in workload.DATA.load(workload.DATA.updates(trainer.settings, seed=1), device):
        trainer.update(batches, workload.RATE)
        print(workload.tokens(batches), flush=True)


if __name__ == "__main__":
    _train_for_ever(sys.argv[1])
