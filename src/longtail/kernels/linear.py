"""Matrix products. In fp32 on a CPU they go through oneDNN, which PyTorch uses only for bf16."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd import Function

from longtail.kernels.compiled import product_dtype
from longtail.kernels.deferred import deferred
from longtail.kernels.module import Module

plain_linear = F.linear

# It was measured on x86 only.
_HAS_ONEDNN = (
    torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()
)
_ONEDNN_TYPES = [torch.float32] + [torch.bfloat16] * torch.cpu._is_avx512_bf16_supported()

_LaidOut = dict[Tensor, tuple[Tensor, Tensor | None]]
_laid_out: ContextVar[_LaidOut | None] = ContextVar("laid_out", default=None)


class Linear(Module, nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if (laid_out := _laid_out.get()) is not None and _HAS_ONEDNN and x.is_cpu:
        return _product_of_laid_out(for_product(x), weight, bias, laid_out)
    if not _suits_onednn(x):
        return plain_linear(x, weight, bias)
    result: Tensor = _Linear.apply(x.reshape(-1, x.size(-1)), weight, bias)
    return result.view(*x.shape[:-1], -1)


@contextmanager
def frozen_weights() -> Iterator[None]:
    """No gradients, and each weight is rounded and laid out for oneDNN once."""
    token = _laid_out.set({})
    try:
        with torch.no_grad():
            yield
    finally:
        _laid_out.reset(token)


def for_product(x: Tensor) -> Tensor:
    """Round once, where several products would each round the same tensor."""
    return x.to(product_dtype(x))


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x weight' + bias, for [N, D] rows, without a gradient."""
    if not _suits_onednn(x):
        return plain_linear(x, weight, bias)
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return result


def in_loop(weight: Tensor, bias: Tensor | None = None) -> Callable[[Tensor], Tensor]:
    """A linear layer for the steps of a recurrence, whose weight gradient is one product.

    Left to itself, autograd forms a whole weight gradient at every step and adds them up.
    """
    inputs: list[Tensor] = []
    gradients: list[Tensor] = []

    def parameter_gradients() -> tuple[Tensor, Tensor | None]:
        gradient = torch.cat(gradients)
        return gradient.T @ torch.cat(inputs), None if bias is None else gradient.sum(0)

    link = deferred(parameter_gradients, weight, bias)
    dtype = product_dtype(weight)
    cast = weight.detach().to(dtype), None if bias is None else bias.detach().to(dtype)
    return lambda x: _Step.apply(x.to(dtype), link, cast, inputs, gradients)


def _product_of_laid_out(x: Tensor, weight: Tensor, bias: Tensor | None, known: _LaidOut) -> Tensor:
    if x.dtype not in _ONEDNN_TYPES:
        return plain_linear(x, weight, bias)
    if weight not in known:
        blocked = torch.ops.mkldnn._reorder_linear_weight(weight.to(x.dtype), 256)
        known[weight] = blocked, None if bias is None else bias.to(x.dtype)
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, *known[weight], "none", [], "")
    return result


def _suits_onednn(x: Tensor) -> bool:
    return _HAS_ONEDNN and x.is_cpu and product_dtype(x) == torch.float32


class _Linear(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        bias = gradient.sum(0) if ctx.needs_input_grad[2] else None
        return product(gradient, weight.T), gradient.T @ x, bias


class _Step(Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        link: Tensor,
        parameters: tuple[Tensor, Tensor | None],
        inputs: list[Tensor],
        gradients: list[Tensor],
    ) -> Tensor:
        ctx.x, ctx.weight, ctx.inputs, ctx.gradients = x.detach(), parameters[0], inputs, gradients
        return product(x, *parameters)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        ctx.inputs.append(ctx.x)
        ctx.gradients.append(gradient)
        return product(gradient, ctx.weight.T), None, None, None, None
