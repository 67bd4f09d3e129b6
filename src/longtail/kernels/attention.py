"""Multi-head attention: over packed sentences in training, and over a cache in search.

Queries are [N, D] rows. Keys and values stand side by side in [M, 2D] rows. Packed sentences need
no padding, transposes or copies.

A search picks the rows of its cache by their numbers. Hypotheses that share a past share its rows,
so reordering a beam moves no keys or values.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd import Function

from longtail.kernels.compiled import (
    Array,
    add_scaled,
    copy,
    dot,
    exp,
    f32,
    helper,
    is_compiled_for,
    kernel,
    largest,
    parallel_range,
    softmax,
    u32,
)
from longtail.kernels.dropout import Mask, draw_mask, factor
from longtail.kernels.packing import Packing
from longtail.kernels.small_products import LANES, multiply, padded, padded_zeros


def attention(
    queries: Tensor,
    keys_values: Tensor,
    asking: Packing,
    seen: Packing,
    heads: int,
    causal: bool,
    dropout: float,
) -> Tensor:
    """Return the same as `plain_attention`. On a CPU, the rows are never unpacked."""
    if not is_compiled_for(queries):
        return plain_attention(queries, keys_values, asking, seen, heads, causal, dropout)
    layout = asking.starts, seen.starts, causal, draw_mask(dropout)
    mixed: Tensor = _Attention.apply(queries, keys_values, layout, heads, seen.mask.size(1))
    return mixed


def cached_attention(queries: Tensor, cache: Tensor, rows: Tensor, heads: int) -> Tensor:
    """Return the same as `plain_cached_attention`. The compiled loop has no gradient."""
    if not is_compiled_for(queries):
        return plain_cached_attention(queries, cache, rows, heads)
    out = torch.empty_like(queries)
    queries_by_head = queries.view(len(queries), heads, -1)
    cache_by_head = cache.view(len(cache), 2 * heads, -1)
    _attend(queries_by_head, cache_by_head, rows, out)
    return out


def plain_attention(
    queries: Tensor,
    keys_values: Tensor,
    asking: Packing,
    seen: Packing,
    heads: int,
    causal: bool,
    dropout: float,
) -> Tensor:
    """Return the attention of each sentence's queries to its own keys and values, as [N, D].

    `asking` is the packing of the queries, and `seen` that of the keys and values.
    """
    visible = None if causal else seen.mask
    unpacked = asking.unpack(queries), seen.unpack(keys_values)
    return asking.pack(padded_attention(*unpacked, visible, heads, dropout))


def plain_cached_attention(queries: Tensor, cache: Tensor, rows: Tensor, heads: int) -> Tensor:
    """Return the attention of [G * K, D] queries to a cache of [M, 2D] keys and values.

    The queries form G groups of K. `rows` is [G, S], and lists the rows of the cache that each
    group sees. A list that is shorter than S is padded with -1.
    """
    grouped = queries.unflatten(0, (len(rows), -1))
    return padded_attention(grouped, cache[rows.clamp(min=0)], rows >= 0, heads).flatten(0, 1)


def padded_attention(
    queries: Tensor, keys_values: Tensor, visible: Tensor | None, heads: int, dropout: float = 0.0
) -> Tensor:
    """Return the attention of padded [B, T, D] queries to [B, S, 2D] keys and values.

    `visible` is a [B, S] mask of the positions that may be seen. If it is None, attention is
    causal: each position sees itself and those before it.
    """
    keys, values = keys_values.unflatten(2, (2, heads, -1)).permute(2, 0, 3, 1, 4)
    mixed = F.scaled_dot_product_attention(
        queries.unflatten(2, (heads, -1)).transpose(1, 2),
        keys,
        values,
        None if visible is None else visible[:, None, None],
        dropout,
        is_causal=visible is None,
    )
    return mixed.transpose(1, 2).flatten(2)


class _Attention(Function):
    @staticmethod
    def forward(
        ctx: Any, queries: Tensor, keys_values: Tensor, layout: Any, heads: int, longest: int
    ) -> Tensor:
        weights, out = torch.empty(len(queries), heads, padded(longest)), torch.empty_like(queries)
        asking_starts = layout[0]
        out[asking_starts[-1] :] = 0  # the loop does not write the filler rows
        _forward(*layout, queries, keys_values, weights, out)
        ctx.layout = layout
        ctx.save_for_backward(queries, keys_values, weights)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        queries, keys_values, _ = ctx.saved_tensors
        asking_starts, seen_starts, _, _ = ctx.layout
        d_queries, d_keys_values = torch.empty_like(queries), torch.empty_like(keys_values)
        # The loop does not write the filler rows.
        d_queries[asking_starts[-1] :] = 0
        d_keys_values[seen_starts[-1] :] = 0
        _backward(*ctx.layout, *ctx.saved_tensors, gradient.contiguous(), d_queries, d_keys_values)
        return d_queries, d_keys_values, None, None, None


@helper
def _widened(rows: Array) -> Array:
    """Return a sentence's rows in fp32. Whole rows stream from memory, where heads would not."""
    matrix = _for_all_heads(len(rows), rows.shape[1])
    for i in range(len(rows)):
        copy(matrix[i], rows[i])
    return matrix


