"""Take in another toolkit's translations, once they are seen to match the sources line for line."""

from pathlib import Path

from longtail.corpus.files import raw_text
from longtail.lines import read_rows, tidy, write_lines
from longtail.steps.resources import Resources
from longtail.study.jobs import OutsideJob
from longtail.study.layout import translation_file


def run(job: OutsideJob, output: Path, resources: Resources) -> None:
    for name, path in job.files.items():
        rows = read_rows([raw_text(job.corpus, name, "source"), path])
        write_lines(translation_file(output, job.system, name), (tidy(line) for _, line in rows))
