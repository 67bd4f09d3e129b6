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

from longtail.data.vocabulary import EOS, PAD, UNK
from longtail.errors import LongtailError
from longtail.kernels.best_tokens import best_tokens
from longtail.models.interface import Decoder, Memory


class SearchStep(NamedTuple):
    """What a way of decoding knows of the open hypotheses."""

    prefixes: Tensor  # [N, length]: the subwords that each has so far
    source: Tensor  # [N, S]: its source, ending in EOS and then padded


Adjustment = Callable[[Tensor, SearchStep], Tensor]


class Rewards(NamedTuple):
    """What a guided search adds to the log-probabilities. See `guidance.py`."""

    earned: Tensor  # [N, W], by each option's whole hypothesis
    most: Tensor  # [B], that a sentence can earn
    expected_lengths: Tensor  # [B]
    banks: Tensor | None  # [N, W]: how much of the required terms each option has, if any are


class Options(NamedTuple):
    """The W subwords that each hypothesis may go on with."""

    log_p: Tensor  # [N, W]
    words: Tensor  # [N, W]
    rewards: Rewards | None = None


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

    def scores(self, tokens: Tensor, first: int, ends: Tensor) -> Tensor:
        """Return what the best subwords are chosen by, which is `log_probs` unless it samples."""
        return self.log_probs(tokens)

    def best(self, tokens: Tensor, count: int, first: int, ends: Tensor) -> tuple[Tensor, Tensor]:
        """Return the `count` best scores and their ids, among ids from `first` to `ends` [N]."""
        return _best_allowed(self.scores(tokens, first, ends), count, first, ends)

    def best_and(
        self, tokens: Tensor, count: int, first: int, ends: Tensor, wanted: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the same as `best`, followed by the `wanted` [N, X] ids and their scores."""
        scores = self.scores(tokens, first, ends)
        best = _best_allowed(scores, count, first, ends)
        return _followed_by(best, (scores.gather(1, wanted), wanted), ends)

    def options(self, tokens: Tensor, count: int, first: int, ends: Tensor) -> Options:
        return Options(*self.best(tokens, count, first, ends))


def only_allowed(scores: Tensor, first: int, ends: Tensor) -> Tensor:
    """Return the scores [N, V], with -inf for all but the ids from `first` to `ends` [N]."""
    ids = torch.arange(scores.size(1), device=scores.device)
    return scores.where((ids >= first) & (ids < ends[:, None]), -torch.inf)


def _best_allowed(scores: Tensor, count: int, first: int, ends: Tensor) -> tuple[Tensor, Tensor]:
    values, indices = only_allowed(scores, first, ends).topk(count)
    return values, indices


def _followed_by(
    best: tuple[Tensor, Tensor], wanted: tuple[Tensor, Tensor], ends: Tensor
) -> tuple[Tensor, Tensor]:
    """Join two lists of scores and ids. Padding, repeats and all at the limit score -inf."""
    (best_scores, best_ids), (scores, ids) = best, wanted
    is_listed = (ids[..., None] == best_ids.where(best_scores.isfinite(), PAD)[:, None]).any(2)
    scores = scores.where((ids != PAD) & (ends[:, None] > EOS + 1) & ~is_listed, -torch.inf)
    return torch.cat([best_scores, scores], dim=1), torch.cat([best_ids, ids], dim=1)


class ModelScorer(SearchScorer):
    def __init__(self, decoder: Decoder, memory: Memory) -> None:
        self._decoder, self._state = decoder, decoder.start(memory)

    def log_probs(self, tokens: Tensor) -> Tensor:
        return self._logits(tokens).float().log_softmax(1)

    def best(self, tokens: Tensor, count: int, first: int, ends: Tensor) -> tuple[Tensor, Tensor]:
        """Give the same as the base class does, without writing out the whole distribution."""
        return best_tokens(self._logits(tokens), count, first, ends)

    def best_and(
        self, tokens: Tensor, count: int, first: int, ends: Tensor, wanted: Tensor
    ) -> tuple[Tensor, Tensor]:
        logits = self._logits(tokens)
        scores, ids = best_tokens(logits, count, first, ends)
        normaliser = logits.gather(1, ids[:, :1]).float() - scores[:, :1]
        return _followed_by((scores, ids), (logits.gather(1, wanted) - normaliser, wanted), ends)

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
        if plain.isnan().any():
            return plain  # the fault is the model's, and the search says so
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


class OnDevice(SearchScorer):
    """Runs a scorer on a GPU for a search that keeps its beams on the CPU.

    A step then waits for the GPU once, and not at each of the search's decisions.
    """

    def __init__(self, inner: SearchScorer, device: torch.device) -> None:
        self._inner, self._device = inner, device

    def log_probs(self, tokens: Tensor) -> Tensor:
        return self._inner.log_probs(self._sent(tokens)).cpu()

    def options(self, tokens: Tensor, count: int, first: int, ends: Tensor) -> Options:
        log_p, words, rewards = self._inner.options(
            self._sent(tokens), count, first, self._sent(ends)
        )
        if rewards:
            earned, most, expected_lengths, banks = rewards
            banks = None if banks is None else banks.cpu()
            rewards = Rewards(earned.cpu(), most.cpu(), expected_lengths.cpu(), banks)
        return Options(log_p.cpu(), words.cpu(), rewards)

    def keep_sentences(self, rows: Tensor) -> None:
        self._inner.keep_sentences(self._sent(rows))

    def keep_hypotheses(self, rows: Tensor) -> None:
        self._inner.keep_hypotheses(self._sent(rows))

    def _sent(self, tensor: Tensor) -> Tensor:
        return tensor.to(self._device, non_blocking=True)


class WithUnknown(SearchScorer):
    """Offers UNK beside another scorer's best subwords, which never include it."""

    def __init__(self, inner: SearchScorer) -> None:
        self._inner = inner

    def log_probs(self, tokens: Tensor) -> Tensor:
        return self._inner.log_probs(tokens)

    def best(self, tokens: Tensor, count: int, first: int, ends: Tensor) -> tuple[Tensor, Tensor]:
        return self.best_and(tokens, count, first, ends, ends.new_empty(len(ends), 0))

    def best_and(
        self, tokens: Tensor, count: int, first: int, ends: Tensor, wanted: Tensor
    ) -> tuple[Tensor, Tensor]:
        unknown = torch.where((wanted == UNK).any(1, keepdim=True), PAD, UNK)
        return self._inner.best_and(tokens, count, first, ends, torch.cat([wanted, unknown], 1))

    def keep_sentences(self, rows: Tensor) -> None:
        self._inner.keep_sentences(rows)

    def keep_hypotheses(self, rows: Tensor) -> None:
        self._inner.keep_hypotheses(rows)


def mean_of_probabilities(log_probs: Sequence[Tensor]) -> Tensor:
    return torch.stack(list(log_probs)).logsumexp(0) - math.log(len(log_probs))
