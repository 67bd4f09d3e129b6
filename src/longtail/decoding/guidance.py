"""A scorer that rewards a translation for having the terms of its source.

With F the cost that its terms forgive and R their rewards, a finished translation scores

    (log p + F) / length ** length_penalty + R / expected length ** length_penalty

R is not divided by the translation's own length, as that would favour short ones.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from longtail.decoding import matching
from longtail.decoding.matching import FORGIVEN, REWARD, SPELT, Progress
from longtail.decoding.scorers import Options, Rewards, SearchScorer
from longtail.decoding.spelling import SpeltTerm
from longtail.subwords.vocabulary import EOS

_COST_OF_A_MISSING_TERM = 10_000  # at the length limit, where a translation has to end


class Guided(SearchScorer):
    def __init__(
        self,
        inner: SearchScorer,
        terms: Sequence[Sequence[SpeltTerm]],
        ends_word: NDArray[np.bool_],
        expected_lengths: Tensor,
    ) -> None:
        self._inner, self._ends_word, self._expected_lengths = inner, ends_word, expected_lengths
        self._tables, self._progress = matching.begin(terms)
        self._most = torch.tensor([_most_reward(own) for own in terms]).to(expected_lengths)
        self._all_spelt = 2 * (self._progress.left * self._tables.required).sum(1)
        # The last step's options, among which the next step finds what its subwords had cost.
        self._offered = np.zeros((len(terms), 0), np.int64), np.zeros((len(terms), 0))

    def log_probs(self, tokens: Tensor) -> Tensor:
        raise TypeError("rewards are no log-probabilities, so nothing can wrap this scorer")

    def options(self, tokens: Tensor, count: int, first: int, ends: Tensor) -> Options:
        """Offer the model's best subwords, and those that the terms need."""
        forgiven = self._advance(tokens[..., -1].flatten().cpu().numpy())
        wanted = torch.from_numpy(matching.next_subwords(self._tables, self._progress))
        log_p, words = self._inner.best_and(tokens, count, first, ends, wanted.to(tokens.device))
        self._offered = subwords, plain = words.cpu().numpy(), log_p.double().cpu().numpy()
        totals = matching.weigh(self._tables, self._progress, subwords, plain, self._ends_word)
        scores, banks = plain + totals[..., FORGIVEN] - forgiven[:, None], None
        if self._all_spelt.any():
            spelt = totals[..., SPELT]
            lacking = (self._all_spelt[self._progress.sentences, None] - spelt) * (subwords == EOS)
            could_go_on = ends.cpu().numpy()[:, None] > EOS + 1
            scores -= _COST_OF_A_MISSING_TERM * lacking
            scores[(lacking > 0) & could_go_on] = -np.inf
            banks = torch.from_numpy(spelt).to(log_p)
        earned = torch.from_numpy(totals[..., REWARD]).to(log_p)
        rewards = Rewards(earned, self._most, self._expected_lengths, banks)
        return Options(torch.from_numpy(scores).to(log_p), words, rewards)

    def keep_sentences(self, rows: Tensor) -> None:
        self._most, self._expected_lengths = self._most[rows], self._expected_lengths[rows]
        self._inner.keep_sentences(rows)

    def keep_hypotheses(self, rows: Tensor) -> None:
        kept = rows.cpu().numpy()
        self._progress = Progress(*(array[kept] for array in self._progress))
        self._offered = self._offered[0][kept], self._offered[1][kept]
        self._inner.keep_hypotheses(rows)

    def _advance(self, last: NDArray[np.int64]) -> NDArray[np.float64]:
        """Take in each hypothesis's last subword, and return what it has been forgiven so far."""
        subwords, log_p = self._offered
        # A place in the beam that no option could fill has a score of minus infinity already.
        cost = np.where(subwords == last[:, None], log_p, -np.inf).max(1, initial=-1e9)
        totals = matching.advance(self._tables, self._progress, last, cost, self._ends_word)
        return totals[:, FORGIVEN]


def _most_reward(terms: Sequence[SpeltTerm]) -> float:
    best = (max(0.0, *(own.rendering.reward for own in term.spellings)) for term in terms)
    return sum((own * term.times for own, term in zip(best, terms, strict=True)), 0.0)


def room_for_required(terms: Sequence[SpeltTerm]) -> int:
    """Return how many subwords the required terms may take, by which the length limit grows."""
    required = (term for term in terms if term.required)
    return sum(term.times * max(len(own.subwords) for own in term.spellings) for term in required)


def beam_for_required(terms: Sequence[SpeltTerm]) -> int:
    """Return the least beam for a sentence, whose places are shared out among its banks."""
    banks = 1 + 2 * sum(term.times for term in terms if term.required)
    if banks == 1:
        return 1
    return next((beam for beam in (12, 24) if beam > 2 * banks), 48)
