"""Matrix products. In fp32 on a CPU they can use oneDNN, which PyTorch keeps for bf16."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd import Function

from longtail.kernels.compiled import product_dtype
from longtail.kernels.int8 import Rounded, int8_linear, rounded
from longtail.kernels.pytorch import (
    HAS_ONEDNN,
    TRAINS_WITH_ONEDNN,
    Module,
    deferred,
    onednn_layout,
    onednn_linear,
    processor_has,
    takes_cpu_path,
)

plain_linear = F.linear

NEVER = -1000.0  # a logit whose probability rounds to 0

_ONEDNN_TYPES = [torch.float32]
if processor_has("avx512_bf16"):
    _ONEDNN_TYPES.append(torch.bfloat16)


@dataclass
class _Frozen:
    """The copies of weights that `frozen_weights` keeps, by the ids of the weight and its bias."""

    int8: bool
    rounded: dict[int, Rounded] = field(default_factory=dict)
    laid_out: dict[Hashable, tuple[Tensor, Tensor | None]] = field(default_factory=dict)
    originals: list[object] = field(default_factory=list)  # so that no other tensor gets their ids


_frozen: ContextVar[_Frozen | None] = ContextVar("frozen", default=None)


class Linear(Module, nn.Linear):
    """An nn.Linear that computes its product with `linear`."""

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class BarringProjection(Linear):
    """An output layer that has rows for tokens which are no part of the model's distribution.

    Their logits are NEVER whatever their weights are, and those weights get no gradient from here.
    """

    barred: Tensor

    def __init__(self, layer: nn.Linear, barred: Sequence[int]) -> None:
        super().__init__(layer.in_features, layer.out_features, device="meta")
        self.weight, self.bias = layer.weight, layer.bias
        self.register_buffer("barred", torch.tensor(barred), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x).index_fill_(-1, self.barred, NEVER)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return the same as F.linear, by the fastest route for this device and type."""
    if takes_cpu_path(x) and (kept := _frozen.get()):
        product_of_frozen = _product_in_int8 if kept.int8 else _product_of_laid_out
        return product_of_frozen(for_product(x), weight, bias, kept)
    if not _suits_onednn(x):
        return plain_linear(x, weight, bias)
    result: Tensor = _Linear.apply(x.reshape(-1, x.size(-1)), weight, bias)
    return result.view(*x.shape[:-1], -1)


@contextmanager
def frozen_weights(int8: bool = False) -> Iterator[None]:
    """Turn gradients off, and prepare each weight only once: for oneDNN, or in 8 bits.

    The weights must not change inside the block, since their copies would not follow. A block
    inside another shares its copies.
    """
    outer = _frozen.get()
    token = _frozen.set(replace(outer, int8=int8) if outer else _Frozen(int8))
    try:
        with torch.no_grad():
            yield
    finally:
        _frozen.reset(token)


def for_product(x: Tensor) -> Tensor:
    """Return x in the type of matrix products, so that several need not each round it."""
    return x.to(product_dtype(x))


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return x @ weight.T + bias for [N, D] rows, for callers that form the gradient themselves."""
    if not _suits_onednn(x):
        return plain_linear(x, weight, bias)
    return onednn_linear(x, weight, bias)


def in_loop(weight: Tensor, bias: Tensor | None = None) -> Callable[[Tensor], Tensor]:
    """Return a linear function for the steps of a recurrence.

    Its weight gradient is one product over all the steps. Left to itself, autograd would form a
    whole weight gradient at every step and add them up.
    """
    if (kept := _frozen.get()) and kept.int8:
        return lambda x: linear(x, weight, bias)
    inputs: list[Tensor] = []
    gradients: list[Tensor] = []

    def parameter_gradients() -> tuple[Tensor, Tensor | None]:
        d_weight, d_bias = gradients_over_steps(torch.cat(gradients), inputs)
        return d_weight, None if bias is None else d_bias

    link = deferred(parameter_gradients, weight, bias)
    dtype = product_dtype(weight)
    rounded_weight = weight.detach().to(dtype)
    rounded_bias = None if bias is None else bias.detach().to(dtype)
    parameters = rounded_weight, rounded_bias
    return lambda x: _Step.apply(x.to(dtype), link, parameters, inputs, gradients)


def gradients_over_steps(d_products: Tensor, inputs: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Return the gradients of a weight and its bias, from those of its products at all steps."""
    rows = d_products.flatten(0, -2)
    return rows.T @ torch.cat(inputs).to(rows.dtype), rows.sum(0)


def _product_of_laid_out(x: Tensor, weight: Tensor, bias: Tensor | None, kept: _Frozen) -> Tensor:
    if not HAS_ONEDNN or x.dtype not in _ONEDNN_TYPES:
        return plain_linear(x, weight, bias)
    key = id(weight), id(bias), x.dtype  # decoders can share a weight, each with its own bias
    if key not in kept.laid_out:
        product_bias = None if bias is None else bias.to(x.dtype)
        kept.laid_out[key] = onednn_layout(weight.to(x.dtype)), product_bias
        kept.originals += [weight, bias]
    return onednn_linear(x, *kept.laid_out[key])


def _product_in_int8(x: Tensor, weight: Tensor, bias: Tensor | None, kept: _Frozen) -> Tensor:
    if id(weight) not in kept.rounded:
        kept.rounded[id(weight)] = rounded(weight)
        kept.originals.append(weight)
    result = int8_linear(x.reshape(-1, x.size(-1)), kept.rounded[id(weight)], bias)
    return result.view(*x.shape[:-1], len(weight))


def _suits_onednn(x: Tensor) -> bool:
    return TRAINS_WITH_ONEDNN and takes_cpu_path(x) and product_dtype(x) == torch.float32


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
