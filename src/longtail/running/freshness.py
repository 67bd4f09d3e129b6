"""Whether a result is fresh, and from that what the next run will do, and why.

A result is fresh if it is whole, and was made from the settings and the inputs that it has now. Dry
runs, `longtail status` and the run itself all use the one forecast.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from longtail.data.parts import Wheel
from longtail.migrations import unhashed
from longtail.running.tasks import Task
from longtail.steps.download import DownloadJob
from longtail.steps.train import TrainJob, update_counter
from longtail.store.fingerprints import Fingerprint, file_digest
from longtail.study.schema import RunOptions
from longtail.training.resuming import Start, find_start, may_be_of_use
from longtail.training.workspace import (
    Workspace,
    in_other_studies,
    seed_folders,
    workspaces_in,
)


class Fault(NamedTuple):
    """Why a result has to be made again."""

    reason: str
    alters_result: bool = False  # a damaged result, by contrast, should come back as it was


def fault_of(
    task: Task, local_copies: Path | None = None, inputs_are_final: bool = True
) -> Fault | None:
    """Return None for a fresh result. Inputs that are yet to be remade are not compared."""
    if missing := [path for path in task.result.paths if not path.exists()]:
        return Fault(f"{missing[0]} is missing")
    if isinstance(task.job, DownloadJob):
        return _replaced_copy(task, task.job, local_copies) or _fault_of_download(task, task.job)
    if not (provenance := task.result.provenance()):
        return Fault("nothing records what made it")

    recorded = provenance.fingerprint or unhashed.recorded_fingerprint(task, provenance)
    if not recorded:
        return Fault("an earlier release made it")
    try:
        current = Fingerprint(settings=task.job.settings, data=recorded.data)
        if inputs_are_final and provenance.fingerprint:
            current = task.job.fingerprint()
        elif inputs_are_final:
            current.data = unhashed.input_hashes(task)
    except OSError as error:
        return Fault(f"{error.filename}: {error.strerror}", alters_result=True)
    if not recorded.matches(current):
        return Fault(", ".join(recorded.changes(current)), alters_result=True)

    if provenance.fingerprint:
        damage = task.result.damage(provenance)
    else:
        damage = unhashed.doubt_about(task, inputs_are_final)
    return Fault(damage) if damage else None


def _replaced_copy(task: Task, job: DownloadJob, local_copies: Path | None) -> Fault | None:
    """Notice a new file in `local_copies`, where no checksum says what a download must hold."""
    if (
        not local_copies
        or _checksum(job)
        or not (copy := local_copies / task.output.name).is_file()
    ):
        return None
    if file_digest(copy) == file_digest(task.output):
        return None
    return Fault(f"the file {copy} changed", alters_result=True)


def _fault_of_download(task: Task, job: DownloadJob) -> Fault | None:
    """A file that was put in place by hand has no record, and is taken as it is."""
    if checksum := _checksum(job):
        algorithm, _, expected = checksum.partition(":")
        is_whole = file_digest(task.output, algorithm) == expected
        return None if is_whole else Fault(f"{task.output} does not have its checksum")
    provenance = task.result.provenance()
    damage = provenance and task.result.damage(provenance)
    return Fault(damage) if damage else None


def _checksum(job: DownloadJob) -> str | None:
    return f"sha256:{job.wanted.sha256}" if isinstance(job.wanted, Wheel) else job.wanted.checksum


Kind = Literal[
    "runs",  # it has a fault of its own
    "follows",  # an input will change, so it runs unless what it reads stays the same
    "checked",  # an input is only being restored, so it should not have to run
    "linked",  # a training that is stored already, and is only linked into place
]


class Outlook(NamedTuple):
    kind: Kind
    reason: str
    alters_result: bool
    start: Start | None = None  # of a training

    def __str__(self) -> str:
        return f"{self.reason}; it {self.start.message}" if self.start else self.reason


Forecast = dict[Task, Outlook]  # a fresh task has no entry


def forecast(
    tasks: Iterable[Task],
    options: RunOptions,
    forced: Collection[Task] = (),
    above: Forecast | None = None,
) -> Forecast:
    """`above` is the forecast of the tasks that these need, if those are not among them."""
    found = dict(above or {})
    for task in tasks:
        pending = {needed: found[needed] for needed in task.needs if needed in found}
        fault = fault_of(task, options.local_copies, inputs_are_final=not pending)
        if task in forced:
            fault = Fault("it was forced", bool(fault and fault.alters_result))
        if outlook := _outlook(fault, pending):
            is_training = isinstance(task.job, TrainJob)
            found[task] = _with_start(task, outlook, pending, forced) if is_training else outlook
    return found


def _outlook(fault: Fault | None, pending: Forecast) -> Outlook | None:
    altered = [task for task, outlook in pending.items() if outlook.alters_result]
    if fault:
        return Outlook("runs", fault.reason, fault.alters_result or bool(altered))
    if altered:
        return Outlook("follows", f"{altered[0].output} will be remade", alters_result=True)
    if pending:
        return Outlook("checked", f"{next(iter(pending)).output} may come out changed", False)
    return None


def _with_start(
    task: Task, outlook: Outlook, pending: Forecast, forced: Collection[Task]
) -> Outlook:
    """Add where the training will start from."""
    assert isinstance(task.job, TrainJob)
    if task in forced:
        return outlook._replace(start=Start("nothing", "starts afresh"))
    if job := _with_known_inputs(task.job, pending):
        start = find_start(
            Workspace(job.workspace, job.fingerprint(), job.store), update_counter(job)
        )
        if start.kind == "finished":
            return Outlook("linked", outlook.reason, _differs_from_output(task, start), start)
        return outlook._replace(start=start)
    if outlook.kind == "checked":
        return outlook._replace(start=Start("finished", "is kept unless that happens"))
    return outlook._replace(start=_likely_start(task, task.job, pending))


def _with_known_inputs(job: TrainJob, pending: Forecast) -> TrainJob | None:
    """Return the job if all that it reads exists now, be it a base model still in the store."""
    for outlook in pending.values():
        if not (outlook.kind == "linked" and outlook.start and outlook.start.source and job.start):
            return None
        job = job.model_copy(update={"start": outlook.start.source.finished / job.start.name})
    return job


def _differs_from_output(task: Task, start: Start) -> bool:
    assert start.source
    stored = task.result.in_folder(start.source.finished).provenance()
    linked = task.result.provenance()
    return bool(stored and linked and stored.files != linked.files)


def _likely_start(task: Task, job: TrainJob, pending: Forecast) -> Start:
    """Say what can be said before the training's data has been made."""
    provenance = task.result.provenance()
    if provenance and not any(outlook.alters_result for outlook in pending.values()):
        fingerprint = Fingerprint(settings=job.settings, data=provenance.inputs)
        with_same_data = find_start(
            Workspace(job.workspace, fingerprint, job.store), update_counter(job)
        )
        return Start(with_same_data.kind, f"{with_same_data.message}, if its data stays the same")
    stored = chain(
        workspaces_in(seed_folders(job.store) if job.store else [job.workspace]),
        in_other_studies(job.workspace, job.store),
    )
    is_sized = job.corpus.exists()  # until then, a recipe has not chosen the settings
    if any(not is_sized or may_be_of_use(s.fingerprint.settings, job.settings) for s in stored):
        return Start("nothing", "starts afresh, unless a stored training turns out to fit")
    return Start("nothing", "starts afresh")


