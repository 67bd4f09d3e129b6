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

# AVX limits oneDNN to x86, the only processors on which its speed was measured.
_HAS_ONEDNN = (
    torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()
)
_ONEDNN_TYPES = [torch.float32]
if torch.cpu._is_avx512_bf16_supported():
    _ONEDNN_TYPES.append(torch.bfloat16)

# Inside `frozen_weights`, this maps each weight to its copy in oneDNN's layout and to its bias.
# Each entry also holds on to the originals, so that no other tensor can get their ids.
_LaidOut = dict[tuple[int, int], tuple[Tensor, Tensor | None, object]]
_laid_out: ContextVar[_LaidOut | None] = ContextVar("laid_out", default=None)


class Linear(Module, nn.Linear):
    """An nn.Linear that computes its product with `linear`."""

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return the same as F.linear, by the fastest route for this device and type."""
    if (laid_out := _laid_out.get()) is not None and _HAS_ONEDNN and x.is_cpu:
        return _product_of_laid_out(for_product(x), weight, bias, laid_out)
    if not _suits_onednn(x):
        return plain_linear(x, weight, bias)
    result: Tensor = _Linear.apply(x.reshape(-1, x.size(-1)), weight, bias)
    return result.view(*x.shape[:-1], -1)


@contextmanager
def frozen_weights() -> Iterator[None]:
    """Turn gradients off, and round and lay out each weight for oneDNN only once.

    The weights must not change inside the block, since their copies would not follow.
    """
    token = _laid_out.set({})
    try:
        with torch.no_grad():
            yield
    finally:
        _laid_out.reset(token)


def for_product(x: Tensor) -> Tensor:
    """Return x in the type of matrix products, so that several need not each round it."""
    return x.to(product_dtype(x))


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return x @ weight.T + bias for [N, D] rows, for callers that form the gradient themselves."""
    if not _suits_onednn(x):
        return plain_linear(x, weight, bias)
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return result


def in_loop(weight: Tensor, bias: Tensor | None = None) -> Callable[[Tensor], Tensor]:
    """Return a linear function for the steps of a recurrence.

    Its weight gradient is one product over all the steps. Left to itself, autograd would form a
    whole weight gradient at every step and add them up.
    """
    inputs: list[Tensor] = []
    gradients: list[Tensor] = []

    def parameter_gradients() -> tuple[Tensor, Tensor | None]:
        gradient = torch.cat(gradients)
        d_weight = gradient.T @ torch.cat(inputs)
        d_bias = None if bias is None else gradient.sum(0)
        return d_weight, d_bias

    link = deferred(parameter_gradients, weight, bias)
    dtype = product_dtype(weight)
    rounded_weight = weight.detach().to(dtype)
    rounded_bias = None if bias is None else bias.detach().to(dtype)
    parameters = rounded_weight, rounded_bias
    return lambda x: _Step.apply(x.to(dtype), link, parameters, inputs, gradients)


def _product_of_laid_out(x: Tensor, weight: Tensor, bias: Tensor | None, known: _LaidOut) -> Tensor:
    if x.dtype not in _ONEDNN_TYPES:
        return plain_linear(x, weight, bias)
    key = id(weight), id(bias)  # decoders can share a weight and each have a bias of their own
    if key not in known:
        blocked = torch.ops.mkldnn._reorder_linear_weight(weight.to(x.dtype), 256)
        known[key] = blocked, None if bias is None else bias.to(x.dtype), (weight, bias)
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, *known[key][:2], "none", [], "")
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
        d_bias = gradient.sum(0) if ctx.needs_input_grad[2] else None
        return product(gradient, weight.T), gradient.T @ x, d_bias


class _Step(Function):
    """One step of `in_loop`, which keeps its input and gradient for the weight's gradient."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        link: Tensor,
        parameters: tuple[Tensor, Tensor | None],
        inputs: list[Tensor],
        gradients: list[Tensor],
    ) -> Tensor:
        ctx.x, ctx.weight = x.detach(), parameters[0]
        ctx.inputs, ctx.gradients = inputs, gradients
        return product(x, *parameters)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        ctx.inputs.append(ctx.x)
        ctx.gradients.append(gradient)
        return product(gradient, ctx.weight.T), None, None, None, None
