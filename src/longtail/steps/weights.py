"""Weigh each decoder's tokens by their counts in its own vocabulary."""

import logging
from pathlib import Path

from longtail.errors import LongtailError
from longtail.steps.jobs import WeightsJob
from longtail.steps.resources import Resources
from longtail.subwords.encoded import EncodedText
from longtail.subwords.vocabulary import Vocabulary
from longtail.training.weights import WEIGHTS_FILE, DecoderWeights, TokenWeights

log = logging.getLogger(__name__)


def run(job: WeightsJob, output: Path, resources: Resources) -> None:
    decoders = {}
    for name, folder in job.targets.items():
        counts = EncodedText.load(folder, "train.target").counts(len(Vocabulary.load(folder)))
        try:
            decoders[name] = TokenWeights.of(counts, job.weighting)
        except LongtailError as error:
            raise LongtailError(f"{folder}: {error}") from None
        log.info("%s: %s", name, decoders[name].summary)
    DecoderWeights(decoders=decoders).save(output / WEIGHTS_FILE)
