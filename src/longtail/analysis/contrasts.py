"""Each system against its control, as an effect on the test data in each of the study's metrics."""

from collections.abc import Iterator

import numpy as np

from longtail.analysis.measured import Measured
from longtail.analysis.summary import Contrast
from longtail.evaluation.bleu import gain_from_brevity
from longtail.evaluation.settings import BLEU_METRICS
from longtail.evaluation.verdicts import BySeed, Effect, Kept


def contrasts(measured: Measured) -> Iterator[Contrast]:
    for name, system in measured.experiment.systems.items():
        if system.against:
            for metric in measured.experiment.judged_by(name):
                yield _contrast(measured, name, system.against, metric)


def _contrast(measured: Measured, system: str, control: str, metric: str) -> Contrast:
    experiment, tests = measured.experiment, measured.all_tests
    pairs = [
        measured.aligned(
            metric, measured.of(system, seed, tests), measured.of(control, seed, tests)
        )
        for seed in experiment.shared_seeds(system)
    ]

    def by_seed(kept: Kept) -> BySeed:
        lines = np.flatnonzero(kept)
        return np.array([pair.score(0, lines) - pair.score(1, lines) for pair in pairs])

    # Where both rest on the same trainings, or on none, no luck of training lies between them,
    # unless the user has brought several runs of an outside system.
    own, other = (experiment.outputs[measured.winners[name]] for name in (system, control))
    outside_runs = [place for place in {*own.outside} ^ {*other.outside} if "{seed}" in place]
    was_trained = set(own.models) != set(other.models) or bool(outside_runs)
    brevity = None
    if metric in BLEU_METRICS:
        after, before = np.sum([pair.matrices for pair in pairs], axis=2).swapaxes(0, 1)
        brevity = float(gain_from_brevity(metric, before, after).mean())
    return Contrast(
        system=system,
        against=control,
        metric=metric,
        higher_is_better=measured.metrics[metric].HIGHER_IS_BETTER,
        effect=Effect.measure(by_seed, pairs[0].matrices[0].shape[0], across_seeds=was_trained),
        brevity=brevity,
    )
