"""Paired tests of a candidate against a baseline, on per-sentence statistics."""

from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from longtail.evaluation.metrics import Metric, Statistics, score_of_sum

_RESAMPLES = 1000


class SignTest(NamedTuple):
    wins: int
    losses: int
    p: float  # two-sided


def sign_test(metric: Metric, baseline: Statistics, candidate: Statistics) -> SignTest:
    """Collins et al. (2005): does each of the candidate's sentences raise the corpus score?"""
    total = baseline.sum(0)
    swapped = np.array([score_of_sum(metric, row) for row in total - baseline + candidate])
    change = swapped - score_of_sum(metric, total)
    wins, losses = int((change > 0).sum()), int((change < 0).sum())
    return SignTest(wins, losses, binomtest(wins, wins + losses).pvalue if wins + losses else 1.0)


def paired_bootstrap(metric: Metric, baseline: Statistics, candidate: Statistics) -> float:
    """Two-sided: how often a resampled difference strays from the real one by its whole size."""

    def difference(copies: Statistics) -> float:
        return score_of_sum(metric, copies @ candidate) - score_of_sum(metric, copies @ baseline)

    size, random = len(baseline), np.random.default_rng(0)
    observed = difference(np.ones(size, np.int64))
    draws = (
        np.bincount(random.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES)
    )
    extreme = sum(abs(difference(copies) - observed) >= abs(observed) for copies in draws)
    return (extreme + 1) / (_RESAMPLES + 1)
