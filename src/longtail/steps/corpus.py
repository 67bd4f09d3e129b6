"""Read, split and clean a corpus."""

import logging
from functools import partial
from pathlib import Path

from longtail.corpus.catalogues import read_catalogues
from longtail.corpus.folder import build_corpus
from longtail.corpus.readers import read_pairs
from longtail.corpus.settings import Wheels
from longtail.steps.jobs import CorpusJob
from longtail.steps.resources import Resources

log = logging.getLogger(__name__)


def run(job: CorpusJob, output: Path, resources: Resources) -> None:
    corpus = job.corpus
    if isinstance(corpus.train, Wheels):
        pairs = read_catalogues(job.wheels, corpus.languages[1])
        counts = build_corpus(corpus, lambda: pairs, output)
    else:
        counts = build_corpus(corpus, partial(read_pairs, corpus.train, corpus.languages), output)
    log.info("%s", counts)
