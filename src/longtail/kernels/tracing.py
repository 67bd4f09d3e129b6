"""torch.compile for the small steps of a model, which on a GPU cost the host more than the card."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import ParamSpec, TypeVar

import torch

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_is_on = ContextVar("tracing", default=False)


def traced(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Mark a function to be run through torch.compile inside `tracing`, and as it is elsewhere."""

    @cache
    def compiled() -> Callable[Arguments, Returned]:
        return torch.compile(function, dynamic=True)  # one graph serves every shape of batch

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
