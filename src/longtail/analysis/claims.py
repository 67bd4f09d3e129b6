"""Measures the papers' claims on the test data. Each effect is a difference within a seed."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from longtail.analysis.measured import Measured
from longtail.analysis.summary import Claim, Finding
from longtail.evaluation.bleu import bleu_of
from longtail.evaluation.diversity import hdd
from longtail.evaluation.rarity import THIRDS
from longtail.evaluation.verdicts import BySeed, Effect, Kept
from longtail.study.presets.adaptive import CONTROL, at_size
from longtail.study.presets.bmtl import baselines_of, decoder_of
from longtail.study.schema import Adaptive, Variant

MARGIN = 0.5  # BLEU; "without hurting" and "matches" allow a loss smaller than this

# A quantity is told which test sentences count, and returns its value for each seed.
Quantity = Callable[[Kept], BySeed]
_Part = tuple[Claim, str, Quantity, float]  # the claim, a title, the quantity and its floor


def findings(measured: Measured) -> Iterator[Finding]:
    """Yield the measured effect of every part of a claim that this experiment can test."""
    experiment, parts = measured.experiment, {}
    if experiment.adaptive and experiment.adaptive.weighted:
        parts[""] = _of_weighting(measured, experiment.adaptive)
    if experiment.bmtl:
        for name, variant in experiment.bmtl.variants.items():
            parts[name] = _of_variant(measured, name, variant)
    sentences = len(measured.raw(measured.all_tests, "source"))
    for name, own in parts.items():
        for claim, title, quantity, floor in own:
            effect = Effect.measure(quantity, sentences)
            yield Finding(claim=claim, variant=name, quantity=title, effect=effect, floor=floor)


class _Scores:
    """Turns a system's test scores into quantities, which can be computed on any sentences."""

    def __init__(self, measured: Measured, seeds: Sequence[int]) -> None:
        self._measured, self._seeds = measured, seeds

    def bleu(self, system: str) -> Quantity:
        measured, metric = self._measured, self._measured.experiment.systems[system].metric
        runs = [measured.of(system, seed, measured.all_tests).of(metric) for seed in self._seeds]
        statistics = np.stack(runs)
        return lambda kept: bleu_of(metric, statistics[:, kept].sum(1))

    def diversity(self, system: str) -> Quantity:
        runs = []
        for seed in self._seeds:
            words = self._measured.of(system, seed, self._measured.all_tests).words
            lines = [line.split() for line in words]
            ids = np.unique([word for line in lines for word in line], return_inverse=True)[1]
            runs.append((ids, list(map(len, lines))))
        return lambda kept: np.array([hdd(np.bincount(ids[kept.repeat(n)])) for ids, n in runs])


def _gain(own: Sequence[Quantity], rivals: Sequence[Quantity]) -> Quantity:
    """Return the quantity that is the mean of `own` minus the mean of `rivals`."""

    def mean(quantities: Sequence[Quantity], kept: Kept) -> BySeed:
        return np.asarray(np.mean([quantity(kept) for quantity in quantities], axis=0))

    return lambda kept: mean(own, kept) - mean(rivals, kept)


def _of_weighting(measured: Measured, section: Adaptive) -> Iterator[_Part]:
    """Yield the parts of the claims about weighting.

    Exp and K2 are averaged, over the seeds that both have.
    """
    experiment, names = measured.experiment, section.weighted
    seeds = [s for s in experiment.seeds if all(s in experiment.seeds_of(n) for n in names)]
    if not seeds:
        return
    scores = _Scores(measured, seeds)
    gain = _gain(list(map(scores.bleu, names)), [scores.bleu(CONTROL)])
    yield "overall", "BLEU over Baseline-FT", gain, 0

    def within(lines: np.ndarray) -> Quantity:
        return lambda kept: gain(kept & np.isin(np.arange(len(kept)), lines))

    if len(thirds := measured.subsets(measured.all_tests, THIRDS)) == len(THIRDS):
        high, middle, low = map(within, thirds.values())
        yield "rare", "Gain on Low minus gain on High", _gain([low], [high]), 0
        yield "rare", "Gain on Low minus gain on Middle", _gain([low], [middle]), 0
        yield "rare", "Gain on High", high, -MARGIN

    diversity = _gain(list(map(scores.diversity, names)), [scores.diversity(CONTROL)])
    yield "diversity", "HD-D over Baseline-FT", diversity, 0

    if len(sizes := section.sweep_sizes) > 1:
        gains = [
            _gain(
                [scores.bleu(at_size(section, size, name)) for name in section.swept],
                [scores.bleu(at_size(section, size, CONTROL))],
            )
            for size in sizes
        ]

        def slope(kept: Kept) -> BySeed:
            return np.asarray(np.polyfit(np.log2(sizes), [gain(kept) for gain in gains], 1)[0])

        yield "size", "Change in the gain as the BPE size doubles", slope, 0


def _of_variant(measured: Measured, name: str, variant: Variant) -> Iterator[_Part]:
    """Yield the parts of the claims about one BMTL variant."""
    scores, families = _Scores(measured, measured.experiment.seeds), (name, baselines_of(name))
    decoders = [[scores.bleu(decoder_of(f, size)) for size in variant.targets] for f in families]
    yield "decoders", "BLEU over the baselines, mean of the decoders", _gain(*decoders), 0
    if len(variant.targets) > 1:
        own, rival = (scores.bleu(f"{family}-memt") for family in families)
        whole = np.ones(len(measured.raw(measured.all_tests, "source")), bool)

        def best_of(inputs: list[Quantity]) -> Quantity:
            # Each seed's best input is chosen once, on the whole test data.
            chosen = np.argmax([quantity(whole) for quantity in inputs], axis=0)
            return lambda kept: np.array([q(kept) for q in inputs])[chosen, np.arange(len(chosen))]

        over_best = _gain([own, rival], list(map(best_of, decoders)))
        yield "memt", "BLEU over the best input, mean of both combinations", over_best, 0
        yield "compact", "BLEU over the combined baselines", _gain([own], [rival]), -MARGIN
