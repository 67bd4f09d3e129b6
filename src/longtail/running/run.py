"""One call of Snakemake on a study: what is stale, and what is done before and after the jobs.

Snakemake calls input functions before it looks at any date, in a module as in a main Snakefile. So
the first call begins the run: it locks the study, finds what is stale and dates the stamps.
"""

import atexit
import os
import shutil
import signal
import sys
import sysconfig
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import psutil

from longtail.errors import LongtailError
from longtail.methods.user_code import errors_at_users_line
from longtail.migrations import unhashed
from longtail.running.edits import adopt_model_folders
from longtail.running.freshness import Forecast, forecast
from longtail.running.history import copy_study_files, record_start
from longtail.running.invocation import Invocation
from longtail.running.logs import keep_log, read_log, warnings_in
from longtail.running.model_folders import complete_model_folders, has_incomplete_model_folders
from longtail.running.preemption import keep_requeueing
from longtail.running.preflight import failing_downloads, missing_files, refuse
from longtail.running.stamps import RUN_VARIABLE, Stamps
from longtail.running.tasks import (
    Task,
    exhibit_task,
    follow_choices,
    preparation,
    tasks_of,
    with_all_needs,
    writer_of,
    writers_of,
)
from longtail.running.work import is_in_fresh_report
from longtail.store.fingerprints import text_digest
from longtail.store.locks import held
from longtail.store.records import write_if_different
from longtail.study.loading import load_study
from longtail.study.plan import Plan

# What is left to do when the process ends. Snakemake calls no hook of a module, nor any hook of a
# run that has nothing to do.
ENDING = ExitStack()
atexit.register(ENDING.close)

_RUN_ID = uuid.uuid4().hex  # one for all the studies that a Snakefile has as modules


