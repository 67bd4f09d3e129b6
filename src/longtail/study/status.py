"""How far a study has come, read from its files, so from any machine."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from longtail.errors import LongtailError
from longtail.stored import Stored
from longtail.study.layout import RESULTS, Layout
from longtail.study.loading import load_study
from longtail.study.plan import Plan
from longtail.study.schema import Study
from longtail.training.records import (
    HEARTBEAT_FILE,
    PROGRESS_FILE,
    SECONDS_BETWEEN_HEARTBEATS,
    Progress,
)

# Generous, as a network file system shows changes late.
_SILENT_SECONDS = 18 * SECONDS_BETWEEN_HEARTBEATS
_FAILURE = re.compile(r"^(?:error: (?!stopped by a signal)(.*)|(Traceback) )", re.M)


class PlannedStudy(Stored):
    """The study as it was last started."""

    study: Study


class Status(NamedTuple):
    corpus: str
    name: str
    seed: int
    state: Literal["waiting", "running", "done", "failed"]
    detail: str
    log: Path


def plan_file(layout: Layout) -> Path:
    return layout.root / "state" / "plan.json"


def find_plans(wanted: Path | None) -> list[Plan]:
    """From a study's file, name or results folder; or of all that were started here."""
    if wanted and wanted.is_file():
        return [Plan(load_study([wanted]))]
    roots = [wanted, RESULTS / wanted] if wanted else sorted(RESULTS.glob("*"))
    files = {root: plan_file(Layout(root)) for root in roots}
    return [
        Plan(PlannedStudy.load(file).study, root) for root, file in files.items() if file.exists()
    ]


def is_training(state: Path) -> bool:
    with suppress(OSError):
        return time.time() - (state / HEARTBEAT_FILE).stat().st_mtime < _SILENT_SECONDS
    return False


def last_progress(state: Path) -> Progress | None:
    with suppress(LongtailError):
        return Progress.load(state / PROGRESS_FILE)
    return None


def statuses(plan: Plan) -> Iterator[Status]:
    """Of each model and combination. It is done when its translations are scored."""
    for corpus, experiment in plan.experiments.items():
        for name in (*experiment.models, *experiment.combinations):
            outputs = {n: o for n, o in experiment.outputs.items() if o.producer == name}
            for seed in next(iter(outputs.values())).seeds:
                yield _status(plan.layout, corpus, name, seed, list(outputs))


def _status(layout: Layout, corpus: str, name: str, seed: int, outputs: list[str]) -> Status:
    state, run = layout.state(corpus, name, seed), f"seed{seed}.log"
    logs = [layout.logs / step / corpus / name / run for step in ("train", "translate", "combine")]
    logs += [layout.logs / "measure" / corpus / output / run for output in outputs]
    written = [log for log in logs if log.exists()]
    log, progress = (written or logs)[0], last_progress(state)
    if is_training(state):
        return Status(corpus, name, seed, "running", str(progress or "starting"), log)

    preparation = [
        layout.logs / "corpus" / f"{corpus}.log",
        *layout.logs.glob(f"text/{corpus}/*.log"),
        layout.logs / "weights" / corpus / f"{name}.log",
    ]
    for path in filter(Path.exists, (*preparation, *written)):
        if failure := _FAILURE.search(path.read_text(encoding="utf-8", errors="replace")):
            return Status(corpus, name, seed, "failed", failure[1] or "see its log", path)
    # A step's log is made anew when it starts, so a score older than one is out of date.
    scored = [layout.measurements(corpus, output, seed) for output in outputs]
    started = max((path.stat().st_mtime for path in logs[:3] if path.exists()), default=0)
    if all(path.exists() and path.stat().st_mtime >= started for path in scored):
        return Status(corpus, name, seed, "done", "", log)
    if layout.model(corpus, name, seed).exists():
        return Status(corpus, name, seed, "waiting", "trained; not yet translated and scored", log)
    detail = f"interrupted near step {progress.step}; will resume" if progress else ""
    return Status(corpus, name, seed, "waiting", detail, log)
