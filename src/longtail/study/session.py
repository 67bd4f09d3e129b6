"""What the Snakefile does around the jobs: checks before them, and news during and after."""

import os
import sys
import sysconfig
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from longtail.errors import LongtailError
from longtail.lines import outer_file
from longtail.steps.resources import OPTIONS_VARIABLE, RunOptions
from longtail.study.loading import load_study
from longtail.study.plan import Plan
from longtail.study.status import PlannedStudy, plan_file


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except LongtailError as error:
        sys.exit(f"error: {error}")


class Session:
    def __init__(self, files: Sequence[Path], overrides: Mapping[str, Any]) -> None:
        with _plain_errors():
            self.plan = Plan(load_study(files, overrides))
        study, keys = self.plan.study, set(RunOptions.model_fields)
        # Not a parameter of the rules, so that changing these reruns nothing.
        os.environ[OPTIONS_VARIABLE] = study.model_dump_json(include=keys)
        self.study_json = study.model_dump_json(exclude=keys)
        # Rules call `longtail`, which must be found even if this environment is not activated.
        os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        self._file, self._started, self._display = files[0], time.time(), ExitStack()

    def require_files(self, corpus: str) -> None:
        """Snakemake's own message would not say where to get a licensed corpus."""
        for file in (f for part in self.plan.study.corpora[corpus].parts for f in part.files):
            if file.path and not outer_file(file.path).is_file():
                sys.exit(
                    f"error: {outer_file(file.path)}: no such file (corpus '{corpus}' of "
                    f"{self._file}; paths start from {Path.cwd()})\n{file.note}".strip()
                )

    def start(self) -> None:
        from longtail.reporting.live import show_progress

        PlannedStudy(study=self.plan.study).save(plan_file(self.plan.layout))
        if sys.stderr.isatty():
            self._display.enter_context(show_progress(self.plan))

    def succeed(self) -> None:
        self._display.close()
        if self._is_new(report := self.plan.layout.report):
            from longtail.reporting.results import Results
            from longtail.reporting.tables import headline

            results = Results(self.plan.layout.root)
            if (
                results.plan.study.model_dump_json(exclude=set(RunOptions.model_fields))
                != self.study_json
            ):
                print(f"note: these results are of an earlier {self._file}", file=sys.stderr)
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
