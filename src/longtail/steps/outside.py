"""Take in another toolkit's translations, once they are seen to match the sources line for line."""

from pathlib import Path

from longtail.corpus.files import raw_text
from longtail.corpus.texts import NamedText, Role, read_columns
from longtail.errors import LongtailError
from longtail.lines import tidy, write_lines
from longtail.steps.resources import Resources
from longtail.study.jobs import OutsideJob
from longtail.study.layout import translation_file


def run(job: OutsideJob, output: Path, resources: Resources) -> None:
    for name, path in job.files.items():
        files: list[tuple[Path, Role]] = [
            (raw_text(job.corpus, name, "source"), "source"),
            (path, "output"),
        ]
        _, outputs = read_columns(files, language=None, tidied=False)
        lines = _own_text(job.system, path, outputs).lines
        write_lines(translation_file(output, job.system, name), map(tidy, lines))


def _own_text(system: str, path: Path, outputs: list[NamedText]) -> NamedText:
    """Return the file's only output, or the one that is named as the system is."""
    by_name = {text.name.removeprefix(f"{path}:"): text for text in outputs}
    for name, text in by_name.items():
        if len(outputs) == 1 or name.lower() == system.lower():
            return text
    raise LongtailError(
        f"{path} holds several outputs ({', '.join(by_name)}); name the system as one of them"
    )
