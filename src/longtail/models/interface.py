"""What the trainer and the search need of an architecture.

Shapes: B sentences, K hypotheses a sentence, S source and T target positions, D features.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn


class Memory(NamedTuple):
    states: Tensor  # [B, S, D]
    mask: Tensor  # [B, S], false at padding


@dataclass
class DecoderState:
    """What a decoder keeps between steps. The source side is held once, not for each beam."""

    per_sentence: list[Tensor]  # each [B, ...]
    per_hypothesis: list[Tensor]  # each [B * K, ...]

    def keep_sentences(self, rows: Tensor) -> None:
        self.per_sentence = [tensor.index_select(0, rows) for tensor in self.per_sentence]

    def keep_hypotheses(self, rows: Tensor) -> None:
        self.per_hypothesis = [tensor.index_select(0, rows) for tensor in self.per_hypothesis]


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
        """Features [B, T, D] for every position, given the [B, T] tokens before each."""

    @abstractmethod
    def start(self, memory: Memory) -> DecoderState:
        """The state before the first token, with one hypothesis a sentence."""

    @abstractmethod
    def step(self, previous: Tensor, state: DecoderState) -> Tensor:
        """Features [B, K, D] for the position after [B, K] tokens. Advances `state`."""
