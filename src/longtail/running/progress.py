"""How far a study has come.

A `Board` follows the run that is under way, and estimates the time that is left. `statuses` reads
the study's files, and so works from any machine.
"""

import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from longtail.running.freshness import Forecast, forecast
from longtail.running.logs import Failure, read_log
from longtail.running.tasks import Task, tasks_of, with_all_needs
from longtail.steps.train import TrainJob
from longtail.study.layout import Layout
from longtail.study.plan import Plan
from longtail.training.monitor import last_progress
from longtail.training.records import Progress, TrainingRecord
from longtail.training.settings import Training
from longtail.training.workspace import is_training

# A job is "spared" if it is not expected to run, or has turned out not to be needed.
State = Literal["waiting", "running", "done", "failed", "spared"]
_STAGES = ("Preparing", "Training", "Translating", "Combining", "Scoring", "Reporting")
_HAVE_A_SEED = ("train", "translate", "outside", "combine", "measure")
_FAILURE = re.compile(r"^(?:error: (?!stopped by a signal)(.*)|(Traceback) )", re.M)


@dataclass(eq=False)
class Entry:
    """One job on the board."""

    task: Task | None  # a user's own rule has none
    state: State = "waiting"
    title: str = ""
    started_at: float = 0.0  # by time.monotonic
    failure: Failure | None = None
    updates_made: int = 0  # by a training, in an earlier run or attempt
    record: TrainingRecord | None = None  # of a training that is done

    @property
    def training(self) -> TrainJob | None:
        return self.task.job if self.task and isinstance(self.task.job, TrainJob) else None

    def progress(self) -> Progress | None:
        """Return what this job last reported, if it is a training that is running now."""
        if self.state == "running" and self.training and is_training(self.training.workspace):
            return last_progress(self.training.workspace)
        return None


class Stage(NamedTuple):
    name: str
    done: int
    failed: int
    total: int


class Board:
    """The view keeps this current, and shows it."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []  # each after those that it needs
        self.is_on_cluster = False
        self.most_trainings_at_once = 1

    def with_state(self, *states: State) -> list[Entry]:
        return [entry for entry in self.entries if entry.state in states]

    def stages(self) -> Iterator[Stage]:
        """Yield the counts of each stage that has jobs in this run."""
        entries = self.with_state("waiting", "running", "done", "failed")
        for name in _STAGES:
            states = [e.state for e in entries if e.task and name == e.task.job.STAGE]
            if states:
                yield Stage(name, states.count("done"), states.count("failed"), len(states))


class Estimate(NamedTuple):
    bound: Literal["about", "at least", "at most"]
    seconds: float

    def __str__(self) -> str:
        minutes = max(1, round(self.seconds / 60))
        time = f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min"
        return f"{self.bound} {time}"


class _Speed(NamedTuple):
    seconds_per_update: float
    updates_per_epoch: int | None


def training_time_left(board: Board) -> Estimate | None:
    """Play out the remaining trainings. Return None while that would be a guess.

    A training that has measured nothing yet takes the speed of one with the same data, model and
    batches. Where there is none, or a cluster's queue has a say, the result is a lower bound.
    """
    running = [entry for entry in board.with_state("running") if entry.training]
    waiting = [entry for entry in board.with_state("waiting") if entry.training]
    has_failed = bool(board.with_state("failed"))  # then those that wait may never start
    pending = running if has_failed else running + waiting
    progress = {entry: entry.progress() for entry in pending}
    speeds: dict[Hashable, _Speed] = {}
    for entry in board.with_state("done", "running"):
        if entry.training and (speed := _speed(entry, progress.get(entry))):
            speeds[shape_of(entry.training)] = speed
    seconds = {entry: _seconds_left(entry, progress[entry], speeds) for entry in pending}
    if not any(seconds.values()):
        return None

    may_queue = board.is_on_cluster and not all(progress.values())
    may_be_later = may_queue or None in seconds.values() or (has_failed and bool(waiting))
    may_be_sooner = any(
        may_end_sooner(entry.training.training) for entry in pending if entry.training
    )
    at_once = len(pending) if board.is_on_cluster else board.most_trainings_at_once
    jobs = {entry.task: (left or 0.0, 1) for entry, left in seconds.items() if entry.task}
    end = seconds_until_all_end(jobs, at_once)
    if may_be_later:
        return None if may_be_sooner else Estimate("at least", end)
    return Estimate("at most" if may_be_sooner else "about", end)


def may_end_sooner(training: Training) -> bool:
    """Tell whether a training's expected updates are an upper bound, and not an estimate."""
    return bool(training.patience) and not training.ends_with_decay


