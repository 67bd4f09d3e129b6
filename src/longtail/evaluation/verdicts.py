"""The one rule that gives a difference its interval, its p-value and its verdict.

Two kinds of luck move a difference: which sentences are in the test set, and how each training
went. A paired bootstrap measures the first, and the spread between the seeds the second. All seeds
share the winner of a grid, so their spread cannot show the luck of that choice, which has a
variance of its own.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.optimize import brentq
from scipy.special import stdtrit

from longtail.metrics.names import LENGTH_RATIO

Verdict = Literal["supported", "contradicted", "inconclusive", "needs seeds", "too few sentences"]
Copies = NDArray[np.float64]  # [resamples, sentences]: how often each sentence was drawn
Sides = NDArray[np.float64]  # [2, seeds, resamples]: the system's scores, then its control's

UNTESTABLE = ("needs seeds", "too few sentences")
LEVEL = 0.05
FEWEST_SENTENCES = 30
FEWEST_DIFFERING = 6  # five sentences all favour one side by chance more often than LEVEL
USUAL_SEEDS = 3
MOST_SEEDS = 50  # a forecast looks no further
RESAMPLES = 1000

_RESAMPLES_AT_ONCE = 50  # a sum has columns for every word, where a metric counts by word


class Design(BaseModel):
    """What lies between the two sides of a comparison, and so what its verdict can be about."""

    # Luck of training is "absent" if nothing was trained apart, and "unknown" if only once.
    luck: Literal["absent", "unknown", "measured"]
    paired: bool = True  # whether the sides share a training
    about: str = ""  # the models or outputs that the verdict is limited to, if any


GIVEN_OUTPUTS = Design(luck="absent", about="these outputs")


class Effect(BaseModel):
    """A difference between a system and its control, with the variances that judge it."""

    mean: float
    seeds: int
    design: Design
    seed_variances: list[float]  # between seeds, as `variances_between_seeds` gives them
    test_variance: float  # of the mean, between test sets
    # The part of that which comes from seeds being lucky on different sentences.
    shared_variance: float = 0.0
    choice_variance: float = 0.0  # of the mean, between the points that could have won on dev
    sentences: int
    differing: int  # the sentences on which the two sides' statistics differ

    @classmethod
    def measure(
        cls, score: Callable[[Copies], Sides], sentences: int, differing: int, design: Design
    ) -> Self:
        """Measure a difference, given a function that scores both sides on resampled sentences."""
        observed = score(np.ones((1, sentences)))[..., 0]
        resampled = np.concatenate([score(part.astype(float)) for part in draws(sentences)], -1)
        gains, seeds = resampled[0] - resampled[1], observed.shape[1]
        deviations = gains - gains.mean(0)
        unbiased = sentences / max(sentences - 1, 1)  # as a sample variance divides by n - 1
        return cls(
            mean=round((observed[0] - observed[1]).mean(), 11),
            seeds=seeds,
            design=design,
            seed_variances=variances_between_seeds(observed, design),
            test_variance=unbiased * gains.mean(0).var(),
            shared_variance=unbiased * deviations.var(1).mean() / max(seeds - 1, 1),
            sentences=sentences,
            differing=differing,
        )

    @property
    def has_enough_sentences(self) -> bool:
        return self.sentences >= FEWEST_SENTENCES and not 0 < self.differing < FEWEST_DIFFERING

    @property
    def is_testable(self) -> bool:
        """Whether there are enough sentences and trainings for the verdict to go either way."""
        return self.has_enough_sentences and self.design.luck != "unknown"

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval, or None if the test set is too small to give one."""
        if not self.has_enough_sentences:
            return None
        half = self._half_width(LEVEL, self.seeds)
        return self.mean - half, self.mean + half

    @property
    def covers(self) -> str:
        """The kinds of luck that the interval and the p-value take in."""
        return "seeds and test set" if self.design.luck == "measured" else "test set only"

    def p(self, floor: float = 0.0) -> float | None:
        """Return the two-sided p-value: the level at which the interval just reaches `floor`."""
        if not self.has_enough_sentences:
            return None
        distance = abs(self.mean - floor)
        least = min(max(1 / RESAMPLES, 2.0 ** (1 - self.differing)), 1)

        def overshoot(level: float) -> float:
            return self._half_width(level, self.seeds) - distance

        if distance and overshoot(least) <= 0:
            return least
        return float(brentq(overshoot, least, 1)) if overshoot(1) < 0 else 1.0

    def verdict(self, floor: float = 0.0, higher_is_better: bool = True) -> Verdict:
        """Judge the claim that the effect lies beyond `floor`, on the better side."""
        if not (interval := self.interval):
            return "too few sentences"
        if self.design.luck == "unknown":
            return "needs seeds"
        if interval[0] <= floor <= interval[1]:
            return "inconclusive"
        return "supported" if (self.mean > floor) == higher_is_better else "contradicted"

    def labelled(self, verdict: str, caveats: Iterable[str] = ()) -> str:
        """Add to a verdict the models or outputs that it is limited to, and any other caveats."""
        if verdict in UNTESTABLE:
            return verdict
        limits = [f"about {self.design.about}", *caveats] if self.design.about else [*caveats]
        return f"{verdict} ({'; '.join(limits)})" if limits else verdict

    def verdict_in(self, metric: str, higher_is_better: bool, caveats: Iterable[str] = ()) -> str:
        """Return the labelled verdict on whether a system beats its control in a metric."""
        verdict: str = self.verdict(0, higher_is_better)
        if metric == LENGTH_RATIO:  # neither direction is better
            verdict = {"supported": "longer", "contradicted": "shorter"}.get(verdict, verdict)
        return self.labelled(verdict, caveats)

    def more_seeds(self, floor: float = 0.0) -> int | None:
        """Forecast how many more seeds would settle an open verdict, if the effect is as measured.

        Return None if the verdict is settled, or if no reasonable number of seeds would do.
        """
        verdict = self.verdict(floor)
        if verdict == "needs seeds":
            return USUAL_SEEDS - 1
        if verdict != "inconclusive" or self.design.luck != "measured":
            return None
        for seeds in range(self.seeds + 1, MOST_SEEDS + 1):
            if self._half_width(LEVEL, seeds) < abs(self.mean - floor):
                return seeds - self.seeds
        return None

    def _half_width(self, level: float, seeds: int) -> float:
        """Return the half-width that the interval has at a level, with this many seeds.

        Each kind of luck takes its own t quantile (Banerjee 1961). See docs/verdicts.md.
        """
        by_sentence = squared_quantile(level, self.differing - 1)
        lasting = max(self.test_variance - self.shared_variance, 0)
        test_set_alone = by_sentence * (
            lasting + (self.test_variance - lasting) * self.seeds / seeds
        )
        square = test_set_alone
        if self.design.luck == "measured" and (spread := sum(self.seed_variances)):
            # Two equally noisy sides have twice the degrees of freedom that one has.
            by_seed = squared_quantile(level, (seeds - 1) * spread / max(self.seed_variances))
            square = max(by_seed * spread / seeds + by_sentence * lasting, test_set_alone)
        return float(np.sqrt(square + by_sentence * self.choice_variance))


