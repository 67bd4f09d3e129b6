"""Paired tests of a candidate against a baseline, on per-sentence statistics."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

from longtail.evaluation.bleu import bleu_of
from longtail.evaluation.metrics import Statistics
from longtail.evaluation.settings import BleuMetric

_RESAMPLES = 1000


class SignTest(NamedTuple):
    wins: int
    losses: int
    p: float  # two-sided


class Bootstrap(NamedTuple):
    low: float  # the 95% interval of the candidate's gain
    high: float
    p: float  # two-sided


def sign_test(metric: BleuMetric, baseline: Statistics, candidate: Statistics) -> SignTest:
    """Collins et al. (2005): does each of the candidate's sentences raise the corpus score?"""
    total = baseline.sum(0)
    change = (bleu_of(metric, total - baseline + candidate) - bleu_of(metric, total)).round(11)
    wins, losses = int((change > 0).sum()), int((change < 0).sum())
    return SignTest(wins, losses, binomtest(wins, wins + losses).pvalue if wins + losses else 1.0)


def paired_bootstrap(metric: BleuMetric, baseline: Statistics, candidate: Statistics) -> Bootstrap:
    """p is how often a resampled gain strays from the real one by that one's whole size."""

    def gain(totals: NDArray[np.float64]) -> NDArray[np.float64]:
        before, after = np.split(totals, 2, axis=-1)
        return (bleu_of(metric, after) - bleu_of(metric, before)).round(11)

    both, random = np.hstack([baseline, candidate]).astype(float), np.random.default_rng(0)
    size, observed = len(both), gain(both.sum(0))
    draws = (np.bincount(random.integers(size, size=size), None, size) for _ in range(_RESAMPLES))
    gains = gain(np.array([copies @ both for copies in draws]))
    extreme = int((abs(gains - observed) >= abs(observed)).sum())
    low, high = np.percentile(gains, [2.5, 97.5]).tolist()
    return Bootstrap(low, high, (extreme + 1) / (_RESAMPLES + 1))


def compare(metric: BleuMetric, baseline: Statistics, candidate: Statistics) -> dict[str, float]:
    """Both tests, under the names that scores.tsv and `longtail score` give them."""
    sign = sign_test(metric, baseline, candidate)
    bootstrap = paired_bootstrap(metric, baseline, candidate)
    return {
        "gain": float(bleu_of(metric, candidate.sum(0)) - bleu_of(metric, baseline.sum(0))),
        "gain_from": bootstrap.low,
        "gain_to": bootstrap.high,
        "p_bootstrap": bootstrap.p,
        "sign_wins": sign.wins,
        "sign_losses": sign.losses,
        "p_sign": sign.p,
    }
