"""The base class of layers that return a tensor."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from torch import Tensor, nn


class Module(nn.Module):
    """An nn.Module whose calls are typed as returning a Tensor, where the original's give Any."""

    if TYPE_CHECKING:
        __call__: Callable[..., Tensor]