def why(task: Task, outlook: Outlook | None) -> str:
    """Say why a task's job runs."""
    if not outlook:
        return "it is skipped, unless an input comes out changed"
    return str(outlook._replace(reason=_reason(task, outlook)))


def _reason(task: Task, outlook: Outlook) -> str:
    is_new = not task.output.exists() and task.step not in ("scores", "report")
    return "not made yet" if is_new and outlook.kind == "runs" else outlook.reason


def describe(found: Mapping[Task, Outlook], is_brief: bool = False) -> str:
    """List each training, and the other jobs by step and reason.

    In brief, the steps that have the same reason share a line.
    """
    trainings, groups = [], Counter[tuple[str, str]]()
    for task, outlook in found.items():
        if task.step == "train":
            corpus, model, seed = task.keys
            trainings.append(f"  {model} ({corpus}, seed {seed}): {why(task, outlook)}")
        elif outlook.kind == "runs":
            groups[task.step, _reason(task, outlook)] += 1
        elif outlook.kind == "follows":
            groups[task.step, "an input will be remade; skipped if it comes out the same"] += 1
    others = [f"  {step} ({count}): {reason}" for (step, reason), count in groups.items()]
    if is_brief:
        steps: dict[str, list[str]] = {}
        for (step, reason), count in groups.items():
            steps.setdefault(reason, []).append(f"{step} ({count})")
        others = [f"  {', '.join(names)}: {reason}" for reason, names in steps.items()]
    if checked := sum(o.kind == "checked" and t.step != "train" for t, o in found.items()):
        others.append(f"  {checked} more only if a restored input comes out changed")
    sections = {"Models:": trainings, "Other jobs:": others}
    return "\n".join(line for title, lines in sections.items() if lines for line in (title, *lines))
