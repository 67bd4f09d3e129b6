"""The studies that were started in a folder, so that commands find them by name."""

from collections.abc import Mapping, Sequence
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from longtail.errors import LongtailError
from longtail.stored import Stored
from longtail.study.layout import RESULTS, Layout
from longtail.study.loading import load_study
from longtail.study.plan import Plan
from longtail.study.schema import Study


class PlannedStudy(Stored):
    """The study as it was last started."""

    FORMAT: ClassVar[int] = 2

    study: Study
    files: list[Path] = Field(default_factory=list)  # format 1 has neither of these
    overrides: dict[str, Any] = Field(default_factory=dict)  # from --config


class FoundStudy(NamedTuple):
    folder: Path  # where the study is run; the plans' paths start from here
    current: Plan  # what the same command would run now
    last_started: Plan | None


def plan_file(layout: Layout) -> Path:
    return layout.store / "plan.json"


def record_start(plan: Plan, files: Sequence[Path], overrides: Mapping[str, Any]) -> None:
    here = Path.cwd()  # relative paths still hold when the folder is moved
    movable = [file.relative_to(here) if file.is_relative_to(here) else file for file in files]
    started = PlannedStudy(study=plan.study, files=movable, overrides=dict(overrides))
    started.save(plan_file(plan.layout))


def find_studies(wanted: Path | None) -> list[FoundStudy]:
    """Find a study by its file, its name or its results folder, or find all that were started."""
    if wanted and wanted.is_file():
        plan, last_started = Plan(load_study([wanted])), None
        with suppress(LongtailError):
            last_started = Plan(PlannedStudy.load(plan_file(plan.layout)).study)
        return [FoundStudy(Path(), plan, last_started)]
    return [_read_again(root) for root in _started_roots(wanted)]


def find_plans(wanted: Path | None) -> list[Plan]:
    """Return the plan in a study's file, or the plans that were last started."""
    if wanted and wanted.is_file():
        return [Plan(load_study([wanted]))]
    return [
        Plan(PlannedStudy.load(plan_file(Layout(root))).study, root)
        for root in _started_roots(wanted)
    ]


def _started_roots(wanted: Path | None) -> list[Path]:
    roots = [wanted, RESULTS / wanted] if wanted else sorted(RESULTS.glob("*"))
    return [root for root in roots if plan_file(Layout(root)).exists()]


def _read_again(root: Path) -> FoundStudy:
    started, folder = PlannedStudy.load(plan_file(Layout(root))), Path()
    if (whole := root.absolute()).parent.name == RESULTS.name and root.parent != RESULTS:
        folder, root = whole.parent.parent, RESULTS / whole.name
    current = started.study
    with chdir(folder):
        if started.files and all(file.is_file() for file in started.files):
            edited = load_study(started.files, started.overrides)
            current = edited if edited.name == current.name else current
        last_started = None
        with suppress(LongtailError):  # a file that it named may be gone
            last_started = Plan(started.study, root)
        return FoundStudy(folder, Plan(current, root), last_started)
