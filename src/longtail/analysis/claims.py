"""Measures the papers' claims on the test data. Each effect is a difference within a seed."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from longtail.analysis.measured import Measured
from longtail.analysis.summary import Claim, Finding
from longtail.evaluation.bleu import bleu_of, gain_from_brevity
from longtail.evaluation.diversity import hdd
from longtail.evaluation.metrics import Statistics
from longtail.evaluation.rarity import THIRDS
from longtail.evaluation.verdicts import BySeed, Effect, Kept
from longtail.study.presets.adaptive import CONTROL, at_size
from longtail.study.presets.bmtl import baselines_of, decoder_of
from longtail.study.schema import Adaptive, Variant

MARGIN = 0.5  # BLEU; "without hurting" and "matches" allow a loss smaller than this

# A quantity is told which test sentences count, and returns its value for each seed.
Quantity = Callable[[Kept], BySeed]


class _Gain(NamedTuple):
    """A gain in BLEU, and the part of it that is due to the brevity penalty."""

    whole: Quantity
    brevity: Quantity | None


_Part = tuple[Claim, str, _Gain, float]  # the claim, a title, the gain and its floor


def findings(measured: Measured) -> Iterator[Finding]:
    """Yield the measured effect of every part of a claim that this experiment can test."""
    experiment, parts = measured.experiment, {}
    if experiment.adaptive and experiment.adaptive.weighted:
        parts[""] = _of_weighting(measured, experiment.adaptive)
    if experiment.bmtl:
        for name, variant in experiment.bmtl.variants.items():
            parts[name] = _of_variant(measured, experiment.bmtl.metric, name, variant)
    sentences = len(measured.raw(measured.all_tests, "source"))
    for name, own in parts.items():
        for claim, title, gain, floor in own:
            yield Finding(
                claim=claim,
                variant=name,
                quantity=title,
                effect=Effect.measure(gain.whole, sentences),
                floor=floor,
                brevity=Effect.measure(gain.brevity, sentences) if gain.brevity else None,
            )


class _Scores:
    """Turns systems' test scores into quantities, which can be computed on any sentences."""

    def __init__(self, measured: Measured, metric: str, seeds: Sequence[int]) -> None:
        self._measured, self._metric, self._seeds = measured, metric, seeds

    def of(self, system: str) -> Statistics:
        """Return BLEU's statistics, as [seeds, sentences, counts]."""
        runs = (self._measured.of(system, seed, self._measured.all_tests) for seed in self._seeds)
        return np.stack([run.of(self._metric) for run in runs])

    def best_of(self, systems: Sequence[str]) -> Statistics:
        """Return the statistics of each seed's best system, chosen on the whole test data."""
        statistics = np.stack(list(map(self.of, systems)))
        chosen = bleu_of(self._metric, statistics.sum(2)).argmax(0)
        return np.asarray(statistics[chosen, np.arange(len(chosen))])

    def gain(self, pairs: Sequence[tuple[Statistics, Statistics]]) -> _Gain:
        """Return the mean gain of each pair's first over its second."""
        metric = self._metric
        own, rivals = (np.stack(side) for side in zip(*pairs, strict=True))

        def whole(kept: Kept) -> BySeed:
            after, before = (bleu_of(metric, side[:, :, kept].sum(2)) for side in (own, rivals))
            return np.asarray((after - before).mean(0))

        def brevity(kept: Kept) -> BySeed:
            after, before = (side[:, :, kept].sum(2) for side in (own, rivals))
            return np.asarray(gain_from_brevity(metric, before, after).mean(0))

        return _Gain(whole, brevity)

    def diversity(self, system: str) -> Quantity:
        runs = []
        for seed in self._seeds:
            words = self._measured.of(system, seed, self._measured.all_tests).words
            lines = [line.split() for line in words]
            ids = np.unique([word for line in lines for word in line], return_inverse=True)[1]
            runs.append((ids, list(map(len, lines))))
        return lambda kept: np.array([hdd(np.bincount(ids[kept.repeat(n)])) for ids, n in runs])


def _derived(derive: Callable[..., Quantity], *gains: _Gain) -> _Gain:
    """Derive a quantity from some gains, and in the same way from their brevity's parts."""
    wholes, brevities = zip(*gains, strict=True)
    return _Gain(derive(*wholes), derive(*brevities))


def _difference(first: Quantity, second: Quantity) -> Quantity:
    return lambda kept: first(kept) - second(kept)


def _of_weighting(measured: Measured, section: Adaptive) -> Iterator[_Part]:
    """Yield the parts of the claims about weighting.

    Exp and K2 are averaged, over the seeds that both have.
    """
    experiment, names = measured.experiment, section.weighted
    seeds = [s for s in experiment.seeds if all(s in experiment.seeds_of(n) for n in names)]
    if not seeds:
        return
    scores = _Scores(measured, section.metric, seeds)

    def gain_at(size: int, systems: Sequence[str]) -> _Gain:
        control = scores.of(at_size(section, size, CONTROL))
        return scores.gain([(scores.of(at_size(section, size, own)), control) for own in systems])

    gain = gain_at(section.bpe.size, names)
    yield "overall", "BLEU over Baseline-FT", gain, 0

    def within(lines: np.ndarray) -> _Gain:
        def restricted(quantity: Quantity) -> Quantity:
            return lambda kept: quantity(kept & np.isin(np.arange(len(kept)), lines))

        return _derived(restricted, gain)

    if len(thirds := measured.subsets(measured.all_tests, THIRDS)) == len(THIRDS):
        high, middle, low = map(within, thirds.values())
        yield "rare", "Gain on Low minus gain on High", _derived(_difference, low, high), 0
        yield "rare", "Gain on Low minus gain on Middle", _derived(_difference, low, middle), 0
        yield "rare", "Gain on High", high, -MARGIN

    control, *weighted = map(scores.diversity, (CONTROL, *names))

    def diversity(kept: Kept) -> BySeed:
        return np.asarray(np.mean([own(kept) for own in weighted], axis=0) - control(kept))

    yield "diversity", "HD-D over Baseline-FT", _Gain(diversity, None), 0

    if len(sizes := section.sweep_sizes) > 1:

        def slope(*gains: Quantity) -> Quantity:
            return lambda kept: np.polyfit(np.log2(sizes), [own(kept) for own in gains], 1)[0]

        change = _derived(slope, *(gain_at(size, section.swept) for size in sizes))
        yield "size", "Change in the gain as the BPE size doubles", change, 0


def _of_variant(measured: Measured, metric: str, name: str, variant: Variant) -> Iterator[_Part]:
    """Yield the parts of the claims about one BMTL variant."""
    scores = _Scores(measured, metric, measured.experiment.seeds)
    families = name, baselines_of(name)
    decoders = [[decoder_of(family, size) for size in variant.targets] for family in families]
    pairs = [(scores.of(own), scores.of(rival)) for own, rival in zip(*decoders, strict=True)]
    yield "decoders", "BLEU over the baselines, mean of the decoders", scores.gain(pairs), 0
    if len(variant.targets) > 1:
        own, rival = (scores.of(f"{family}-memt") for family in families)
        over_best = scores.gain(list(zip((own, rival), map(scores.best_of, decoders), strict=True)))
        yield "memt", "BLEU over the best input, mean of both combinations", over_best, 0
        yield "compact", "BLEU over the combined baselines", scores.gain([(own, rival)]), -MARGIN
