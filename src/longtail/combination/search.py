"""Beam search through a lattice, with a beam for each output length."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from operator import mul
from typing import NamedTuple, Self

from pydantic import BaseModel

from longtail.combination.lattice import MATCH_FEATURES, Lattice, Phrase, Run, Used
from longtail.combination.words import join_words


class Weights(BaseModel):
    length: float
    matches: tuple[float, ...]  # MATCH_FEATURES for each system

    @classmethod
    def uniform(cls, systems: int, length: float) -> Self:
        """A word on which all systems agree, in context, earns 1 before its length weight."""
        features = MATCH_FEATURES * systems
        return cls(length=length, matches=(1 / features,) * features)


class Candidate(NamedTuple):
    score: float
    phrases: tuple[Phrase, ...]


State = tuple[Used, tuple[Run, ...]]


def search(lattice: Lattice, weights: Weights, beam: int) -> Candidate:
    @cache
    def moves(used: Used) -> list[tuple[Phrase, int, Used | None]]:
        return [
            (p, lattice.count_words(p), None if lattice.is_final(p) else lattice.use(used, p))
            for p in lattice.next_phrases(used)
        ]

    @cache
    def reward(runs: tuple[Run, ...], phrase: Phrase) -> tuple[tuple[Run, ...], float]:
        runs, features = lattice.match(runs, phrase)
        return runs, sum(map(mul, features, weights.matches))

    systems = len(lattice.systems)
    best = Candidate(-float("inf"), ())
    # Candidates with the same state have the same future, so only the best is kept.
    stacks: dict[int, dict[State, Candidate]] = defaultdict(dict)
    stacks[0][(0,) * systems, (Run(),) * systems] = Candidate(0.0, ())
    while stacks:
        length = min(stacks)
        kept = heapq.nlargest(beam, stacks.pop(length).items(), key=lambda item: item[1].score)
        for (used, runs), candidate in kept:
            for phrase, words, used_after in moves(used):
                runs_after, matches = reward(runs, phrase)
                score = candidate.score + matches + weights.length * words
                if used_after is None:
                    if score > best.score:
                        best = Candidate(score, (*candidate.phrases, phrase))
                    continue
                stack, state = stacks[length + words], (used_after, runs_after)
                if state not in stack or score > stack[state].score:
                    stack[state] = Candidate(score, (*candidate.phrases, phrase))
    return best


def combine(lattices: Sequence[Lattice], weights: Weights, beam: int) -> list[str]:
    return [
        join_words([w for p in search(lattice, weights, beam).phrases for w in lattice.words(p)])
        for lattice in lattices
    ]
