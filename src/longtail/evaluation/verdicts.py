"""The rule that turns an effect into a verdict, from its variance over seeds and sentences."""

from collections.abc import Callable, Iterable
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.stats import t

Verdict = Literal["supported", "contradicted", "inconclusive"]
Kept = NDArray[np.bool_]  # which test sentences count
BySeed = NDArray[np.float64]

CONFIDENCE = 0.95
_JACKKNIFE_GROUPS = 50


class Effect(BaseModel):
    mean: float
    low: float
    high: float
    seeds: int

    @classmethod
    def measure(cls, effect: Callable[[Kept], BySeed], sentences: int) -> Self:
        """Each of the two variances takes its own t quantile (Banerjee), which errs wide."""
        by_seed, groups = effect(np.ones(sentences, bool)), min(_JACKKNIFE_GROUPS, sentences)
        without = [effect(np.arange(sentences) % groups != g).mean() for g in range(groups)]
        squares = _quantile(max(groups, 2)) ** 2 * (groups - 1) * np.var(without)
        if (seeds := len(by_seed)) > 1:
            squares += _quantile(seeds) ** 2 * by_seed.var(ddof=1) / seeds
        mean, half = by_seed.mean(), np.sqrt(squares)
        return cls(mean=mean, low=mean - half, high=mean + half, seeds=seeds)

    def verdict(self, floor: float = 0.0) -> Verdict:
        """On the claim that the effect exceeds `floor`. One seed cannot show its own variance."""
        if self.seeds > 1 and self.low > floor:
            return "supported"
        return "contradicted" if self.seeds > 1 and self.high < floor else "inconclusive"


def _quantile(samples: int) -> float:
    return float(t.ppf((1 + CONFIDENCE) / 2, samples - 1))


def joint_verdict(parts: Iterable[Verdict]) -> Verdict:
    """A claim holds only if all its parts do."""
    found = set(parts)
    if "contradicted" in found:
        return "contradicted"
    return "supported" if found == {"supported"} else "inconclusive"
