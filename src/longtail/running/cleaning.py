"""The work that edits have displaced, which is kept until `longtail clean` removes it."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from longtail.locks import held
from longtail.running import unhashed
from longtail.running.forecast import forecast
from longtail.running.tasks import Task, tasks_of
from longtail.study.jobs import TrainJob
from longtail.study.layout import Layout
from longtail.study.plan import Plan
from longtail.training.saved import finished_record
from longtail.training.starting import may_be_of_use
from longtail.training.workspace import SET_ASIDE, Workspace, seed_folders, workspaces_in


class Leftover(NamedTuple):
    what: str
    place: Path
    paths: list[Path]  # all of `place`, or some of what it holds


def clean(plans: Sequence[Plan], states: bool, dry_run: bool) -> list[tuple[Leftover, int]]:
    """Remove what none of the plans of one study wants. Return each part with the bytes it frees.

    With `states`, also remove what lets a finished training go on under a larger budget.
    """
    layout = plans[0].layout
    with ExitStack() as locks:
        if not dry_run:
            locks.enter_context(held(layout.lock, f"the study '{plans[0].study.name}'", wait=False))
        stored = list(workspaces_in(seed_folders(layout.store)))
        leftovers = list(_leftovers(plans, stored, states))
        sizes = _bytes_freed(leftovers)
        if not dry_run:
            # A training that outlived its run may still be using its folder.
            for key in {workspace.identity.fingerprint.key for workspace in stored}:
                locks.enter_context(held(layout.lock.with_name(key), "a training", wait=False))
            for path in (path for leftover in leftovers for path in leftover.paths):
                _remove(path)
    return list(zip(leftovers, sizes, strict=True))


def _leftovers(plans: Sequence[Plan], stored: list[Workspace], states: bool) -> Iterator[Leftover]:
    layout, wanted, outputs = plans[0].layout, set[Path](), set[Path]()
    for plan in plans:
        # Choosing some corpora with `only` displaces none of the others.
        tasks = tasks_of(Plan(plan.study.model_copy(update={"only": None}), layout.root))
        wanted |= _wanted_workspaces(tasks, plan, stored)
        outputs |= {task.output for task in tasks}

    for workspace in stored:
        folder = workspace.folder
        saved = [*folder.glob("state.*"), *folder.glob("step*")]
        if folder not in wanted:
            yield Leftover("displaced training", folder, [folder])
        elif states and saved and finished_record(workspace.finished):
            yield Leftover("saved state", folder, saved)
    for parent in seed_folders(layout.store):
        for folder in sorted(parent.glob(f"{SET_ASIDE}*")):
            yield Leftover("forced or damaged training", folder, [folder])
    for output in _outputs_on_disk(layout):
        if output not in outputs:
            yield Leftover("no longer in the study", output, [output])


def _wanted_workspaces(tasks: list[Task], plan: Plan, stored: list[Workspace]) -> set[Path]:
    expected, wanted = forecast(tasks, plan.study), set()
    for task in tasks:
        if not isinstance(task.job, TrainJob):
            continue
        provenance = task.result.provenance()
        linked = provenance and (
            provenance.fingerprint or unhashed.recorded_fingerprint(task, provenance)
        )
        wanted |= {own.folder for own in stored if own.identity.fingerprint == linked}
        if task not in expected:
            continue
        start = expected[task].start
        if start and start.source:
            wanted.add(start.source.folder)
        elif any(needed in expected for needed in task.needs):
            # Its data is not known yet, so any training with such settings may turn out to be it.
            settings = task.job.settings
            wanted |= {s.folder for s in stored if may_be_of_use(s.identity.settings, settings)}
    return wanted


def _outputs_on_disk(layout: Layout) -> Iterator[Path]:
    for place in (layout.model, layout.translations, layout.measurements):
        pattern = place("*", "*", "*").relative_to(layout.root)
        yield from sorted(layout.root.glob(str(pattern)))


def _bytes_freed(leftovers: Sequence[Leftover]) -> list[int]:
    """A file with several hard links frees its room only with the last of them."""
    links_removed, sizes = Counter[int](), []
    for leftover in leftovers:
        size = 0
        for stat in (stat for path in leftover.paths for stat in _file_stats(path)):
            links_removed[stat.st_ino] += 1
            if links_removed[stat.st_ino] == stat.st_nlink:
                size += stat.st_size
        sizes.append(size)
    return sizes


def _file_stats(path: Path) -> Iterator[os.stat_result]:
    return (file.stat() for file in (path, *path.rglob("*")) if file.is_file())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
