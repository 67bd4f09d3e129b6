"""What beam search asks for the scores of the next subword.

One model is a scorer. An ensemble, or a way of decoding, is a scorer that wraps others.
Shapes: B open sentences with K hypotheses each, N = B * K, S source positions, V subwords.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from longtail.errors import LongtailError
from longtail.kernels.best_tokens import best_tokens
from longtail.models.interface import Decoder, Memory


class SearchStep(NamedTuple):
    """What a way of decoding knows of the open hypotheses."""

    prefixes: Tensor  # [N, length]: the subwords that each has so far
    source: Tensor  # [N, S]: its source, ending in EOS and then padded


Adjustment = Callable[[Tensor, SearchStep], Tensor]


class SearchScorer(ABC):
    @abstractmethod
    def log_probs(self, tokens: Tensor) -> Tensor:
        """Advance by the last of [B, K, length] tokens, and score what may follow, as [N, V]."""

    @abstractmethod
    def keep_sentences(self, rows: Tensor) -> None:
        """Keep these of the B sentences."""

    @abstractmethod
    def keep_hypotheses(self, rows: Tensor) -> None:
        """Go on from these of the N hypotheses, which may repeat."""

    def best(self, tokens: Tensor, count: int, first: int, ends: Tensor) -> tuple[Tensor, Tensor]:
        """Return the `count` best scores and their ids, among ids from `first` to `ends` [N]."""
        scores = self.log_probs(tokens)
        ids = torch.arange(scores.size(1), device=scores.device)
        allowed = (ids >= first) & (ids < ends[:, None])
        values, indices = scores.where(allowed, -torch.inf).topk(count)
        return values, indices


class ModelScorer(SearchScorer):
    def __init__(self, decoder: Decoder, memory: Memory) -> None:
        self._decoder, self._state = decoder, decoder.start(memory)

    def log_probs(self, tokens: Tensor) -> Tensor:
        return self._logits(tokens).float().log_softmax(1)

    def best(self, tokens: Tensor, count: int, first: int, ends: Tensor) -> tuple[Tensor, Tensor]:
        """Give the same as the base class does, without writing out the whole distribution."""
        return best_tokens(self._logits(tokens), count, first, ends)

    def keep_sentences(self, rows: Tensor) -> None:
        self._state.keep_sentences(rows)

    def keep_hypotheses(self, rows: Tensor) -> None:
        self._state.keep_hypotheses(rows)

    def _logits(self, tokens: Tensor) -> Tensor:
        logits: Tensor = self._decoder.projection(self._state.step(tokens[..., -1]).flatten(0, 1))
        return logits


class Ensemble(SearchScorer):
    """Gives the mean of its members' probabilities."""

    def __init__(self, members: Sequence[SearchScorer]) -> None:
        self._members = members

    def log_probs(self, tokens: Tensor) -> Tensor:
        return mean_of_probabilities([member.log_probs(tokens) for member in self._members])

    def keep_sentences(self, rows: Tensor) -> None:
        for member in self._members:
            member.keep_sentences(rows)

    def keep_hypotheses(self, rows: Tensor) -> None:
        for member in self._members:
            member.keep_hypotheses(rows)


class Adjusted(SearchScorer):
    """Passes another scorer's log-probabilities through a way of decoding."""

    def __init__(self, inner: SearchScorer, adjust: Adjustment, source: Tensor) -> None:
        self._inner, self._adjust, self._source = inner, adjust, source

    def log_probs(self, tokens: Tensor) -> Tensor:
        plain = self._inner.log_probs(tokens)
        sources = self._source.repeat_interleave(tokens.size(1), dim=0)
        scores = self._adjust(plain, SearchStep(tokens.flatten(0, 1)[:, 1:], sources))
        if not isinstance(scores, Tensor) or scores.shape != plain.shape or scores.isnan().any():
            raise LongtailError(
                f"the decoding's 'adjust' must return scores of the shape that it was given, "
                f"here {list(plain.shape)}, and no NaN"
            )
        return scores.float()

    def keep_sentences(self, rows: Tensor) -> None:
        self._source = self._source[rows]
        self._inner.keep_sentences(rows)

    def keep_hypotheses(self, rows: Tensor) -> None:
        self._inner.keep_hypotheses(rows)


def mean_of_probabilities(log_probs: Sequence[Tensor]) -> Tensor:
    return torch.stack(list(log_probs)).logsumexp(0) - math.log(len(log_probs))
