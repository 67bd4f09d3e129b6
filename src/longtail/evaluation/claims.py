"""The papers' claims, each a weighted sum of systems' gains on the test data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from longtail.evaluation.diversity import hdd
from longtail.evaluation.measured import Measured
from longtail.evaluation.rarity import THIRDS
from longtail.evaluation.summary import Claim, Finding
from longtail.evaluation.verdicts import Copies, Effect, Sides
from longtail.metrics.sacre import bleu_of, gain_from_brevity
from longtail.metrics.statistics import Matrix
from longtail.study.experiment import Experiment
from longtail.study.preset_keys import Adaptive, Variant
from longtail.study.presets import CONTROL, at_size, baselines_of, decoder_of

MARGIN = 0.5  # BLEU; "without hurting" and "matches" allow a loss smaller than this


class Gain(NamedTuple):
    """A system's gain over whichever of its rivals is best with each seed, times a weight."""

    weight: float
    system: str
    rivals: Sequence[str]
    subset: str = "all"


class Part(NamedTuple):
    """A quantity that a claim rests on: a sum of gains, which must exceed the floor."""

    claim: Claim
    variant: str
    quantity: str
    metric: str
    seeds: Sequence[int]
    gains: list[Gain]
    floor: float = 0.0


def sides_of(gains: Sequence[Gain]) -> tuple[list[str], list[str]]:
    """Return the systems of some gains, and all their rivals."""
    return [gain.system for gain in gains], [rival for gain in gains for rival in gain.rivals]


def parts_of_claims(experiment: Experiment) -> Iterator[Part]:
    """Yield every part of a claim that an experiment has the systems for."""
    if experiment.adaptive and experiment.adaptive.weighted:
        yield from _of_weighting(experiment, experiment.adaptive)
    if experiment.bmtl:
        for name, variant in experiment.bmtl.variants.items():
            yield from _of_variant(experiment, experiment.bmtl.metric, name, variant)


def _of_weighting(experiment: Experiment, section: Adaptive) -> Iterator[Part]:
    """Exp and K2 are averaged, over the seeds that both have."""
    names = section.weighted
    seeds = [s for s in experiment.seeds if all(s in experiment.seeds_of(n) for n in names)]
    if not seeds:
        return

    def part(claim: Claim, quantity: str, gains: list[Gain], floor: float = 0) -> Part:
        metric = "hdd" if claim == "diversity" else section.metric
        return Part(claim, "", quantity, metric, seeds, gains, floor)

    def on(subset: str, sign: int = 1) -> list[Gain]:
        return [Gain(sign / len(names), name, [CONTROL], subset) for name in names]

    yield part("overall", "BLEU over Baseline-FT", on("all"))
    yield part("rare", "Gain on Low minus gain on High", on("low") + on("high", -1))
    yield part("rare", "Gain on Low minus gain on Middle", on("low") + on("middle", -1))
    yield part("rare", "Gain on High", on("high"), -MARGIN)
    yield part("diversity", "HD-D over Baseline-FT", on("all"))
    if len(sizes := section.sweep_sizes) > 1:
        # A least-squares slope is a weighted sum of the values.
        doublings = np.log2(sizes) - np.log2(sizes).mean()
        weights = doublings / (doublings @ doublings) / len(section.swept)
        gains = [
            Gain(weight, at_size(section, size, name), [at_size(section, size, CONTROL)])
            for size, weight in zip(sizes, weights, strict=True)
            for name in section.swept
        ]
        yield part("size", "Change in the gain as the BPE size doubles", gains)


def _of_variant(experiment: Experiment, metric: str, name: str, variant: Variant) -> Iterator[Part]:
    def part(claim: Claim, quantity: str, gains: list[Gain], floor: float = 0) -> Part:
        return Part(claim, name, quantity, metric, experiment.seeds, gains, floor)

    decoders, baselines = (
        [decoder_of(family, size) for size in variant.targets]
        for family in (name, baselines_of(name))
    )
    pairs = zip(decoders, baselines, strict=True)
    gains = [Gain(1 / len(decoders), decoder, [baseline]) for decoder, baseline in pairs]
    yield part("decoders", "BLEU over the baselines, mean of the decoders", gains)
    if f"{name}-memt" in experiment.systems:
        combined, combined_baselines = f"{name}-memt", f"{baselines_of(name)}-memt"
        gains = [Gain(0.5, combined, decoders), Gain(0.5, combined_baselines, baselines)]
        yield part("memt", "BLEU over the best input, mean of both combinations", gains)
        gains = [Gain(1, combined, [combined_baselines])]
        yield part("compact", "BLEU over the combined baselines", gains, -MARGIN)


