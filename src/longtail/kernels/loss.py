"""The output projection and the loss in one, with the gradient formed in the forward pass.

Logits are made a chunk of rows at a time and overwritten by their own gradient, so no [positions,
vocabulary] tensor is kept, and none is ever fp32 unless the products are.

The paired loss is for two predictions of the same targets, which are also drawn towards each other.
The taught loss draws a student's prediction towards its teacher's. Their logits are overwritten in
the same way, and no log-probabilities are kept.
"""

import math
from collections.abc import Callable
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


class PairTerms(NamedTuple):
    """The coefficients of the loss of a position with the predictions p and q, which is

        (1 - share) CE(p) + share CE(q) + divergence KL(p || q) + reverse_divergence KL(q || p)

    CE is the cross-entropy with label smoothing, whose gold term has the position's weight.
    """

    smoothing: float = 0.0
    share: float = 0.0
    divergence: float = 0.0
    reverse_divergence: float = 0.0


class TaughtTerms(NamedTuple):
    """The coefficients of the loss of a position with the teacher's p and the student's q, which is

        likelihood CE(q) + divergence KL(p || q)

    CE is as in `PairTerms`. In the divergence, both predictions are at the `temperature`.
    """

    smoothing: float
    likelihood: float
    divergence: float
    temperature: float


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


def plain_paired_losses(
    logits: Tensor, targets: Tensor, weights: Tensor, terms: PairTerms, barred: Tensor | None = None
) -> Tensor:
    """Return the [N] losses of [2, N, V] logits. `barred` is as in `plain_loss`."""
    log_p, log_q = logits.float().log_softmax(2)
    first, second = (
        cross_entropies(log_probs, targets, weights, terms.smoothing, barred)
        for log_probs in (log_p, log_q)
    )
    pull = terms.divergence * log_p.exp() - terms.reverse_divergence * log_q.exp()
    divergences = (pull * (log_p - log_q)).sum(1)
    losses: Tensor = (1 - terms.share) * first + terms.share * second + divergences
    return losses


def paired_losses(
    features: Tensor, projection: nn.Linear, targets: Tensor, weights: Tensor, terms: PairTerms
) -> Tensor:
    """Return `plain_paired_losses` of `projection(features)`, for [2, N, D] features."""
    barred = barred_by(projection)
    if barred is not None or not is_compiled_for(features):
        return plain_paired_losses(projection(features), targets, weights, terms, barred)

    def overwrite(logits: Tensor, losses: Tensor) -> None:
        _overwrite_with_gradients(*logits.chunk(2), targets, weights, *map(f32, terms), losses)

    losses: Tensor = _LossesByRow.apply(features, projection.weight, projection.bias, overwrite)
    return losses


def plain_taught_losses(
    logits: Tensor,
    taught: Tensor,
    targets: Tensor,
    weights: Tensor,
    terms: TaughtTerms,
    barred: Tensor | None = None,
) -> Tensor:
    """Return the [N] losses of a student's [N, V] logits, given those that it is `taught`."""
    log_probs = logits.float().log_softmax(1)
    likelihoods = cross_entropies(log_probs, targets, weights, terms.smoothing, barred)
    log_p, log_q = ((each.float() / terms.temperature).log_softmax(1) for each in (taught, logits))
    divergences = (log_p.exp() * (log_p - log_q)).sum(1)
    return terms.likelihood * likelihoods + terms.divergence * divergences


def taught_losses(
    features: Tensor,
    projection: nn.Linear,
    taught: Tensor,
    targets: Tensor,
    weights: Tensor,
    terms: TaughtTerms,
) -> Tensor:
    """Return `plain_taught_losses` of `projection(features)`, for [N, D] features."""
    barred = barred_by(projection)
    if barred is not None or not is_compiled_for(features):
        return plain_taught_losses(projection(features), taught, targets, weights, terms, barred)

    def overwrite(logits: Tensor, losses: Tensor) -> None:
        _overwrite_with_taught_gradient(logits, taught, targets, weights, *map(f32, terms), losses)

    losses: Tensor = _LossesByRow.apply(features, projection.weight, projection.bias, overwrite)
    return losses


def cross_entropies(
    log_probs: Tensor, targets: Tensor, weights: Tensor, smoothing: float, barred: Tensor | None
) -> Tensor:
    """Return each target's cross-entropy with label smoothing, whose gold term is weighted."""
    gold = log_probs.gather(-1, targets[..., None]).squeeze(-1)
    return -(1 - smoothing) * weights * gold - smoothing * vocabulary_mean(log_probs, barred)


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


