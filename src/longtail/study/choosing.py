"""Which point of a grid wins. Only the dev set has a say."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple, Self

from longtail.methods.kinds import Metric
from longtail.methods.naming import NamedMethod
from longtail.metrics.names import STANDARD_METRICS
from longtail.settings import Settings
from longtail.store.records import Stored
from longtail.study.experiment import Experiment
from longtail.study.layout import Layout

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from longtail.metrics.scorer import Measurements


# Given an output and a metric, returns its mean dev score, signed so that higher is better.
DevScore = Callable[[str, str], float]


class Choice(Stored):
    """A winner that other systems build on."""

    winner: str


class Decision(NamedTuple):
    winner: str
    is_over_limit: bool  # even the winner loses more to the control than `max_loss` allows


class Contest(Settings):
    """The candidates of one system, and the measurements that decide among them."""

    candidates: tuple[str, ...]
    by: str
    max_loss: dict[str, float]
    control: str | None  # its output
    measurements: dict[str, list[Path]]  # by output, with a file for each seed
    metrics: dict[str, NamedMethod]

    @classmethod
    def of_system(
        cls, experiment: Experiment, layout: Layout, name: str, winner_of: Callable[[str], str]
    ) -> Self:
        """`winner_of` is asked for the control's output, if the choice depends on it."""
        system = experiment.systems[name]
        seeds, control = experiment.seeds_of(name), None
        if system.max_loss and system.against:
            seeds, control = experiment.shared_seeds(name), winner_of(system.against)
        return cls(
            candidates=system.candidates,
            by=system.choose_by or system.metric,
            max_loss=system.max_loss,
            control=control,
            measurements={
                output: [layout.measurements(experiment.name, output, seed) for seed in seeds]
                for output in (*system.candidates, *filter(None, [control]))
            },
            metrics=experiment.metrics,
        )

    def decide(self, load: Callable[[Path], "Measurements"] | None = None) -> Decision:
        # Planning imports this module, and these are slow to load.
        from longtail.metrics.scorer import Measurements
        from longtail.metrics.statistics import align

        load = load or Measurements.load
        metrics = build_metrics(self.metrics)
        sets = {
            output: [load(path).sets for path in paths]
            for output, paths in self.measurements.items()
        }
        if not all("dev" in runs[0] for runs in sets.values()):
            return Decision(self.candidates[0], False)  # only a lone outside system may lack dev

        def dev_score(output: str, name: str) -> float:
            mean = fmean(align(name, metrics[name], [run["dev"]]).score() for run in sets[output])
            return mean if metrics[name].HIGHER_IS_BETTER else -mean

        winner = best_candidate(self.candidates, self.by, self.max_loss, self.control, dev_score)
        return Decision(winner, excess_loss(winner, self.max_loss, self.control, dev_score) > 0)

    def winners_of_resamples(
        self, copies: "NDArray[np.float64]", load: Callable[[Path], "Measurements"]
    ) -> list[str]:
        """Return the winner for each row of `copies`, which counts each dev sentence so often."""
        from longtail.metrics.statistics import align

        if len(self.candidates) == 1:
            return [self.candidates[0]] * len(copies)
        metrics = build_metrics(self.metrics)

        @cache
        def by_seed(output: str, name: str) -> list["NDArray[np.float64]"]:
            sets = (load(path).sets["dev"] for path in self.measurements[output])
            runs = (align(name, metrics[name], [dev]) for dev in sets)
            return [run.formula(copies @ run.matrices[0]) for run in runs]

        def dev_score(row: int, output: str, name: str) -> float:
            mean = fmean(scores[row] for scores in by_seed(output, name))
            return mean if metrics[name].HIGHER_IS_BETTER else -mean

        choose = partial(best_candidate, self.candidates, self.by, self.max_loss, self.control)
        return [choose(partial(dev_score, row)) for row in range(len(copies))]


def best_candidate(
    candidates: Sequence[str],
    by: str,
    max_loss: Mapping[str, float],
    control: str | None,
    dev_score: DevScore,
) -> str:
    """Return the best by one metric, of those that lose no more than `max_loss` to the control.

    If every candidate loses more, the one that comes nearest wins. The first listed wins a tie.
    """

    def merit(candidate: str) -> tuple[float, float]:
        return -excess_loss(candidate, max_loss, control, dev_score), dev_score(candidate, by)

    return max(candidates, key=merit)


def excess_loss(
    candidate: str, max_loss: Mapping[str, float], control: str | None, dev_score: DevScore
) -> float:
    """Return by how much the candidate breaks its worst limit, or 0 if it breaks none."""
    excesses = [
        dev_score(control, metric) - dev_score(candidate, metric) - limit
        for metric, limit in max_loss.items()
        if control
    ]
    return max([0.0, *excesses])


def build_metrics(named: Mapping[str, NamedMethod]) -> dict[str, Metric]:
    """Return the three standard metrics, and then these."""
    standard = {name: NamedMethod(use=name) for name in STANDARD_METRICS}
    return {name: method.build(Metric) for name, method in {**standard, **named}.items()}