def variances_between_seeds(scores: NDArray[np.float64], design: Design) -> list[float]:
    """Return the variance of each side's scores [2, seeds], or if paired that of their gap."""
    if scores.shape[1] == 1:
        return []
    samples = [scores[0] - scores[1]] if design.paired else scores
    return [float(sample.var(ddof=1)) for sample in samples]


def squared_quantile(level: float, degrees_of_freedom: float) -> float:
    """Return the square of Student's two-sided critical value."""
    return float(stdtrit(max(degrees_of_freedom, 1), 1 - level / 2)) ** 2


def joint_verdict(parts: Iterable[Verdict]) -> Verdict:
    """A claim holds only if all its parts do."""
    order: list[Verdict] = ["contradicted", "too few sentences", "needs seeds", "inconclusive"]
    found = set(parts)
    return next((verdict for verdict in order if verdict in found), "supported")


@lru_cache(maxsize=4)  # a set and its thirds
def draws(sentences: int) -> list[NDArray[np.uint8]]:
    """Draw the resamples, in batches. They are always the same, so a comparison has one answer."""
    random = np.random.default_rng(0)
    drawn = (random.integers(sentences, size=sentences) for _ in range(RESAMPLES))
    copies = np.array([np.bincount(rows, minlength=sentences).astype(np.uint8) for rows in drawn])
    return np.split(copies, RESAMPLES // _RESAMPLES_AT_ONCE)
