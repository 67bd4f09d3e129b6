"""Losses that add a KL divergence between two predictions to the cross-entropy.

The paired loss is for two runs of one model, which are drawn towards each other. The taught loss
draws a student's prediction towards its teacher's. As in `loss.py`, the logits are overwritten by
their own gradient, and no log-probabilities are kept.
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
from longtail.kernels.linear import product
from longtail.kernels.loss import barred_by, vocabulary_mean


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
