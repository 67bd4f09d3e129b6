"""Recurrent training against a loop over nn.GRUCell."""

from collections.abc import Iterator

from benchmarks import workload
from benchmarks.measuring import Row, rate_row
from benchmarks.plain import PlainCgru, race
from longtail.models.settings import CgruSettings

_HALF_WIDTH = CgruSettings(architecture="cgru", embedding=256, encoder_width=256, decoder_width=512)
_CASES = {
    "train-cgru": (_HALF_WIDTH, {}),
    "train-cgru-fp32": (_HALF_WIDTH, {"precision": "fp32"}),
    "train-cgru-paper": (
        CgruSettings(architecture="cgru"),
        {"batch_tokens": None, "batch_sentences": 32},
    ),
}


def run() -> Iterator[Row]:
    for case, (settings, changes) in _CASES.items():
        ours = workload.trainer(settings, **changes)
        plain = PlainCgru(settings, len(workload.VOCABULARY))
        rates = race(ours, plain, workload.updates(23, ours))
        yield rate_row(case, "tokens/s", *rates, f"GRUCell loop, {ours.dtype}")
