"""Which point of a grid is reported. Only the dev set has a say."""

from collections.abc import Callable, Mapping, Sequence

from longtail.stored import Stored

# Given an output and a metric, returns its mean dev score, signed so that higher is better.
DevScore = Callable[[str, str], float]


class Choice(Stored):
    """A winner that other systems build on."""

    winner: str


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
