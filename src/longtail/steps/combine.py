"""Tune MEMT on the dev set, then combine the systems' outputs on every set."""

import logging
from pathlib import Path

from longtail.combination.alignment import stemmer_for
from longtail.combination.lattice import Lattice
from longtail.combination.search import combine
from longtail.combination.tuning import WEIGHTS_FILE, tune_length
from longtail.corpus.folder import raw_text
from longtail.evaluation.metrics import sacre_bleu
from longtail.lines import read_lines, write_lines
from longtail.steps.jobs import CombineJob
from longtail.steps.resources import Resources
from longtail.study.layout import translation_file

log = logging.getLogger(__name__)


def run(job: CombineJob, output: Path, resources: Resources) -> None:
    stem = stemmer_for(job.language)
    lattices = {}
    for name in job.sets:
        files = (translation_file(path, system, name) for system, path in job.translations.items())
        rows = zip(*map(read_lines, files), strict=True)
        lattices[name] = [Lattice(row, stem, job.memt.radius) for row in rows]

    reference = list(read_lines(raw_text(job.corpus, "dev", "target")))
    bleu = sacre_bleu([reference], job.language, job.lowercase)
    tuned = tune_length(
        lattices["dev"], job.memt.beam, lambda lines: bleu.corpus_score(lines, None).score
    )
    log.info("length weight %.2f gives dev BLEU %.2f", tuned.weights.length, tuned.dev_bleu)
    tuned.save(output / WEIGHTS_FILE)
    for name in job.sets:
        lines = combine(lattices[name], tuned.weights, job.memt.beam)
        write_lines(translation_file(output, job.system, name), lines)
