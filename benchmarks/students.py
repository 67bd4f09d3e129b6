"""How much faster the students of studies/multi30k-distillation.yaml translate than the teacher."""

from collections.abc import Iterator
from pathlib import Path

import longtail
from benchmarks.measuring import Row, rate_row, seconds_in_turns
from longtail.data.files import raw_text
from longtail.data.lines import read_lines
from longtail.study.loading import load_study
from longtail.study.plan import Plan

_STUDY = Path("studies/multi30k-distillation.yaml")
_CORPUS = "multi30k"
_TURNS = 5


def run() -> Iterator[Row]:
    plan = Plan(load_study([_STUDY]))
    if not plan.layout.scores.exists():
        raise SystemExit(f"first run {_STUDY}")
    lines = list(read_lines(raw_text(plan.layout.corpus(_CORPUS), "test2016", "source")))
    rivals = {}
    for name, model in plan.experiments[_CORPUS].models.items():
        checkpoint = plan.layout.model(_CORPUS, name, 1) / model.checkpoint
        rivals[name] = longtail.load(checkpoint, device="cpu").translate
    seconds = seconds_in_turns(rivals, [lines] * (1 + _TURNS), warm_up=1)
    rates = {name: _TURNS * len(lines) / spent for name, spent in seconds.items()}
    teacher = rates.pop("teacher")
    for name, rate in rates.items():
        yield rate_row(f"distillation-{name}", "lines/s", rate, teacher, "the teacher")
