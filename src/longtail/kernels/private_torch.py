"""The private functions of PyTorch that we use. A release may drop any, so each has a stand-in."""

import torch
import torch.nn.functional as F
from torch import Tensor


def processor_has(feature: str) -> bool:
    """Tell whether the CPU has "avx512_bf16", "amx_tile" or "vnni". If PyTorch cannot say: no."""
    check = getattr(torch.cpu, f"_is_{feature}_supported", None)
    return bool(check and check())


# AVX limits oneDNN to x86, the only processors on which its speed was measured.
HAS_ONEDNN = (
    torch.backends.mkldnn.is_available()
    and "AVX" in torch.backends.cpu.get_cpu_capability()
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
)
# oneDNN's lead in training is its AVX-512 code. With AVX2 alone, PyTorch's own products are faster.
TRAINS_WITH_ONEDNN = HAS_ONEDNN and torch.backends.cpu.get_cpu_capability() == "AVX512"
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
