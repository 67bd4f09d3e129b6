"""nn.Module for layers that return a tensor. Calling the original is typed as returning Any."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from torch import Tensor, nn


class Module(nn.Module):
    if TYPE_CHECKING:
        __call__: Callable[..., Tensor]