@helper
def _for_all_heads(rows: int, width: int) -> Array:
    """Return a matrix with room for the last head's padding."""
    return padded_zeros(rows, width + LANES)


@helper
def _head(matrix: Array, head: int, size: int) -> Array:
    """Return a head's columns. Their padding overlaps the next head, which is written later."""
    return matrix[:, head * size : head * size + padded(size)]


@helper
def _transposed(matrix: Array, rows: int, columns: int) -> Array:
    result = padded_zeros(columns, rows)
    for i in range(rows):
        for d in range(columns):
            result[d, i] = matrix[i, d]
    return result


@helper
def _write(rows: Array, matrix: Array) -> None:
    for i in range(len(rows)):
        copy(rows[i], matrix[i, : rows.shape[1]])


@helper
def _softmax_rows(scores: Array, columns: int, causal: bool, scale: f32) -> None:
    """Replace the visible part of each row by softmax(scale * part), and the rest by 0."""
    for i in range(len(scores)):
        top = largest(scores[i, : i + 1 if causal else columns])
        for j in range(scores.shape[1]):
            scores[i, j] = scale * (scores[i, j] - top)
    flat = scores.reshape(-1)  # one long loop vectorises better than a short one for each row
    for j in range(len(flat)):
        flat[j] = exp(flat[j])
    for i in range(len(scores)):
        visible, total = i + 1 if causal else columns, f32(0)
        for j in range(scores.shape[1]):
            scores[i, j] = scores[i, j] if j < visible else f32(0)
            total += scores[i, j]
        for j in range(scores.shape[1]):
            scores[i, j] /= total


@helper
def _place(weights: Array, first: int, head: int, rows: int, columns: int) -> tuple[Array, int]:
    """Return the flat part of `weights` that one head of a sentence has, and where that starts.

    Its rows keep their padding, since one long loop vectorises where a row of 14 would not.
    """
    _, heads, longest = weights.shape
    start = (first * heads + head * rows) * longest
    return weights.reshape(-1)[start : start + rows * columns], start


