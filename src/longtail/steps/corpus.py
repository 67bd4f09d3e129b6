"""Read, split and clean a corpus."""

import logging
from pathlib import Path
from typing import Any, Self

from longtail.data.files import raw_text
from longtail.data.lines import outer_file
from longtail.data.reading import Reader
from longtail.data.settings import Corpus
from longtail.settings import SIDES
from longtail.steps.job import Inputs, Job, Keys, Reads, Resources
from longtail.study.plan import Plan

log = logging.getLogger(__name__)


class CorpusJob(Job):
    TITLE = "Reading and cleaning {0}"
    VERSION = 2
    PLACES = ("downloads", "reverse_of")

    corpus: Corpus
    downloads: Path = Path()
    reverse_of: Path | None = None  # the corpus as another job has read it, to exchange its sides

    @classmethod
    def results(cls, plan: Plan) -> dict[Keys, Path]:
        return {(corpus,): plan.layout.corpus(corpus) for corpus in plan.experiments}

    @classmethod
    def of(cls, plan: Plan, corpus: str) -> Self:
        forward = plan.experiments[corpus].reverse_of
        given = plan.experiments[forward or corpus].corpus
        keys = Corpus.model_fields.keys() - {"casing"}
        data = Corpus(**{key: getattr(given, key) for key in keys})
        if forward:
            return cls(corpus=data, reverse_of=plan.layout.corpus(forward))
        return cls(corpus=data, downloads=plan.study.downloads if data.downloads else Path())

    @property
    def inputs(self) -> Inputs:
        if self.reverse_of:
            names = ("train", *self.corpus.held_out)
            return {"files": [raw_text(self.reverse_of, n, side) for n in names for side in SIDES]}
        files = (file for part in self.corpus.parts for file in part.files)
        return {
            "files": [outer_file(file.local) for file in files if file.local],
            "downloads": [self.downloads / wanted.cached for wanted in self.corpus.downloads],
        }

    @property
    def reads(self) -> Reads:
        return {f"file {path}": [path] for path in self.input_paths}

    @property
    def settings(self) -> dict[str, Any]:
        settings = super().settings
        if not self.corpus.kept_apart:  # the rule for leaks then changes nothing
            del settings["corpus"]["cleaning"]["leaks"]
        return settings


def run(job: CorpusJob, output: Path, resources: Resources) -> None:
    from longtail.data.corpus import build_corpus, reverse_corpus

    if job.reverse_of:
        counts = reverse_corpus(job.corpus, job.reverse_of, output, resources.threads)
    else:
        reader = Reader(job.corpus.languages, job.downloads, job.corpus.plurals)
        counts = build_corpus(job.corpus, reader, output, resources.threads)
    log.info("read %d pairs; dropped %s; kept %s", counts.read, counts.dropped, counts.pairs)
