"""How much faster the students of studies/multi30k-distillation.yaml translate than the teacher."""

from collections.abc import Iterator
from pathlib import Path

import longtail
from benchmarks.measuring import Row, lines_a_second, rate_row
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
    rates = lines_a_second(rivals, lines, _TURNS)
    teacher = rates.pop("teacher")
    for name, rate in rates.items():
        yield rate_row(f"distillation-{name}", "lines/s", rate, teacher, "the teacher")
