"""Choosing MEMT's length weight on the dev set."""

from collections.abc import Callable, Sequence
from functools import cache

from longtail.combination.lattice import Lattice
from longtail.combination.search import Weights, combine
from longtail.stored import Stored

WEIGHTS_FILE = "weights.json"

# Under uniform match weights a word earns between 0 and 1, so the balance lies in (-1, 0).
_GRID = (-0.2, -0.4, -0.6, -0.8)
_REFINEMENTS = (0.1, 0.05)


class Tuned(Stored):
    weights: Weights
    dev_bleu: float


def tune_length(
    lattices: Sequence[Lattice], beam: int, bleu: Callable[[Sequence[str]], float]
) -> Tuned:
    systems = len(lattices[0].systems)

    @cache
    def dev_bleu(length: float) -> float:
        return bleu(combine(lattices, Weights.uniform(systems, length), beam))

    best = max(_GRID, key=dev_bleu)
    for step in _REFINEMENTS:
        best = max((best, round(best + step, 2), round(best - step, 2)), key=dev_bleu)
    return Tuned(weights=Weights.uniform(systems, best), dev_bleu=dev_bleu(best))
