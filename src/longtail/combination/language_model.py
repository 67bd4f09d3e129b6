"""A back-off n-gram model as an automaton, whose state is the longest n-gram just seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from longtail.combination.compiled import Array, compiled, inner

UNKNOWN, START, END = range(3)
SPECIAL_WORDS = ("<unk>", "<s>", "</s>")


class Automaton(NamedTuple):
    """The n-grams as a tree, in arrays that are indexed by node, for the compiled search.

    Node 0 is the empty n-gram, and node w + 1 is word w. A node's children are sorted by word.
    """

    word: Array
    log_p: Array  # base 10
    backoff: Array
    first_child: Array
    suffix: Array  # the node of the longest shorter n-gram that ends the same way


class Ngrams(NamedTuple):
    """The n-grams of one order, sorted by context and then by word."""

    context: Array  # indices into the order below
    word: Array
    log_p: Array
    backoff: Array


@dataclass(frozen=True)
class LanguageModel:
    """An n-gram model: its words' ids, its n-grams by order, and their automaton."""

    ids: dict[str, int]
    orders: Sequence[Ngrams]
    automaton: Automaton

    @classmethod
    def of(cls, ids: dict[str, int], orders: Sequence[Ngrams]) -> Self:
        """Build the model, and its automaton, from the n-grams of each order."""
        # The first node of each order, starting with the empty n-gram's.
        firsts = np.cumsum([0, 1, *(len(order.word) for order in orders)])
        parents = np.concatenate(
            [order.context + first for order, first in zip(orders, firsts, strict=False)]
        )
        word = np.concatenate([[0], *(order.word for order in orders)])
        log_p = np.concatenate([[0], *(order.log_p for order in orders)])
        backoff = np.concatenate([[0], *(order.backoff for order in orders)])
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
        """Return a stand-in for no model, in which every word is unknown and costs nothing."""
        zeros = np.zeros(len(SPECIAL_WORDS), np.int64)
        return cls.of({}, [Ngrams(zeros, np.arange(len(zeros)), zeros, zeros)])

    def log_p(self, context: Sequence[int], word: int) -> float:
        """Return the base-10 log-probability of `word` after the words of `context`."""
        state = 0
        for earlier in context:
            state = score(self.automaton, state, earlier)[1]
        return score(self.automaton, state, word)[0]


@inner
def _child(model: Automaton, node: int, word: int) -> int:
    """Return the node that extends `node` by `word`, or 0 if there is none."""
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
    """Return the word's log-probability in `state`, and the next state."""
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
    """Fill in `model.suffix`. `parents[node - 1]` is the parent of each node."""
    for node in range(model.first_child[1], len(model.word)):
        shorter = model.suffix[parents[node - 1]]
        while not _child(model, shorter, model.word[node]):
            shorter = model.suffix[shorter]
        model.suffix[node] = _child(model, shorter, model.word[node])
