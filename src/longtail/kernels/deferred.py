"""Gradients that are formed once, after the backward pass of a whole time loop."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

Gradients = Callable[[], tuple[Tensor | None, ...]]


def deferred(gradients: Gradients, *tensors: Tensor | None) -> Tensor:
    """Return an empty tensor, the link, which each step takes as an input in place of `tensors`.

    Autograd reaches the link only after the backward pass of every step. It then calls `gradients`,
    which must return a gradient for each of `tensors`.
    """
    link: Tensor = _Deferred.apply(gradients, *tensors)
    return link


class _Deferred(Function):
    @staticmethod
    def forward(ctx: Any, gradients: Gradients, *tensors: Tensor) -> Tensor:
        ctx.gradients = gradients
        return torch.empty(0, device=tensors[0].device)

    @staticmethod
    def backward(ctx: Any, unused: Tensor) -> tuple[Tensor | None, ...]:
        return None, *ctx.gradients()
