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
    across_seeds: bool = True  # false if the interval is that of the test set alone

    @classmethod
    def measure(
        cls, effect: Callable[[Kept], BySeed], sentences: int, across_seeds: bool = True
    ) -> Self:
        """Measure an effect, given as a function from the sentences kept to each seed's value.

        The variance between seeds and that of the test set each take their own t quantile
        (Banerjee's interval), which errs wide.
        """
        by_seed, groups = effect(np.ones(sentences, bool)), min(_JACKKNIFE_GROUPS, sentences)
        without = [effect(np.arange(sentences) % groups != g).mean() for g in range(groups)]
        squares = _quantile(max(groups, 2)) ** 2 * (groups - 1) * np.var(without)
        if (seeds := len(by_seed)) > 1 and across_seeds:
            squares += _quantile(seeds) ** 2 * by_seed.var(ddof=1) / seeds
        mean, half = by_seed.mean(), np.sqrt(squares)
        return cls(
            mean=mean, low=mean - half, high=mean + half, seeds=seeds, across_seeds=across_seeds
        )

    def verdict(self, floor: float = 0.0, higher_is_better: bool = True) -> Verdict:
        """Judge the claim that the effect lies beyond `floor`, on the better side."""
        if self.low <= floor <= self.high:
            return "inconclusive"
        return "supported" if (self.low > floor) == higher_is_better else "contradicted"

    def labelled(self, verdict: str) -> str:
        """Add to a verdict what limits it, if anything does."""
        if not self.across_seeds:
            return f"{verdict} (test set)"
        return f"{verdict} (one seed)" if self.seeds == 1 else verdict


def _quantile(samples: int) -> float:
    return float(t.ppf((1 + CONFIDENCE) / 2, samples - 1))


def joint_verdict(parts: Iterable[Verdict]) -> Verdict:
    """A claim holds only if all its parts do."""
    found = set(parts)
    if "contradicted" in found:
        return "contradicted"
    return "supported" if found == {"supported"} else "inconclusive"
