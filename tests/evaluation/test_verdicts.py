import numpy as np
import pytest
from scipy.stats import t

from longtail.evaluation.verdicts import Effect, joint_verdict


def effect_of(gains):
    """From each seed's gain on each sentence."""
    return Effect.measure(lambda kept: gains[:, kept].mean(1), gains.shape[1])


def constructed(random, true, seeds, by_seed, by_sentence):
    noise = by_seed * random.normal(size=(seeds, 1)) + by_sentence * random.normal(size=10)
    return effect_of(true + noise)


@pytest.mark.parametrize(
    ("true", "seeds", "by_seed", "by_sentence", "floor", "verdict"),
    [
        (1, 3, 0.05, 0.2, 0, "supported"),
        (-1, 3, 0.05, 0.2, 0, "contradicted"),
        (1, 3, 3, 0.2, 0, "inconclusive"),
        (1, 3, 0.05, 9, 0, "inconclusive"),
        (-0.1, 3, 0.01, 0.01, -0.5, "supported"),
        (9, 1, 0, 0.1, 0, "supported"),
        (0, 3, 0, 0, 0, "inconclusive"),
    ],
)
def test_each_verdict_on_constructed_scores(true, seeds, by_seed, by_sentence, floor, verdict):
    effect = constructed(np.random.default_rng(0), true, seeds, by_seed, by_sentence)
    assert effect.verdict(floor) == verdict


def test_the_interval_adds_the_two_squared_t_intervals():
    by_seed, by_sentence = np.array([0.0, 1, 5]), np.random.default_rng(0).normal(size=30)
    halves = [
        t.ppf(0.975, len(x) - 1) * x.std(ddof=1) / len(x) ** 0.5 for x in (by_seed, by_sentence)
    ]
    effect = effect_of(by_seed[:, None] + by_sentence)
    assert effect.high - effect.mean == pytest.approx(np.hypot(*halves))


@pytest.mark.parametrize(
    ("seeds", "by_seed", "by_sentence"), [(2, 1, 0), (2, 1, 3), (3, 1, 1), (3, 0, 1), (8, 1, 1)]
)
def test_without_an_effect_a_claim_is_supported_at_most_once_in_forty(seeds, by_seed, by_sentence):
    random, trials = np.random.default_rng(0), 1500
    verdicts = [
        constructed(random, 0, seeds, by_seed, by_sentence).verdict() for _ in range(trials)
    ]
    sampling_error = 2.5 * (0.025 * 0.975 / trials) ** 0.5
    assert verdicts.count("supported") / trials <= 0.025 + sampling_error


def test_a_claim_needs_all_its_parts():
    assert joint_verdict(["supported", "supported"]) == "supported"
    assert joint_verdict(["supported", "inconclusive"]) == "inconclusive"
    assert joint_verdict(["supported", "inconclusive", "contradicted"]) == "contradicted"