def shape_of(job: TrainJob) -> Hashable:
    """Return what decides how long one update takes."""
    batches = job.training.batch_tokens, job.training.batch_sentences, job.training.accumulate
    data = job.source, *job.targets.values(), job.selection
    return job.architecture.model_dump_json(), data, batches, job.training.precision


def _speed(entry: Entry, progress: Progress | None) -> _Speed | None:
    if (record := entry.record) and record.step:
        return _Speed(record.seconds / record.step, record.updates_per_epoch or None)
    if not (entry.training and progress and (per_update := progress.seconds_per_update)):
        return None
    training = entry.training.training
    epochs = None if training.ends_with_decay and training.patience else training.epochs
    return _Speed(per_update, progress.total_steps // epochs if epochs else None)


def _seconds_left(
    entry: Entry, progress: Progress | None, speeds: dict[Hashable, _Speed]
) -> float | None:
    assert entry.training
    if progress and progress.step == progress.total_steps:
        return 0.0
    if not (speed := _speed(entry, progress) or speeds.get(shape_of(entry.training))):
        return None
    if progress:
        return speed.seconds_per_update * (progress.total_steps - progress.step)
    training = entry.training.training
    ends_by_dev = training.ends_with_decay and training.patience
    needs_epoch = not training.steps or (ends_by_dev and not training.validate_every)
    if needs_epoch and not speed.updates_per_epoch:
        return None
    updates = TrainingRecord(parameters=0).expected_updates(training, speed.updates_per_epoch or 0)
    return speed.seconds_per_update * max(0, updates - entry.updates_made)


def seconds_until_all_end(jobs: Mapping[Task, tuple[float, int]], places: int) -> float:
    """Play out some jobs, each with its seconds and the number of places that it takes.

    In their order, each gets the places that are free first, once all that it needs has ended.
    """
    free_at = [0.0] * places
    ends: dict[Task, float] = {}
    for task in with_all_needs(jobs):
        ends[task] = max((ends[needed] for needed in task.needs), default=0.0)
        if task in jobs:
            seconds, taken = jobs[task]
            free_at.sort()
            ends[task] = max(ends[task], *free_at[:taken]) + seconds
            free_at[:taken] = [ends[task]] * taken
    return max(ends.values(), default=0.0)


class Status(NamedTuple):
    corpus: str
    name: str
    seed: int
    state: Literal["waiting", "running", "done", "failed"]
    detail: str
    log: Path


def statuses(plan: Plan, expected: Forecast | None = None) -> Iterator[Status]:
    """Yield the status of all that translates. Each is done when its scores are fresh."""
    all_tasks = tasks_of(plan)
    logs_by_keys = {(task.step, *task.keys): task.log for task in all_tasks}
    if expected is None:
        expected = forecast(all_tasks, plan.study)
    pending = {(task.step, *task.keys): task for task in expected}
    for corpus, experiment in plan.experiments.items():
        for name, seeds in experiment.producers.items():
            outputs = [n for n, output in experiment.outputs.items() if output.producer == name]
            # The model of a grid over searches has no row of its own, so it shows in theirs.
            search = experiment.search_of(outputs[0])
            model = search.members[0].model if search and len(search.members) == 1 else None
            trains = model == name or (model and model not in experiment.producers)
            for seed in seeds:
                needed = [("train", corpus, str(model), str(seed))] if trains else []
                needed.append((experiment.step_of(name), corpus, name, str(seed)))
                needed += [("measure", corpus, output, str(seed)) for output in outputs]
                logs = [logs_by_keys[keys] for keys in needed]
                written = [log for log in logs if log.exists()]
                done = Status(corpus, name, seed, "done", "", (written or logs)[0])
                tasks = [pending[keys] for keys in needed if keys in pending]
                yield _unless_pending(done, plan.layout, tasks, expected)


def _unless_pending(done: Status, layout: Layout, tasks: list[Task], expected: Forecast) -> Status:
    trainings = [task.job.workspace for task in tasks if isinstance(task.job, TrainJob)]
    state = trainings[0] if trainings else layout.state(done.corpus, done.name, done.seed)
    if is_training(state):
        return done._replace(state="running", detail=str(last_progress(state) or "starting"))
    if not tasks:
        return done

    needs = [task for task in with_all_needs(tasks[:1]) if task in expected]
    preparation = [task for task in needs if task.step not in _HAVE_A_SEED]
    for log in (task.log for task in (*preparation, *tasks)):
        if failure := _FAILURE.search(read_log(log)):
            return done._replace(state="failed", detail=failure[1] or "see its log", log=log)

    first, outlook = tasks[0], expected[tasks[0]]
    if not first.output.exists():
        outlook = outlook._replace(reason="not made yet")
    return done._replace(state="waiting", detail=f"{first.step}: {outlook}")
