"""Translate the dev and test sets with every decoder of a model."""

from pathlib import Path

from longtail.corpus.files import raw_text
from longtail.decoding.translator import translate
from longtail.lines import read_lines, write_lines
from longtail.models.folder import TranslationModel
from longtail.steps.devices import own_device
from longtail.steps.jobs import TranslateJob
from longtail.steps.resources import Resources
from longtail.study.layout import translation_file


def run(job: TranslateJob, output: Path, resources: Resources) -> None:
    with own_device(resources, advice="lower 'search.beam'") as device:
        model = TranslationModel.load(job.checkpoint)
        model.network.to(device)
        for name in job.sets:
            sources = list(read_lines(raw_text(job.corpus, name, "source")))
            for decoder, lines in translate(model, sources, job.search).items():
                write_lines(translation_file(output, job.systems[decoder], name), lines)
