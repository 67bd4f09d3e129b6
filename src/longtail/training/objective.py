"""What a decoder is trained to minimise."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from longtail.kernels.loss import Terms, projected_loss
from longtail.kernels.packing import Packing
from longtail.subwords.vocabulary import PAD


@dataclass(frozen=True)
class Objective:
    terms: Terms
    token_weights: Tensor | None = None  # [V]
    weight_dropout: float = 0.0  # the chance that a position's weight falls back to 1
    share: float = 1.0  # this decoder's weight among a model's decoders

    def loss(self, features: Tensor, projection: nn.Linear, targets: Tensor) -> Tensor:
        """Eq. 2, summed over the real positions of [B, T, D] features and [B, T] targets."""
        rows = Packing(targets != PAD)
        gold = rows.pack(targets)
        weights, gold = self._weights(gold), gold.where(rows.is_real(), -1)
        return projected_loss(rows.pack(features), projection, gold, weights, self.terms)

    def _weights(self, targets: Tensor) -> Tensor:
        if self.token_weights is None:
            return torch.ones_like(targets, dtype=torch.float32)
        weights = self.token_weights[targets]
        if self.weight_dropout:
            weights = weights.masked_fill(torch.rand_like(weights) < self.weight_dropout, 1.0)
        return weights


LIKELIHOOD = Objective(Terms())  # Eq. 1
