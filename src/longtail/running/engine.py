"""Snakemake's graph of jobs, with fingerprints in place of its own reasons to run a job.

Snakemake decides by modification times and by its notes in `.snakemake/`, and runs all that lies
below a job that runs. It has no plugin interface for that decision, so this is a subclass of its
graph. That is why pyproject.toml holds Snakemake to one minor version.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import snakemake.workflow
from snakemake.dag import DAG
from snakemake.jobs import Reason

from longtail.running.board import Entry
from longtail.running.forecast import Forecast, describe
from longtail.running.session import Session, plain_errors
from longtail.running.tasks import Task

SnakemakeJob = Any


def decide_by_fingerprints(workflow: Any, session: Session) -> None:
    """Make `workflow` build a FingerprintGraph. A job on a cluster node is told what to run."""

    def graph(owner: Any, *arguments: Any, **options: Any) -> Any:
        if owner is workflow and owner.is_main_process:
            return FingerprintGraph(session, owner, *arguments, **options)
        return DAG(owner, *arguments, **options)

    snakemake.workflow.DAG = graph


class _Reason(Reason):  # type: ignore[misc]
    def __init__(self, text: str) -> None:
        super().__init__()
        self.text, self.derived = text, False

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return not self.finished

    def get_names(self) -> Iterator[str]:
        return iter(())


class FingerprintGraph(DAG):  # type: ignore[misc]
    def __init__(self, session: Session, *arguments: Any, **options: Any) -> None:
        # A result that was cut short has no fingerprint, so it is rebuilt like any other.
        super().__init__(*arguments, **options | {"ignore_incomplete": True})
        self._session = session
        self._tasks: dict[SnakemakeJob, Task] = {}
        self._forecast: Forecast = {}
        self._unlikely: set[SnakemakeJob] = set()  # scheduled, but not expected to run
        self._undecided: set[SnakemakeJob] = set()
        self._has_warned = False

    @property
    def _really_runs(self) -> bool:
        """False for a dry run, and for commands such as --dag and --report."""
        workflow = self.workflow
        return workflow._executor_plugin is not None and not (workflow.dryrun or workflow.touch)

    async def init(self, progress: bool = False) -> None:
        # Snakemake's lock outlives a killed run, and any run in the folder can remove it.
        self.workflow.persistence.lock = self.workflow.persistence.noop
        with plain_errors():
            if self._really_runs:
                self._session.lock()
            await super().init(progress)

    async def update_needrun(self, create_inventory: bool = False) -> None:
        jobs = [job for level in self.toposorted() for job in level]
        by_output = {task.output: task for task in self._session.tasks}
        self._tasks = {
            job: by_output[path]
            for job in jobs
            for path in map(Path, job.output)
            if path in by_output
        }
        forced = {task for job, task in self._tasks.items() if self._is_forced(job)}
        self._forecast = self._session.forecast(set(self._tasks.values()), forced)

        self._needrun.clear()
        self._ready_jobs.clear()
        self._unlikely.clear()
        for job in jobs:
            if reason := self._reason_to_schedule(job):
                self._reason[job] = _Reason(reason)
                self._needrun.add(job)
        if not self._really_runs:
            self._needrun -= self._unlikely
        self._n_until_ready.clear()
        for job in self._needrun:
            self._n_until_ready[job] = len(self._needrun.intersection(self._dependencies[job]))
        self._len = len(self._needrun)
        if any(task.step == "train" for task in self._forecast):
            self._session.warn()

    def _reason_to_schedule(self, job: SnakemakeJob) -> str | None:
        if self.rules_allowed_for_needrun and job.rule.name not in self.rules_allowed_for_needrun:
            return None
        if job in self._tasks:
            outlook = self._forecast.get(self._tasks[job])
            if outlook and outlook.kind in ("checked", "linked"):
                self._unlikely.add(job)
            return str(outlook) if outlook else None

        # The rest are `all`, `tables` and `prepared`, which have no result of their own.
        if self._is_forced(job) or (not job.output and not job.rule.norun):
            return "it was asked for"
        waits = not self._needrun.isdisjoint(self._dependencies[job])
        if not job.output:
            return "it waits for the jobs above" if waits else None
        trainings = [self._forecast.get(self._tasks[other]) for other in self.depending[job]]
        is_wanted = any(trainings) or job in self.targetjobs
        if not is_wanted or (not waits and Path(job.output[0]).exists()):
            return None
        if trainings and not any(own and own.kind in ("runs", "follows") for own in trainings):
            self._unlikely.add(job)
        return "all preparation ends before any training starts"

    def _is_forced(self, job: SnakemakeJob) -> bool:
        by_rule = job.rule in self.forcerules and job not in self.omitforce
        return by_rule or not self.forcefiles.isdisjoint(job.output)

    async def postprocess(self, *arguments: Any, **options: Any) -> None:
        await super().postprocess(*arguments, **options)
        if options.get("check_initial") and self._really_runs:
            scheduled = {job: task for job, task in self._tasks.items() if job in self._needrun}
            forced = {task for job, task in scheduled.items() if self._is_forced(job)}
            with plain_errors():
                self._session.prepare(list(self._tasks.values()), self._forecast, forced)
            self._undecided = set(scheduled)
            self._fill_board()

    def _fill_board(self) -> None:
        board = self._session.view.board
        board.is_on_cluster = not self.workflow.local_exec
        board.forecast = describe(self._outlooks(), is_brief=True)
        for job in (job for level in self.toposorted(self._needrun) for job in level):
            if job.rule.norun:  # `all` and `prepared` do no work
                continue
            task = self._tasks.get(job)
            entry = Entry(job.rule.name, task, "spared" if job in self._unlikely else "waiting")
            if task and (start := self._forecast[task].start) and start.record:
                entry.updates_made = start.record.step
            board.entries[self.jobid(job)] = entry

    @property
    def ready_jobs(self) -> set[SnakemakeJob]:
        """A job's inputs are final only once it is ready, so that is when it is decided."""
        while ready := self._ready_jobs & self._undecided:
            self._undecided -= ready
            for job in ready:
                if self._tasks[job].step == "train":
                    self._warn_of_preparation()
                self._session.follow_choices(self._tasks[job])
                if self._is_forced(job):
                    continue
                if reason := self._session.reason_to_run(self._tasks[job]):
                    self._reason[job] = _Reason(reason)
                else:
                    self._skip(job)
        return self._ready_jobs  # type: ignore[no-any-return]

    def _warn_of_preparation(self) -> None:
        """Once a training is ready, all preparation has ended and its logs are whole."""
        if not self._has_warned:
            self._has_warned = True
            outputs = set(self._session.preparation)
            jobs = [job for job, task in self._tasks.items() if task.output in outputs]
            self._session.warn_of_preparation(sorted(Path(log) for job in jobs for log in job.log))

    def _skip(self, job: SnakemakeJob) -> None:
        self._ready_jobs.remove(job)
        self._needrun.remove(job)
        self._len -= 1
        self._session.view.board.entries[self.jobid(job)].state = "spared"
        waiting = self._needrun.intersection(self.depending[job])
        for other in waiting:
            self._n_until_ready[other] -= 1
        self.update_ready(waiting)

    async def check_output_mtime(self, job: SnakemakeJob, expanded_output: list[Any]) -> None:
        """Do nothing: an input that is dated in the future is no fault here."""

    def stats(self) -> tuple[str, dict[str, int]]:
        """Count the jobs that are expected to run, and say why they are."""
        scheduled: set[SnakemakeJob] = self._needrun
        self._needrun: set[SnakemakeJob] = scheduled - self._unlikely
        table, counts = super().stats()
        self._needrun = scheduled
        return f"{table}\n{describe(self._outlooks())}\n", counts

    def _outlooks(self) -> Forecast:
        """Return the forecast without the jobs that --until or --omit-from have removed."""
        in_graph = {task for job, task in self._tasks.items() if job in self._dependencies}
        return {task: own for task, own in self._forecast.items() if task in in_graph}