class Run:
    """One call of Snakemake on one study."""

    under_way: ClassVar["Run | None"] = None  # for the view

    def __init__(self, invocation: Invocation, config: Mapping[str, Any]) -> None:
        self.invocation = invocation
        self._files, self._overrides = invocation.study_sources(config)
        with plain_errors():
            self.plan = Plan(load_study(self._files, self._overrides))
        self._contents = {file: file.read_bytes() for file in self._files}
        self.idle: set[Task] = set()  # whose jobs have turned out to have nothing to compute
        self.wanted: dict[Task, None] = {}  # by the targets
        self.is_interrupted = False
        self.full_logs: list[str] = []  # Snakemake's own
        self._has_failed = False
        self._started, self._folder = time.time(), Path.cwd()

        # Rules call `longtail`, which must be found even if this environment is not activated.
        os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        # From these, envs/longtail.post-deploy.sh gives a conda environment this same longtail.
        os.environ.update(
            LONGTAIL_PYTHON=sys.executable, LONGTAIL_ENVS=str(invocation.home / "envs")
        )
        os.environ["LONGTAIL_PACKAGE"] = str(Path(__file__).parents[1])
        if invocation.is_main_process:
            os.environ[RUN_VARIABLE] = _RUN_ID
        self.stamps = Stamps(self.plan)

    @cached_property
    def tasks(self) -> list[Task]:
        return tasks_of(self.plan)

    @cached_property
    def stale(self) -> Forecast:
        """The tasks that the run has to do, or to check. Finding them begins the run."""
        if self.invocation.really_runs:
            what = f"the study '{self.plan.study.name}'"
            ENDING.enter_context(held(self.plan.layout.lock, what, wait=False))
        stale = forecast(self.tasks, self.plan.study, set(filter(self._is_forced, self.tasks)))
        given = {path for task in self.tasks for path in task.users_files}
        self.stamps.set_clock(path for path in given if self.is_made(path) and path.exists())
        for task in self.tasks:
            self._date(task, is_fresh=task not in stale)
        scores = self.task("scores")
        if scores not in stale and has_incomplete_model_folders(self.plan):
            self._date(scores, is_fresh=False)
        if self.invocation.really_runs:
            self._begin(stale)
        return stale

    def task(self, step: str, *keys: str) -> Task:
        if step == "exhibit" and (step, *keys) not in self.by_keys:
            self._add_exhibit(*keys)
        if (step, *keys) not in self.by_keys:
            raise LongtailError(f"this study has no {step} job for {', '.join(keys)}")
        return self.by_keys[step, *keys]

    def want(self, task: Task) -> None:
        """Snakemake has come to this task, so check that all that it needs can be had."""
        stale = self.stale
        if task not in self.wanted:
            new = [needed for needed in with_all_needs([task]) if needed not in self.wanted]
            self.wanted |= dict.fromkeys(new)
            self._check([needed for needed in new if needed in stale])

    def has_work(self, task: Task) -> bool:
        """Tell whether a job whose inputs are final will compute, and not just check or link."""
        self.idle.discard(task)
        with suppress(OSError, LongtailError):  # any fault is left for the job to report
            if task.job.choices:
                self.plan = follow_choices(self.plan, self.tasks)
            outlook = forecast([task], self.plan.study).get(task)
            if not self._is_forced(task) and (not outlook or outlook.kind == "linked"):
                self.idle.add(task)
        return task not in self.idle

    def stamp_of(self, task: Task) -> str:
        if task in self.prerequisites:
            return str(self.stamps.of_prerequisite(task.log))
        return self._stamps_by_output.get(task.output) or str(self.stamps.of(task.output))

    def rule_of(self, task: Task) -> str:
        """Return the name of a task's rule, as Snakemake knows it."""
        step = task.step
        if step == "exhibit":
            step = "table" if task.output.parent == self.plan.layout.tables else "figure"
        return self.invocation.name_of(step)

    def is_made(self, path: Path) -> bool:
        """Tell whether a rule of the user's own makes one of the files that the study names."""
        is_result = path.is_relative_to(self.plan.layout.root)
        return not is_result and self.invocation.has_rule_for(path)

    @cached_property
    def prerequisites(self) -> set[Task]:
        """The jobs of a rule in `--until` that another such job waits for.

        Snakemake starts nothing below a job of that rule, so another rule has to run these.
        """
        until = self.invocation.until
        last = [task for task in self.tasks if until and self.rule_of(task) in until]
        above = with_all_needs(needed for task in last for needed in task.needs)
        if any(task.step == "train" for task in (*above, *last)):
            above += preparation(self.tasks)
        return set(above).intersection(last)

    @cached_property
    def by_stamp(self) -> dict[str, Task]:
        return {self.stamp_of(task): task for task in self.tasks}

    @cached_property
    def by_keys(self) -> dict[tuple[str, ...], Task]:
        return {(task.step, *task.keys): task for task in self.tasks}

    @cached_property
    def writers(self) -> dict[Path, Task]:
        return writers_of(self.tasks)

    @cached_property
    def study_file(self) -> Path:
        """The study as this run has read it, for its jobs."""
        text = self.plan.study.model_dump_json()
        path = self.stamps.folder / "studies" / f"{text_digest(text)[:16]}.json"
        write_if_different(path, text.encode())
        return path

    def news_of_preparation(self) -> Iterator[str]:
        """Yield what preparation warned of, in any run, and what it decided."""
        yield from warnings_in(task.log for task in preparation(self.wanted))
        for choice in Plan(self.plan.study).chosen_by_recipe():
            yield f"recipe auto chose: {choice}"

    def complete_model_folders(self, has_failed: bool = False) -> None:
        self._has_failed = has_failed
        if Run.under_way is self:
            self.plan = follow_choices(self.plan, self.tasks)
            complete_model_folders(self.plan, self.tasks)

    def print_findings(self, log: Path) -> None:
        """Show what the job that wrote the report has logged, if that was in this run."""
        lines = read_log(self._folder / log).splitlines()
        if self._is_new(self._folder / log) and lines and lines[-1].startswith("Report: "):
            for line in lines:
                is_remark = line.startswith(("warning: ", "note: "))
                print(line, file=sys.stderr if is_remark else sys.stdout, flush=True)

    def _begin(self, stale: Forecast) -> None:
        record_start(self.plan, self._files, self._overrides)
        adopt_model_folders(self.plan.layout)
        for task in self.tasks:
            if task in stale:
                keep_log(task.log)
            else:
                unhashed.add_hashes(task)
        # Each job on a cluster reads these files as it starts, and must not see later edits.
        self.invocation.give_jobs(copy_study_files(self._contents, self.plan.layout))
        self.invocation.lift_default_rate_limit()
        if self.invocation.is_on_cluster:
            keep_requeueing()
        signal.signal(signal.SIGINT, self._interrupt)
        Run.under_way = self
        ENDING.callback(self._end)

    def _interrupt(self, number: int, frame: object) -> None:
        """Pass SIGINT on to the jobs. Ctrl-C reaches them by itself, but `kill` does not."""
        self.is_interrupted = True
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                commands = child.children() if child.name() == "bash" else []
                for process in (child, *commands):
                    process.send_signal(number)
        raise KeyboardInterrupt

    def _end(self) -> None:
        Run.under_way = None
        with chdir(self._folder):
            report = self.task("report").log
            logs = [
                task.log for task in self.wanted if task.log != report and self._is_new(task.log)
            ]
            if any(task.step == "train" and task.log in logs for task in self.wanted):
                logs = [*(task.log for task in preparation(self.wanted)), *logs]
            for warning in () if self._has_failed else warnings_in(logs):
                print(warning, file=sys.stderr)
            self.print_findings(report)
            shutil.rmtree(self.stamps.of_this_run, ignore_errors=True)

    def _add_exhibit(self, name: str) -> None:
        task, stale = exhibit_task(self.plan, self.tasks, name), self.stale
        forced = [task] if self._is_forced(task) else []
        if forced or not is_in_fresh_report(task, stale):
            stale |= forecast([task], self.plan.study, forced, above=stale)
        self._date(task, is_fresh=task not in stale)
        self.by_keys["exhibit", name] = self.by_stamp[self.stamp_of(task)] = task

    def _check(self, stale: Sequence[Task]) -> None:
        downloads = failing_downloads(stale, self.plan.study) if self.invocation.really_runs else []
        refuse([*missing_files(stale, self.is_made), *downloads])
        if any(task.step == "train" for task in stale):
            for warning in self._warnings:
                print(f"warning: {warning}", file=sys.stderr)

    @cached_property
    def _warnings(self) -> Iterator[str]:
        return self.plan.warnings()  # one iterator, so that each is given once

    def _is_forced(self, task: Task) -> bool:
        named = self.invocation.forced
        if self.invocation.forces_all or not named:
            return self.invocation.forces_all
        paths = (Path(os.path.relpath(name)) for name in named)
        return self.rule_of(task) in named or any(writer_of(p, writers_of([task])) for p in paths)

    def _date(self, task: Task, is_fresh: bool) -> None:
        self.stamps.date(Path(self.stamp_of(task)), is_fresh, task.output.exists())
        if self.invocation.really_runs and self._is_forced(task):
            self.stamps.forcing(task.output).parent.mkdir(parents=True, exist_ok=True)
            self.stamps.forcing(task.output).touch()

    def _is_new(self, log: Path) -> bool:
        return log.exists() and log.stat().st_mtime >= self._started

    @cached_property
    def _stamps_by_output(self) -> dict[Path, str]:
        return {task.output: str(self.stamps.of(task.output)) for task in self.tasks}


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show the user's faults without a traceback."""
    try:
        with errors_at_users_line():
            yield
    except LongtailError as error:
        sys.exit(f"error: {error}")
