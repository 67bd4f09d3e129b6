"""Multi-head attention over packed sentences, without padding, transposes or copies.

Queries are [N, D] rows. Keys and values stand side by side in [M, 2D] rows.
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
    f32,
    helper,
    is_compiled_for,
    kernel,
    parallel_range,
    softmax,
    u32,
)
from longtail.kernels.dropout import Mask, draw_mask, factor
from longtail.kernels.packing import Packing


def padded_attention(
    queries: Tensor, keys_values: Tensor, visible: Tensor | None, heads: int, dropout: float = 0.0
) -> Tensor:
    """On [B, T, D] and [B, S, 2D]. Without a [B, S] mask, each position sees those up to itself."""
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


def plain_attention(
    queries: Tensor,
    keys_values: Tensor,
    asking: Packing,
    seen: Packing,
    heads: int,
    causal: bool,
    dropout: float,
) -> Tensor:
    visible = None if causal else seen.mask
    padded = asking.unpack(queries), seen.unpack(keys_values)
    return asking.pack(padded_attention(*padded, visible, heads, dropout))


def attention(
    queries: Tensor,
    keys_values: Tensor,
    asking: Packing,
    seen: Packing,
    heads: int,
    causal: bool,
    dropout: float,
) -> Tensor:
    if not is_compiled_for(queries):
        return plain_attention(queries, keys_values, asking, seen, heads, causal, dropout)
    layout = asking.starts, seen.starts, causal, draw_mask(dropout)
    mixed: Tensor = _Attention.apply(queries, keys_values, layout, heads, seen.mask.size(1))
    return mixed


class _Attention(Function):
    @staticmethod
    def forward(
        ctx: Any, queries: Tensor, keys_values: Tensor, layout: Any, heads: int, longest: int
    ) -> Tensor:
        weights, out = torch.empty(len(queries), heads, longest), torch.empty_like(queries)
        out[layout[0][-1] :] = 0  # filler rows
        _forward(*layout, queries, keys_values, weights, out)
        ctx.layout = layout
        ctx.save_for_backward(queries, keys_values, weights)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        d_queries, d_keys_values = map(torch.empty_like, ctx.saved_tensors[:2])
        d_queries[ctx.layout[0][-1] :] = d_keys_values[ctx.layout[1][-1] :] = 0
        _backward(*ctx.layout, *ctx.saved_tensors, gradient.contiguous(), d_queries, d_keys_values)
        return d_queries, d_keys_values, None, None, None


@helper
def _by_head(rows: Array, heads: int, size: int) -> Array:
    """An fp32 copy of a sentence's rows, as [positions, heads, size]."""
    widened = np.empty(rows.size, f32)
    copy(widened, rows.reshape(-1))
    return widened.reshape(len(rows), heads, size)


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
    _, heads, longest = weights.shape
    size = queries.shape[1] // heads
    scale = f32(size**-0.5)
    for sentence in parallel_range(len(asking) - 1):
        first, end = asking[sentence], asking[sentence + 1]
        q = _by_head(queries[first:end], heads, size)
        kv = _by_head(keys_values[seen[sentence] : seen[sentence + 1]], 2 * heads, size)
        mixed = np.zeros(q.shape, f32)
        for i in range(len(q)):
            for h in range(heads):
                p = weights[first + i, h, : i + 1 if causal else len(kv)]
                for j in range(len(p)):
                    p[j] = scale * dot(q[i, h], kv[j, h])
                softmax(p)
                index = ((first + i) * heads + h) * longest
                for j in range(len(p)):
                    add_scaled(mixed[i, h], p[j] * factor(mask, u32(index + j)), kv[j, heads + h])
        copy(out[first:end].reshape(-1), mixed.reshape(-1))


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
    _, heads, longest = weights.shape
    size = queries.shape[1] // heads
    scale = f32(size**-0.5)
    for sentence in parallel_range(len(asking) - 1):
        first, end = asking[sentence], asking[sentence + 1]
        q = _by_head(queries[first:end], heads, size)
        g = _by_head(gradient[first:end], heads, size)
        kv = _by_head(keys_values[seen[sentence] : seen[sentence + 1]], 2 * heads, size)
        dq, dkv, dp = np.zeros(q.shape, f32), np.zeros(kv.shape, f32), np.empty(len(kv), f32)
        for i in range(len(q)):
            for h in range(heads):
                p = weights[first + i, h, : i + 1 if causal else len(kv)]
                index = ((first + i) * heads + h) * longest
                for j in range(len(p)):
                    kept = factor(mask, u32(index + j))
                    dp[j] = kept * dot(g[i, h], kv[j, heads + h])
                    add_scaled(dkv[j, heads + h], kept * p[j], g[i, h])
                mean = dot(p, dp)
                for j in range(len(p)):
                    d_score = scale * p[j] * (dp[j] - mean)
                    add_scaled(dq[i, h], d_score, kv[j, h])
                    add_scaled(dkv[j, h], d_score, q[i, h])
        copy(d_queries[first:end].reshape(-1), dq.reshape(-1))
        copy(d_keys_values[seen[sentence] : seen[sentence + 1]].reshape(-1), dkv.reshape(-1))
