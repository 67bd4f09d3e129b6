"""What the kernels need of PyTorch: a typed module, torch.compile, deferred gradients and more.

torch.compile is for the small steps of a model, which take longer to launch than a GPU takes to run
them. A release of PyTorch may drop any private function, so each has a stand-in.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd import Function

# AVX limits oneDNN to x86, the only processors on which its speed was measured.
HAS_ONEDNN = (
    torch.backends.mkldnn.is_available()
    and "AVX" in torch.backends.cpu.get_cpu_capability()
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
)
# oneDNN's lead in training is its AVX-512 code. With AVX2 alone, PyTorch's own products are faster.
TRAINS_WITH_ONEDNN = HAS_ONEDNN and torch.backends.cpu.get_cpu_capability() == "AVX512"

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_is_on = ContextVar("tracing", default=False)


class Module(nn.Module):
    """An nn.Module whose calls are typed as returning a Tensor, where the original's give Any."""

    if TYPE_CHECKING:
        __call__: Callable[..., Tensor]


def processor_has(feature: str) -> bool:
    """Tell whether the CPU has "avx512_bf16", "amx_tile" or "vnni". If PyTorch cannot say: no."""
    check = getattr(torch.cpu, f"_is_{feature}_supported", None)
    return bool(check and check())


# Without VNNI, PyTorch multiplies integers in a plain loop, far more slowly than floats.
HAS_FAST_INTEGERS = HAS_ONEDNN and processor_has("vnni") and hasattr(torch, "_int_mm")


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Return F.linear by oneDNN. Callers check `HAS_ONEDNN`, and use F.linear without it."""
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return result


def onednn_layout(weight: Tensor) -> Tensor:
    """Return a copy of a weight in the layout that `onednn_linear` reads fastest."""
    result: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, 256)
    return result


def integer_product(x: Tensor, weight: Tensor) -> Tensor:
    """Return x @ weight.T in int32, for two int8 matrices."""
    if HAS_FAST_INTEGERS:
        return torch._int_mm(x, weight.T)
    return F.linear(x.float(), weight.float()).int()


def traced(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Mark a function to be run through torch.compile inside `tracing`, and as it is elsewhere."""

    @cache
    def compiled() -> Callable[Arguments, Returned]:
        # One graph serves every shape of batch. The online softmax would warn that it cannot.
        return torch.compile(function, dynamic=True, options={"online_softmax": False})

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        return (compiled() if is_tracing() else function)(*arguments, **keywords)

    return call


@contextmanager
def tracing(is_on: bool = True) -> Iterator[None]:
    token = _is_on.set(is_on)
    try:
        yield
    finally:
        _is_on.reset(token)


def is_tracing() -> bool:
    return _is_on.get()


def takes_cpu_path(tensor: torch.Tensor) -> bool:
    """Tell whether to use the code made for CPUs, which torch.compile could not follow."""
    return not torch.compiler.is_compiling() and tensor.is_cpu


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
