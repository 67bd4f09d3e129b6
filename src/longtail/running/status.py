"""How far a study has come, read from its files, so from any machine."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from longtail.running.forecast import Forecast, forecast
from longtail.running.tasks import Task, tasks_of
from longtail.study.layout import Layout
from longtail.study.plan import Plan
from longtail.training.monitor import is_training, last_progress

_PREPARING = ("download", "corpus", "text", "subwords", "weights", "language_model")
_FAILURE = re.compile(r"^(?:error: (?!stopped by a signal)(.*)|(Traceback) )", re.M)


class Status(NamedTuple):
    corpus: str
    name: str
    seed: int
    state: Literal["waiting", "running", "done", "failed"]
    detail: str
    log: Path


def statuses(plan: Plan, expected: Forecast | None = None) -> Iterator[Status]:
    """Yield the status of each model and combination. It is done when its scores are fresh."""
    if expected is None:
        expected = forecast(tasks_of(plan), plan.study)
    pending = {(task.step, *task.keys): task for task in expected}
    for corpus, experiment in plan.experiments.items():
        for name in (*experiment.models, *experiment.combinations):
            outputs = {n: o for n, o in experiment.outputs.items() if o.producer == name}
            for seed in next(iter(outputs.values())).seeds:
                steps = ("train", "translate") if name in experiment.models else ("combine",)
                own = [(step, corpus, name, str(seed)) for step in steps]
                own += [("measure", corpus, output, str(seed)) for output in outputs]
                logs = [_log(plan.layout, *keys) for keys in own]
                written = [log for log in logs if log.exists()]
                done = Status(corpus, name, seed, "done", "", (written or logs)[0])
                tasks = [pending[keys] for keys in own if keys in pending]
                yield _unless_pending(done, plan.layout, tasks, expected)


def _unless_pending(done: Status, layout: Layout, tasks: list[Task], expected: Forecast) -> Status:
    state = layout.state(done.corpus, done.name, done.seed)
    if is_training(state):
        return done._replace(state="running", detail=str(last_progress(state) or "starting"))
    if not tasks:
        return done

    preparation = [task for task in _with_all_needs(tasks[0], expected) if task.step in _PREPARING]
    for log in (_log(layout, task.step, *task.keys) for task in (*preparation, *tasks)):
        text = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
        if failure := _FAILURE.search(text):
            return done._replace(state="failed", detail=failure[1] or "see its log", log=log)

    first, outlook = tasks[0], expected[tasks[0]]
    if not first.output.exists():
        outlook = outlook._replace(reason="not made yet")
    return done._replace(state="waiting", detail=f"{first.step}: {outlook}")


def _with_all_needs(task: Task, expected: Forecast) -> list[Task]:
    """Return the pending tasks that `task` waits for, the earliest first."""
    wanted = {task}
    for other in reversed(expected):
        if other in wanted:
            wanted.update(other.needs)
    return [other for other in expected if other in wanted]


def _log(layout: Layout, step: str, *keys: str) -> Path:
    *folders, last = keys
    name = last if step in _PREPARING else f"seed{last}"
    return layout.logs.joinpath(step, *folders, f"{name}.log")
