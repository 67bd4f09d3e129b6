"""Combine systems' outputs on every set: by MEMT, tuned on the dev set, or by MBR."""

from pathlib import Path

from longtail.combination.arpa import ARPA_FILE, read_arpa
from longtail.combination.combiner import Combiner, Row
from longtail.combination.language_model import LanguageModel
from longtail.combination.mbr import consensus
from longtail.combination.tuning import WEIGHTS_FILE, tune
from longtail.corpus.files import read_references
from longtail.lines import read_rows, write_lines
from longtail.steps.jobs import CombineJob
from longtail.steps.resources import Resources
from longtail.study.layout import translation_file


def run(job: CombineJob, output: Path, resources: Resources) -> None:
    def rows(name: str) -> list[Row]:
        return list(read_rows([translation_file(p, s, name) for s, p in job.translations.items()]))

    if job.memt:
        combiner = Combiner(job.language, job.memt, _model(job.language_model), resources.threads)
        weights = tune(combiner, rows("dev"), read_references(job.corpus, "dev"), job.lowercase)
        weights.save(output / WEIGHTS_FILE)
    for name in job.sets:
        chosen = (consensus(row, job.language) for row in rows(name))
        lines = combiner.combine(rows(name), weights.vector) if job.memt else chosen
        write_lines(translation_file(output, job.system, name), lines)


def _model(path: Path | None) -> LanguageModel:
    if not path:
        return LanguageModel.absent()
    return read_arpa(path / ARPA_FILE if path.is_dir() else path)
