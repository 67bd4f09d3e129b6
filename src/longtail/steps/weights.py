"""Weigh each decoder's tokens by their counts in its own vocabulary."""

import logging
from contextlib import suppress
from pathlib import Path

import numpy as np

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
    weights = DecoderWeights(decoders=decoders)
    if job.earlier:
        weights = _earlier_if_equal(weights, job.earlier)
        weights.save(job.earlier)
    weights.save(output / WEIGHTS_FILE)


def _earlier_if_equal(weights: DecoderWeights, path: Path) -> DecoderWeights:
    """Another processor may round the last bit differently, which must not cost a training."""

    def numbers(stored: DecoderWeights) -> list[float]:
        return [
            number
            for own in stored.decoders.values()
            for number in (own.summary.temperature or 0, own.summary.delta, *own.weights)
        ]

    with suppress(LongtailError):
        earlier = DecoderWeights.load(path)
        old, new = numbers(earlier), numbers(weights)
        is_alike = list(earlier.decoders) == list(weights.decoders) and len(old) == len(new)
        if is_alike and np.allclose(old, new, rtol=1e-10, atol=1e-12):
            return earlier
    return weights
