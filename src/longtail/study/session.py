"""What the Snakefile does around the jobs: checks before them, and news during and after."""

import os
import sys
import sysconfig
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from longtail.corpus.readers import read_pairs
from longtail.corpus.settings import AlignedFiles, TsvFile
from longtail.errors import LongtailError
from longtail.study.loading import load_study
from longtail.study.plan import Plan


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
            for name, corpus in self.plan.study.corpora.items():
                for path in corpus.given_files:
                    if not path.is_file():
                        raise LongtailError(
                            f"{path}: no such file (corpus '{name}' of {files[0]}; "
                            f"paths start from {Path.cwd()})"
                        )
        # Rules call `longtail`, which must be found even if this environment is not activated.
        os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        self._started = time.time()
        self._display = ExitStack()

    def start(self) -> None:
        """Read every corpus through, so that one's fault cannot surface after another trains."""
        from longtail.reporting.live import show_progress

        with _plain_errors():
            for corpus in self.plan.study.corpora.values():
                for part in (corpus.train, *corpus.held_out.values()):
                    if isinstance(part, AlignedFiles | TsvFile):
                        for _ in read_pairs(part, corpus.languages):
                            pass
        if sys.stderr.isatty():
            self._display.enter_context(show_progress(self.plan))

    def succeed(self) -> None:
        self._display.close()
        if self._is_new(report := self.plan.layout.report):
            from longtail.reporting.results import Results
            from longtail.reporting.tables import headline

            print(f"\n{headline(Results(self.plan)).plain()}\n\nReport: {report}")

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