@kernel
def _forward(
    asking: Array,
    seen: Array,
    causal: bool,
    mask: Mask,
    queries: Array,
    keys_values: Array,
    weights: Array,
    out: Array,
) -> None:
    """For each sentence and head: P = softmax(Q Kᵀ / √size), and out = dropout(P) V."""
    heads, width = weights.shape[1], queries.shape[1]
    size = width // heads
    scale = f32(size**-0.5)
    for sentence in parallel_range(len(asking) - 1):
        first, end = asking[sentence], asking[sentence + 1]
        t, s = end - first, seen[sentence + 1] - seen[sentence]
        q = _widened(queries[first:end])
        kv = _widened(keys_values[seen[sentence] : seen[sentence + 1]])
        k_t, scores, mixed = _transposed(kv, s, width), padded_zeros(t, s), _for_all_heads(t, width)
        flat_scores = scores.reshape(-1)
        for h in range(heads):
            multiply(scores, _head(q, h, size), k_t[h * size :], t, size)
            _softmax_rows(scores[:t], s, causal, scale)
            p, start = _place(weights, first, h, t, scores.shape[1])
            for n in range(len(p)):
                p[n] = flat_scores[n]
                flat_scores[n] *= factor(mask, u32(start + n))
            multiply(_head(mixed, h, size), scores, _head(kv, heads + h, size), t, s)
        _write(out[first:end], mixed)


@kernel
def _backward(
    asking: Array,
    seen: Array,
    causal: bool,
    mask: Mask,
    queries: Array,
    keys_values: Array,
    weights: Array,
    gradient: Array,
    d_queries: Array,
    d_keys_values: Array,
) -> None:
    heads, width = weights.shape[1], queries.shape[1]
    size = width // heads
    scale = f32(size**-0.5)
    for sentence in parallel_range(len(asking) - 1):
        first, end = asking[sentence], asking[sentence + 1]
        t, s = end - first, seen[sentence + 1] - seen[sentence]
        q, g = _widened(queries[first:end]), _widened(gradient[first:end])
        kv = _widened(keys_values[seen[sentence] : seen[sentence + 1]])
        v_t = _transposed(kv[:, width:], s, width)
        d_q, d_k, d_v = _for_all_heads(t, width), _for_all_heads(s, width), _for_all_heads(s, width)
        kept, d_scores, sums = padded_zeros(t, s), padded_zeros(t, s), padded_zeros(t, s)
        flat_kept, flat_d, flat_sums = kept.reshape(-1), d_scores.reshape(-1), sums.reshape(-1)
        ones = padded_zeros(s, s)
        ones.fill(1)
        for h in range(heads):
            # With D = dropout(P) * (G Vᵀ), the scores' gradient is D - P * (each row's sum of D).
            multiply(d_scores, _head(g, h, size), v_t[h * size :], t, size)
            p, start = _place(weights, first, h, t, kept.shape[1])
            for n in range(len(p)):
                flat_kept[n] = p[n] * factor(mask, u32(start + n))
                flat_d[n] *= flat_kept[n]
            multiply(sums, d_scores, ones, t, s)
            for n in range(len(p)):
                flat_d[n] = scale * (flat_d[n] - p[n] * flat_sums[n])
            multiply(_head(d_q, h, size), d_scores, _head(kv, h, size), t, s)
            multiply(_head(d_k, h, size), d_scores.T, _head(q, h, size), s, t)
            multiply(_head(d_v, h, size), kept.T, _head(g, h, size), s, t)
        d_kv = d_keys_values[seen[sentence] : seen[sentence + 1]]
        _write(d_queries[first:end], d_q)
        for j in range(s):
            copy(d_kv[j], d_k[j, :width])
            copy(d_kv[j, width:], d_v[j, :width])


@kernel
def _attend(queries: Array, cache: Array, rows: Array, out: Array) -> None:
    _, heads, size = queries.shape
    group, scale = len(queries) // len(rows), f32(size**-0.5)
    for g in parallel_range(len(rows)):
        visible = 0
        while visible < rows.shape[1] and rows[g, visible] >= 0:
            visible += 1
        p, mixed = np.empty(visible, f32), np.empty((heads, size), f32)
        for i in range(g * group, (g + 1) * group):
            mixed.fill(0)
            for h in range(heads):
                for j in range(visible):
                    p[j] = scale * dot(queries[i, h], cache[rows[g, j], h])
                softmax(p)
                for j in range(visible):
                    add_scaled(mixed[h], p[j], cache[rows[g, j], heads + h])
            copy(out[i], mixed.reshape(-1))
