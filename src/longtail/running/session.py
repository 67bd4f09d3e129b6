"""What the Snakefile does around the jobs: checks before them, and news during and after."""

import atexit
import os
import sys
import sysconfig
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from longtail.errors import LongtailError
from longtail.lines import outer_file
from longtail.locks import held
from longtail.running.forecast import Forecast, forecast
from longtail.running.freshness import add_hashes
from longtail.running.keeping import keep_work
from longtail.running.started import record_start
from longtail.running.tasks import Task, study_json, tasks_of
from longtail.steps.resources import OPTIONS_VARIABLE, Resources, RunOptions
from longtail.steps.running import run_step
from longtail.study.loading import load_study
from longtail.study.plan import Plan


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show the user's faults without a traceback."""
    try:
        yield
    except LongtailError as error:
        sys.exit(f"error: {error}")


class Session:
    def __init__(self, files: Sequence[Path], overrides: Mapping[str, Any]) -> None:
        with plain_errors():
            self.plan = Plan(load_study(files, overrides))
        study = self.plan.study
        # These are no part of any job, so changing them reruns nothing.
        os.environ[OPTIONS_VARIABLE] = study.model_dump_json(include=set(RunOptions.model_fields))
        self.study_json = study_json(study)
        # Rules call `longtail`, which must be found even if this environment is not activated.
        os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        self._files, self._overrides = list(files), dict(overrides)
        self._started, self._display, self._lock = time.time(), ExitStack(), ExitStack()

    @cached_property
    def tasks(self) -> list[Task]:
        return tasks_of(self.plan)

    def require_files(self, corpus: str) -> None:
        """Snakemake's own message would not say where to get a licensed corpus."""
        for file in (f for part in self.plan.study.corpora[corpus].parts for f in part.files):
            if file.path and not outer_file(file.path).is_file():
                sys.exit(
                    f"error: {outer_file(file.path)}: no such file (corpus '{corpus}' of "
                    f"{self._files[0]}; paths start from {Path.cwd()})\n{file.note}".strip()
                )

    def lock(self) -> None:
        """Hold the study until this process ends, or refuse if a living run holds it."""
        what = f"the study '{self.plan.study.name}'"
        self._lock.enter_context(held(self.plan.layout.lock, what, wait=False))
        atexit.register(self._lock.close)

    def forecast(self, wanted: Collection[Task], forced: Collection[Task]) -> Forecast:
        return forecast((task for task in self.tasks if task in wanted), self.plan.study, forced)

    def prepare(self, tasks: Sequence[Task], expected: Forecast, forced: Collection[Task]) -> None:
        record_start(self.plan, self._files, self._overrides)
        keep_work(tasks, expected, forced)

    def reason_to_run(self, task: Task) -> str | None:
        """Decide on a task whose inputs are final. Return None if it needs no job after all."""
        outlook = forecast([task], self.plan.study).get(task)
        if not outlook:
            add_hashes(task)
            return None
        if outlook.kind == "linked":
            # As a job, this would wait for a GPU on a cluster. Any fault is left for the job.
            with suppress(LongtailError, OSError):
                run_step(task.step, task.job.json_text, task.output, Resources())
                return None
        return str(outlook)

    def start(self) -> None:
        record_start(self.plan, self._files, self._overrides)
        if sys.stderr.isatty():
            from longtail.reporting.live import show_progress

            self._display.enter_context(show_progress(self.plan))

    def succeed(self) -> None:
        self._display.close()
        if self._is_new(report := self.plan.layout.report):
            from longtail.reporting.results import Results
            from longtail.reporting.tables import headline

            results = Results(self.plan.layout.root)
            if study_json(results.plan.study) != self.study_json:
                print(f"note: these results are of an earlier {self._files[0]}", file=sys.stderr)
            for warning in results.warnings:
                print(f"warning: {warning}", file=sys.stderr)
            print(f"\n{headline(results).plain()}\n\nReport: {report}")

    def fail(self) -> None:
        """Repeat the failed steps' own messages, last of all."""
        self._display.close()
        for log in filter(self._is_new, sorted(self.plan.layout.logs.rglob("*.log"))):
            text = "\n" + log.read_text(encoding="utf-8", errors="replace")
            for marker in ("\nerror: ", "\nTraceback "):
                if marker in text:
                    print(f"\n{log}:{text[text.index(marker) :]}", end="", file=sys.stderr)
                    break

    def _is_new(self, path: Path) -> bool:
        return path.exists() and path.stat().st_mtime >= self._started


@contextmanager
def errors_logged_to(log: str) -> Iterator[None]:
    """End a script as a step ends: with a plain message in its log, which `fail` repeats."""
    try:
        yield
    except LongtailError as error:
        Path(log).write_text(f"error: {error}\n", encoding="utf-8")
        sys.exit(1)