class _LossesByRow(Function):
    """The [N] losses of [..., N, D] features, by a kernel that puts its gradient in the logits."""

    @staticmethod
    def forward(
        ctx: Any,
        features: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        overwrite: Callable[[Tensor, Tensor], None],
    ) -> Tensor:
        dtype = product_dtype(features)
        features, weight = features.to(dtype), weight.to(dtype)
        logits = product(features.flatten(0, -2), weight, bias)
        overwrite(logits, losses := torch.empty(features.size(-2)))
        ctx.save_for_backward(features, weight, logits)
        return losses

    @staticmethod
    def backward(ctx: Any, d_losses: Tensor) -> tuple[Tensor | None, ...]:
        features, weight, d_logits = ctx.saved_tensors
        rows, scales = features.flatten(0, -2), d_losses.expand(features.shape[:-1]).reshape(-1, 1)
        d_rows = product(d_logits, weight.T) * scales
        d_weight = d_logits.T @ (rows * scales).to(rows.dtype)
        d_bias = (scales.T.to(rows.dtype) @ d_logits)[0] if ctx.needs_input_grad[2] else None
        return d_rows.view(features.shape), d_weight, d_bias, None


@kernel
def _overwrite_with_gradients(
    first: Array,
    second: Array,
    targets: Array,
    weights: Array,
    smoothing: f32,
    share: f32,
    divergence: f32,
    reverse_divergence: f32,
    losses: Array,
) -> None:
    size = first.shape[1]
    for n in parallel_range(len(first)):
        p_row, q_row, gold = first[n], second[n], targets[n]
        p_top, q_top = largest(p_row), largest(q_row)
        p_total, q_total, p_gap, q_gap = f32(0), f32(0), f32(0), f32(0)
        p_sum, q_sum = f32(0), f32(0)
        for v in range(size):
            p_shifted, q_shifted = widen(p_row[v]) - p_top, widen(q_row[v]) - q_top
            p_mass, q_mass = exp(p_shifted), exp(q_shifted)
            p_total += p_mass
            q_total += q_mass
            p_gap += p_mass * (p_shifted - q_shifted)
            q_gap += q_mass * (q_shifted - p_shifted)
            p_sum += p_shifted
            q_sum += q_shifted
        p_log_total, q_log_total = f32(math.log(p_total)), f32(math.log(q_total))
        p_to_q = p_gap / p_total - p_log_total + q_log_total
        q_to_p = q_gap / q_total - q_log_total + p_log_total
        p_norm, q_norm = p_top + p_log_total, q_top + q_log_total
        p_gold, q_gold = widen(p_row[gold]) - p_norm, widen(q_row[gold]) - q_norm
        pull, p_share = (f32(1) - smoothing) * weights[n], f32(1) - share
        losses[n] = (
            -p_share * (pull * p_gold + smoothing * (p_sum / size - p_log_total))
            - share * (pull * q_gold + smoothing * (q_sum / size - q_log_total))
            + divergence * p_to_q
            + reverse_divergence * q_to_p
        )

        p_push = p_share * (pull + smoothing) - divergence * p_to_q + reverse_divergence
        q_push = share * (pull + smoothing) - reverse_divergence * q_to_p + divergence
        p_floor, q_floor = p_share * smoothing / f32(size), share * smoothing / f32(size)
        for v in range(size):
            log_p, log_q = widen(p_row[v]) - p_norm, widen(q_row[v]) - q_norm
            p, q, gap = exp(log_p), exp(log_q), log_p - log_q
            is_gold = pull if v == gold else f32(0)
            d_p = p * (p_push + divergence * gap) - reverse_divergence * q - p_floor
            d_q = q * (q_push - reverse_divergence * gap) - divergence * p - q_floor
            put(p_row, v, d_p - p_share * is_gold)
            put(q_row, v, d_q - share * is_gold)


@kernel
def _overwrite_with_taught_gradient(
    logits: Array,
    taught: Array,
    targets: Array,
    weights: Array,
    smoothing: f32,
    likelihood: f32,
    divergence: f32,
    temperature: f32,
    losses: Array,
) -> None:
    size, cooling = logits.shape[1], f32(1) / temperature
    for n in parallel_range(len(logits)):
        row, p_row, gold = logits[n], taught[n], targets[n]
        top, p_top = largest(row), largest(p_row)
        total, mean, p_total, q_total, gap = f32(0), f32(0), f32(0), f32(0), f32(0)
        for v in range(size):
            shifted, p_shifted = widen(row[v]) - top, widen(p_row[v]) - p_top
            p_mass = exp(cooling * p_shifted)
            total += exp(shifted)
            mean += shifted
            p_total += p_mass
            q_total += exp(cooling * shifted)
            gap += p_mass * (p_shifted - shifted)
        log_total, pull = f32(math.log(total)), (f32(1) - smoothing) * weights[n]
        gold_term = pull * (widen(row[gold]) - top - log_total)
        cross_entropy = -gold_term - smoothing * (mean / size - log_total)
        p_to_q = cooling * gap / p_total + f32(math.log(q_total / p_total))
        losses[n] = likelihood * cross_entropy + divergence * p_to_q

        push, floor = (pull + smoothing) / total, smoothing / f32(size)
        p_scale, q_scale = divergence * cooling / p_total, divergence * cooling / q_total
        for v in range(size):
            shifted, p_shifted = widen(row[v]) - top, widen(p_row[v]) - p_top
            d_cross_entropy = push * exp(shifted) - floor - (pull if v == gold else f32(0))
            d_divergence = q_scale * exp(cooling * shifted) - p_scale * exp(cooling * p_shifted)
            put(row, v, likelihood * d_cross_entropy + d_divergence)
