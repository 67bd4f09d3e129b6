"""What a decoder is trained to minimise."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from longtail.subwords.vocabulary import PAD


@dataclass(frozen=True)
class Objective:
    label_smoothing: float = 0.0
    token_weights: Tensor | None = None  # [V]
    weight_dropout: float = 0.0  # the chance that a position's weight falls back to 1

    def loss(self, features: Tensor, projection: nn.Linear, targets: Tensor) -> Tensor:
        """Eq. 2, summed over the real positions of [B, T, D] features and [B, T] targets."""
        log_p = projection(features).float().log_softmax(-1)
        gold = log_p.gather(-1, targets[..., None]).squeeze(-1)
        smoothing = self.label_smoothing
        losses = -(1 - smoothing) * self._weights(targets) * gold - smoothing * log_p.mean(-1)
        return torch.sum(losses * (targets != PAD))

    def _weights(self, targets: Tensor) -> Tensor:
        if self.token_weights is None:
            return torch.ones_like(targets, dtype=torch.float32)
        weights = self.token_weights[targets]
        if self.weight_dropout:
            weights = weights.masked_fill(torch.rand_like(weights) < self.weight_dropout, 1.0)
        return weights
