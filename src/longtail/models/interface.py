"""What the trainer and the search need of an architecture.

Shapes: B sentences, K hypotheses a sentence, S source and T target positions, D features.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor, nn


class Memory(NamedTuple):
    states: Tensor  # [B, S, D]
    mask: Tensor  # [B, S], false at padding


class DecoderState(ABC):
    """A decoder part-way through a search. The source side is held once, not for each beam."""

    @abstractmethod
    def step(self, previous: Tensor) -> Tensor:
        """Advance by [B, K] tokens, and give the next position's features [B, K, D]."""

    @abstractmethod
    def keep_sentences(self, rows: Tensor) -> None:
        """Keep these of the B sentences."""

    @abstractmethod
    def keep_hypotheses(self, rows: Tensor) -> None:
        """Go on from these of the B * K hypotheses, which may repeat."""


class Encoder(nn.Module, ABC):
    embedding: nn.Embedding

    @abstractmethod
    def forward(self, source: Tensor) -> Memory:
        """Encode [B, S] tokens."""


class Decoder(nn.Module, ABC):
    embedding: nn.Embedding
    projection: nn.Linear  # features to logits, applied by the loss and by the search

    @abstractmethod
    def forward(self, memory: Memory, previous: Tensor) -> Tensor:
        """Features [B, T, D] for every real position, given the [B, T] tokens before each."""

    @abstractmethod
    def start(self, memory: Memory) -> DecoderState:
        """The state before the first token, with one hypothesis a sentence."""
