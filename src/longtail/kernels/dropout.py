"""Dropout, fused with the ReLU before it or the residual sum after it.

A mask is a hash of a seed and the element's index: nothing is stored for the backward pass, and
the result does not depend on the number of threads. Seeds come from PyTorch's generator.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd import Function

from longtail.kernels.compiled import (
    Array,
    f32,
    helper,
    is_compiled_for,
    kernel,
    parallel_range,
    put,
    u32,
    widen,
)
from longtail.kernels.module import Module

Mask = tuple[u32, u32, u32, f32]  # two keys, the hash below which to drop, the scale of the rest


def plain_dropout(x: Tensor, rate: float, relu: bool, residual: Tensor | None) -> Tensor:
    dropped = F.dropout(x.relu() if relu else x, rate)
    return dropped if residual is None else residual + dropped


class Dropout(Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor, relu: bool = False, residual: Tensor | None = None) -> Tensor:
        rate = self.rate if self.training else 0.0
        if not rate or not is_compiled_for(x):
            return plain_dropout(x, rate, relu, residual)
        dropped: Tensor = _Dropout.apply(x.contiguous(), draw_mask(rate), relu, residual)
        return dropped


def draw_mask(rate: float) -> Mask:
    first, second = torch.randint(2**32, (2,)).tolist() if rate else (0, 0)
    return u32(first), u32(second), u32(rate * 2**32), f32(1 / (1 - rate))


@helper
def factor(mask: Mask, index: Any) -> Any:
    """0 for a dropped element, and 1 / (1 - rate) for a kept one. The hash is MurmurHash3's mix."""
    first, second, threshold, scale = mask
    x = u32(index + first)
    x = u32(u32(x ^ x >> 16) * 0x85EBCA6B) ^ second
    x = u32(u32(x ^ x >> 13) * 0xC2B2AE35)
    return scale if u32(x ^ x >> 16) >= threshold else f32(0)


class _Dropout(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, mask: Mask, relu: bool, residual: Tensor | None) -> Tensor:
        ctx.mask, ctx.dtype, ctx.has_residual = mask, x.dtype, residual is not None
        ctx.save_for_backward(x if relu else None)
        dtype = x.dtype if residual is None else torch.promote_types(x.dtype, residual.dtype)
        return _apply(x, mask, x if relu else None, residual, dtype)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        masked = _apply(gradient, ctx.mask, ctx.saved_tensors[0], None, ctx.dtype)
        return masked, None, None, gradient if ctx.has_residual else None


def _apply(
    x: Tensor, mask: Mask, gate: Tensor | None, residual: Tensor | None, dtype: torch.dtype
) -> Tensor:
    out = torch.empty(x.shape, dtype=dtype)
    flat = (None if t is None else t.contiguous().view(-1) for t in (x, gate, residual, out))
    _masked(mask, *flat)
    return out


@kernel
def _masked(mask: Mask, x: Array, gate: Array | None, residual: Array | None, out: Array) -> None:
    """out = residual + x, masked, where gate > 0"""
    for i in parallel_range(len(x)):
        value = widen(x[i]) * factor(mask, u32(i))
        if gate is not None:
            value = value if widen(gate[i]) > 0 else f32(0)
        if residual is not None:
            value += widen(residual[i])
        put(out, i, value)
