"""A back-off n-gram model as an automaton, whose state is the longest n-gram just seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from longtail.combination.compiled import Array, compiled, inner

UNKNOWN, START, END = range(3)
SPECIAL_WORDS = ("<unk>", "<s>", "</s>")


class Automaton(NamedTuple):
    """Node 0 is the empty n-gram and node w + 1 is word w. Children are sorted by word."""

    word: Array
    log_p: Array  # base 10
    backoff: Array
    first_child: Array
    suffix: Array  # the node of the longest shorter n-gram that ends the same way


class Ngrams(NamedTuple):
    """Those of one order, sorted by context and then by word."""

    context: Array  # indices into the order below
    word: Array
    log_p: Array
    backoff: Array


@dataclass(frozen=True)
class LanguageModel:
    ids: dict[str, int]
    orders: Sequence[Ngrams]
    automaton: Automaton

    @classmethod
    def of(cls, ids: dict[str, int], orders: Sequence[Ngrams]) -> Self:
        firsts = np.cumsum([0, 1, *(len(order.word) for order in orders)])
        parents = np.concatenate(
            [o.context + first for o, first in zip(orders, firsts, strict=False)]
        )
        word, log_p, backoff = (
            np.concatenate([[0], *column]) for column in list(zip(*orders, strict=True))[1:]
        )
        automaton = Automaton(
            word.astype(np.int32),
            log_p.astype(np.float32),
            backoff.astype(np.float32),
            (1 + np.searchsorted(parents, np.arange(len(word) + 1))).astype(np.int32),
            np.zeros(len(word), np.int32),
        )
        _link_suffixes(automaton, parents)
        return cls(ids, orders, automaton)

    @classmethod
    def absent(cls) -> Self:
        """Every word is unknown, and costs nothing."""
        zeros = np.zeros(len(SPECIAL_WORDS), np.int64)
        return cls.of({}, [Ngrams(zeros, np.arange(len(zeros)), zeros, zeros)])

    def log_p(self, context: Sequence[int], word: int) -> float:
        state = 0
        for earlier in context:
            state = score(self.automaton, state, earlier)[1]
        return score(self.automaton, state, word)[0]


@inner
def _child(model: Automaton, node: int, word: int) -> int:
    if node == 0:
        return word + 1
    low, end = model.first_child[node], model.first_child[node + 1]
    high = end
    while low < high:
        middle = (low + high) // 2
        if model.word[middle] < word:
            low = middle + 1
        else:
            high = middle
    return low if low < end and model.word[low] == word else 0


@inner
def score(model: Automaton, state: int, word: int) -> tuple[float, int]:
    """The word's log-probability, and the next state."""
    log_p, node = 0.0, _child(model, state, word)
    while not node:
        log_p += model.backoff[state]
        state = model.suffix[state]
        node = _child(model, state, word)
    log_p += model.log_p[node]
    # Forgetting what no later word can use lets more hypotheses merge.
    while (
        node and model.first_child[node] == model.first_child[node + 1] and not model.backoff[node]
    ):
        node = model.suffix[node]
    return log_p, node


@compiled
def _link_suffixes(model: Automaton, parents: Array) -> None:
    for node in range(model.first_child[1], len(model.word)):
        shorter = model.suffix[parents[node - 1]]
        while not _child(model, shorter, model.word[node]):
            shorter = model.suffix[shorter]
        model.suffix[node] = _child(model, shorter, model.word[node])
