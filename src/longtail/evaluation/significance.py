"""Paired tests of a candidate against a baseline, on each sentence's statistics.

`metric` is the name of a kind of BLEU, or the formula of any metric. Gains are in the metric's own
direction, so that for TER a negative gain is an improvement.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.stats import binomtest

from longtail.evaluation.bleu import bleu_of, gain_from_brevity
from longtail.evaluation.settings import BLEU_METRICS, BleuMetric
from longtail.evaluation.statistics import Aligned, Formula, Matrix

_RESAMPLES = 1000
_SUMS_AT_ONCE = 50  # a sum has two columns for every word, where a metric counts by word


class SignTest(NamedTuple):
    wins: int
    losses: int
    p: float  # two-sided


class Bootstrap(NamedTuple):
    low: float  # the 95% interval of the candidate's gain
    high: float
    p: float  # two-sided


def sign_test(
    metric: BleuMetric | Formula, baseline: Matrix, candidate: Matrix, higher_is_better: bool = True
) -> SignTest:
    """Count the sentences that improve the baseline's corpus score (Collins et al. 2005)."""
    formula, total, changes = _formula(metric), baseline.sum(0), []
    for start in range(0, baseline.shape[0], _SUMS_AT_ONCE):
        swaps = candidate[start : start + _SUMS_AT_ONCE] - baseline[start : start + _SUMS_AT_ONCE]
        swapped = total + (swaps.toarray() if isinstance(swaps, csr_array) else swaps)
        changes.append((formula(swapped) - formula(total)).round(11))
    improvement = np.concatenate(changes) if higher_is_better else -np.concatenate(changes)
    wins, losses = int((improvement > 0).sum()), int((improvement < 0).sum())
    return SignTest(wins, losses, binomtest(wins, wins + losses).pvalue if wins + losses else 1.0)


def paired_bootstrap(
    metric: BleuMetric | Formula, baseline: Matrix, candidate: Matrix
) -> Bootstrap:
    """Resample the sentences. p is how often a gain strays from the real one by its whole size."""
    formula, size, random = _formula(metric), baseline.shape[0], np.random.default_rng(0)
    before, after = baseline.astype(float), candidate.astype(float)
    observed, parts = (formula(after.sum(0)) - formula(before.sum(0))).round(11), []
    for _ in range(_RESAMPLES // _SUMS_AT_ONCE):
        draws = (random.integers(size, size=size) for _ in range(_SUMS_AT_ONCE))
        copies = np.array([np.bincount(drawn, minlength=size) for drawn in draws], float)
        parts.append((formula(copies @ after) - formula(copies @ before)).round(11))
    gains = np.concatenate(parts)
    extreme = int((abs(gains - observed) >= abs(observed)).sum())
    low, high = np.percentile(gains, [2.5, 97.5]).tolist()
    return Bootstrap(low, high, (extreme + 1) / (_RESAMPLES + 1))


def compare(
    metric: BleuMetric | Formula, baseline: Matrix, candidate: Matrix, higher_is_better: bool = True
) -> dict[str, float]:
    """Run both tests, and name their results as scores.tsv and `longtail score` do."""
    formula = _formula(metric)
    sign = sign_test(formula, baseline, candidate, higher_is_better)
    bootstrap = paired_bootstrap(formula, baseline, candidate)
    return {
        "gain": float(formula(candidate.sum(0)) - formula(baseline.sum(0))),
        "gain_from": bootstrap.low,
        "gain_to": bootstrap.high,
        "p_bootstrap": bootstrap.p,
        "sign_wins": sign.wins,
        "sign_losses": sign.losses,
        "p_sign": sign.p,
    }


def compare_aligned(
    name: str, pair: Aligned, higher_is_better: bool, lines: NDArray[Any] | None = None
) -> dict[str, float]:
    """Compare the second output of a pair with the first, on some lines or on all.

    For a kind of BLEU, "gain_brevity" is the part of the gain that is the brevity penalty.
    """
    before, after = (matrix if lines is None else matrix[lines] for matrix in pair.matrices)
    tests = compare(pair.formula, before, after, higher_is_better)
    if name in BLEU_METRICS:
        tests["gain_brevity"] = float(gain_from_brevity(name, before.sum(0), after.sum(0)))
    return tests


def _formula(metric: BleuMetric | Formula) -> Formula:
    return partial(bleu_of, metric) if isinstance(metric, str) else metric
