"""Transformer base against a loop over nn.Transformer, where there is a card."""

from collections.abc import Iterator

import torch

from benchmarks import workload
from benchmarks.measuring import Row, rate_row
from benchmarks.plain import PlainTransformer, race
from longtail.models.settings import TransformerSettings

# nn.Transformer has one rate for all three kinds of dropout.
_BASE = TransformerSettings(
    architecture="transformer", attention_dropout=0.1, activation_dropout=0.1
)


def run() -> Iterator[Row]:
    if not torch.cuda.is_available():
        print("train-cuda: skipped, as there is no CUDA device")
        return
    ours = workload.trainer(_BASE, device="cuda", batch_tokens=4096)
    rates = race(ours, PlainTransformer(_BASE, len(workload.VOCABULARY)), turns=20, steps_a_turn=20)
    peer = f"nn.Transformer, {ours.dtype}, {torch.cuda.get_device_name()}"
    yield rate_row("train-cuda", "tokens/s", *rates, peer)
