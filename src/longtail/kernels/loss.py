"""The output projection and the loss in one, with the gradient formed in the forward pass.

Logits are made a chunk of rows at a time and overwritten by their own gradient, so no [positions,
vocabulary] tensor is kept, and none is ever fp32 unless the products are.
"""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd import Function

from longtail.kernels.compiled import (
    Array,
    exp,
    f32,
    is_compiled_for,
    kernel,
    largest,
    parallel_range,
    product_dtype,
    put,
    widen,
)
from longtail.kernels.linear import NEVER, BarringProjection, product

_LOGITS_IN_A_CHUNK = {"cpu": 1 << 24, "cuda": 1 << 27}


class Terms(NamedTuple):
    """The coefficients of the loss. With the defaults, it is the weighted cross-entropy.

    The loss of a position is (1 - smoothing) w f (-log p) + smoothing mean(-log p) - alpha H.

    Here p is the probability of the target, except in the mean, which is over the vocabulary. w is
    the position's weight, H the entropy, and alpha is `entropy_alpha`. The focal factor f carries
    no gradient, and is (1 - p) ** focal_gamma + focal_offset.
    """

    smoothing: float = 0.0
    focal_gamma: float = 0.0
    focal_offset: float = 0.0
    entropy_alpha: float = 0.0


def plain_loss(
    logits: Tensor, targets: Tensor, weights: Tensor, terms: Terms, barred: Tensor | None = None
) -> Tensor:
    """Return the loss summed over [N, V] logits. Rows whose target is below 0 are ignored.

    The `barred` ids, whose logits are NEVER, do not count as part of the vocabulary.
    """
    log_p = logits.float().log_softmax(1)
    gold = log_p.gather(1, targets.clamp(min=0)[:, None]).squeeze(1)
    focal = (1 - gold.detach().exp()) ** terms.focal_gamma + terms.focal_offset
    mean = vocabulary_mean(log_p, barred)
    losses = -(1 - terms.smoothing) * weights * focal * gold - terms.smoothing * mean
    if terms.entropy_alpha:
        losses = losses + terms.entropy_alpha * (log_p.exp() * log_p).sum(1)
    return torch.sum(losses * (targets >= 0))


def projected_loss(
    features: Tensor, projection: nn.Linear, targets: Tensor, weights: Tensor, terms: Terms
) -> Tensor:
    """Return the same as `plain_loss` of `projection(features)`, for [N, D] features."""
    inputs = features, projection.weight, projection.bias, barred_by(projection), targets, weights
    loss: Tensor = _ProjectedLoss.apply(*inputs, terms, torch.is_grad_enabled())
    return loss


def barred_by(projection: nn.Linear) -> Tensor | None:
    """Return the ids that are no part of an output layer's distribution."""
    return projection.barred if isinstance(projection, BarringProjection) else None


def vocabulary_mean(log_p: Tensor, barred: Tensor | None) -> Tensor:
    """Return the mean over the last dimension without the barred ids, as label smoothing needs."""
    if barred is None:
        return log_p.mean(-1)
    return log_p.index_fill(-1, barred, 0).sum(-1) / (log_p.size(-1) - len(barred))


class _ProjectedLoss(Function):
    @staticmethod
    def forward(
        ctx: Any,
        features: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        barred: Tensor | None,
        targets: Tensor,
        weights: Tensor,
        terms: Terms,
        training: bool,
    ) -> Tensor:
        dtype = product_dtype(features)
        features, weight = features.to(dtype), weight.to(dtype)
        rows = max(_LOGITS_IN_A_CHUNK[features.device.type] // len(weight), 1)
        losses, d_features = [], []
        d_weight = d_bias = None
        chunks = zip(features.split(rows), targets.split(rows), weights.split(rows), strict=True)
        for x, gold, w in chunks:
            loss, d_logits = _loss_and_gradient(product(x, weight, bias), gold, w, terms, barred)
            losses.append(loss)
            if training:
                d_features.append(product(d_logits, weight.T))
                d_weight = _accumulate(d_weight, d_logits.T @ x)
                if bias is not None:
                    d_bias = _accumulate(d_bias, d_logits.sum(0))
        if training:
            ctx.gradients = torch.cat(d_features).float(), d_weight, d_bias
        return torch.stack(losses).sum()

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        # Once the context no longer holds the gradients, autograd can keep them without a copy.
        d_features, d_weight, d_bias = ctx.gradients
        del ctx.gradients
        d_features.mul_(scale)
        d_weight.mul_(scale)
        if d_bias is not None:
            d_bias.mul_(scale)
        return d_features, d_weight, d_bias, None, None, None, None, None


def _accumulate(total: Tensor | None, part: Tensor) -> Tensor:
    return part.float() if total is None else total.add_(part)


def _loss_and_gradient(
    logits: Tensor, targets: Tensor, weights: Tensor, terms: Terms, barred: Tensor | None
) -> tuple[Tensor, Tensor]:
    """Return the summed loss and its gradient by the logits, which may be overwritten."""
    if barred is not None:
        logits.index_fill_(1, barred, NEVER)
    if is_compiled_for(logits):
        losses, ids = torch.empty(len(logits)), targets.new_empty(0) if barred is None else barred
        _overwrite_with_gradient(logits, targets, weights, ids, *map(f32, terms), losses)
        return losses.sum(), logits
    with torch.enable_grad():
        loss = plain_loss(logits.requires_grad_(), targets, weights, terms, barred)
    return loss.detach(), torch.autograd.grad(loss, logits)[0]


@kernel
def _overwrite_with_gradient(
    logits: Array,
    targets: Array,
    weights: Array,
    barred: Array,
    smoothing: f32,
    gamma: f32,
    offset: f32,
    alpha: f32,
    losses: Array,
) -> None:
    size = logits.shape[1]
    smoothed = size - len(barred)
    for n in parallel_range(len(logits)):
        row = logits[n]
        if targets[n] < 0:
            row.fill(0)
            losses[n] = 0
            continue
        top = largest(row)
        total, expected, mean = f32(0), f32(0), f32(0)
        for v in range(size):
            shifted = widen(row[v]) - top
            mass = exp(shifted)
            total += mass
            expected += mass * shifted
            mean += shifted
        for v in barred:
            mean -= widen(row[v]) - top
        log_total = f32(math.log(total))
        entropy = log_total - expected / total
        gold = widen(row[targets[n]]) - top - log_total
        focal = max(f32(1) - exp(gold), f32(0)) ** gamma + offset
        pull = (f32(1) - smoothing) * weights[n] * focal
        losses[n] = -pull * gold - smoothing * (mean / smoothed - log_total) - alpha * entropy

        push, floor = pull + smoothing + alpha * entropy, smoothing / f32(smoothed)
        for v in range(size):
            log_p = widen(row[v]) - top - log_total
            put(row, v, exp(log_p) * (push + alpha * log_p) - floor)
        for v in barred:
            put(row, v, f32(0))
        # The target's entry is computed afresh in fp32, because its terms cancel near p = 1.
        put(row, targets[n], exp(gold) * (push + alpha * gold) - floor - pull)
