"""Attention during search, to rows of a cache that are picked by their numbers.

Hypotheses that share a past share its rows, so reordering a beam moves no keys or values.
"""

import numpy as np
import torch
from torch import Tensor

from longtail.kernels.attention import padded_attention
from longtail.kernels.compiled import (
    Array,
    add_scaled,
    copy,
    dot,
    f32,
    is_compiled_for,
    kernel,
    parallel_range,
    softmax,
)


def plain_cached_attention(queries: Tensor, cache: Tensor, rows: Tensor, heads: int) -> Tensor:
    """Return the attention of [G * K, D] queries to a cache of [M, 2D] keys and values.

    The queries form G groups of K. `rows` is [G, S], and lists the rows of the cache that each
    group sees. A list that is shorter than S is padded with -1.
    """
    grouped = queries.unflatten(0, (len(rows), -1))
    return padded_attention(grouped, cache[rows.clamp(min=0)], rows >= 0, heads).flatten(0, 1)


def cached_attention(queries: Tensor, cache: Tensor, rows: Tensor, heads: int) -> Tensor:
    """Return the same as `plain_cached_attention`. The compiled loop has no gradient."""
    if not is_compiled_for(queries):
        return plain_cached_attention(queries, cache, rows, heads)
    out = torch.empty_like(queries)
    queries_by_head = queries.view(len(queries), heads, -1)
    cache_by_head = cache.view(len(cache), 2 * heads, -1)
    _attend(queries_by_head, cache_by_head, rows, out)
    return out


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