def findings(measured: Measured) -> Iterator[Finding]:
    """Yield the measured effect of every part of a claim that this experiment can test."""
    subsets = {"all": np.arange(len(measured.raw(measured.all_tests, "source")))}
    subsets |= measured.subsets(measured.all_tests, THIRDS)
    for part in parts_of_claims(measured.experiment):
        if part.claim != "rare" or subsets.keys() >= set(THIRDS):
            yield _finding(measured, part, subsets)


def _finding(measured: Measured, part: Part, subsets: dict[str, NDArray[np.int64]]) -> Finding:
    def formula(totals: NDArray[np.float64]) -> NDArray[np.float64]:
        return hdd(totals) if part.metric == "hdd" else bleu_of(part.metric, totals)

    def statistics(system: str, seed: int) -> Matrix:
        measurement = measured.of(system, seed, measured.all_tests)
        return (
            _word_counts(measurement.words) if part.metric == "hdd" else measurement.of(part.metric)
        )

    def pair(gain: Gain, seed: int) -> list[Matrix]:
        matrices = (statistics(rival, seed) for rival in gain.rivals)
        best = max(matrices, key=lambda matrix: float(formula(matrix.sum(0))))
        return [matrix[subsets[gain.subset]] for matrix in (statistics(gain.system, seed), best)]

    pairs = [[pair(gain, seed) for seed in part.seeds] for gain in part.gains]
    sentences, fewest = len(subsets["all"]), min(len(subsets[gain.subset]) for gain in part.gains)
    systems, rivals = sides_of(part.gains)
    design = measured.design(systems, rivals, part.seeds)

    def effect(score_pair: Callable[..., Sequence[NDArray[np.float64]]]) -> Effect:
        def score(copies: Copies) -> Sides:
            total = np.zeros((len(part.seeds), 2, len(copies)))
            for gain, by_seed in zip(part.gains, pairs, strict=True):
                drawn = copies[:, subsets[gain.subset]]
                scores = [score_pair(drawn @ system, drawn @ rival) for system, rival in by_seed]
                total += gain.weight * np.array(scores)
            return total.swapaxes(0, 1)

        # A claim about thirds is only as testable as its smallest third.
        found = Effect.measure(score, sentences, fewest, design)
        return found.model_copy(update={"sentences": fewest})

    def brevity(system: Matrix, rival: Matrix) -> Sequence[NDArray[np.float64]]:
        return gain_from_brevity(part.metric, rival, system), np.zeros(len(system))

    @cache
    def score_of(output: str, seed: int, subset: str) -> float:
        return float(formula(statistics(output, seed)[subsets[subset]].sum(0)))

    def gain_with(winners: Mapping[str, str]) -> float:
        def of_seed(gain: Gain, seed: int) -> float:
            best = max(score_of(winners[rival], seed, gain.subset) for rival in gain.rivals)
            return gain.weight * (score_of(winners[gain.system], seed, gain.subset) - best)

        return fmean(sum(of_seed(gain, seed) for gain in part.gains) for seed in part.seeds)

    whole = effect(lambda system, rival: (formula(system), formula(rival)))
    whole.choice_variance = measured.choice_variance(design, [*systems, *rivals], gain_with)
    return Finding(
        claim=part.claim,
        variant=part.variant,
        quantity=part.quantity,
        effect=whole,
        floor=part.floor,
        brevity=None if part.metric == "hdd" else effect(brevity),
    )


def _word_counts(lines: Sequence[str]) -> Matrix:
    """Return how often each line has each word, with a row for each line."""
    words = [line.split() for line in lines]
    types, columns = np.unique([word for line in words for word in line], return_inverse=True)
    rows = np.repeat(np.arange(len(lines)), list(map(len, words)))
    return csr_array((np.ones(len(rows)), (rows, columns)), (len(lines), max(len(types), 1)))
