"""Keep a system's per-sentence statistics on the dev and test sets."""

from pathlib import Path

from longtail.corpus.files import read_references
from longtail.evaluation.metrics import Measurements, Scorer
from longtail.lines import read_lines
from longtail.steps.jobs import MeasureJob
from longtail.steps.resources import Resources
from longtail.study.layout import translation_file


def run(job: MeasureJob, output: Path, resources: Resources) -> None:
    [(system, folder)] = job.translations.items()
    sets = {}
    for name in job.sets:
        references = read_references(job.corpus, name)
        lines = list(read_lines(translation_file(folder, system, name)))
        sets[name] = Scorer(references, job.language, job.lowercase).measure(lines)
    Measurements(sets=sets).save(output)
