"""Compiling with Numba, so that its cache on disk never serves code that has since changed."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a function so that it releases the GIL, and cache the result on disk."""
    import numba

    return cast(Function, numba.njit(nogil=True, cache=True)(named_for_its_package(function)))


def named_for_its_package(function: Function) -> Function:
    """Give a function a new cache entry whenever a module beside it changes.

    Numba watches only the function's own file, not those of the helpers and constants that it
    compiles in. It names an entry after the function, so the name takes the package's digest.
    """
    function.__qualname__ += f"_{_digest_of_modules(Path(inspect.getfile(function)).parent)}"
    return function


@cache
def _digest_of_modules(package: Path) -> str:
    sources = b"".join(module.read_bytes() for module in sorted(package.glob("[!.]*.py")))
    return hashlib.sha256(sources).hexdigest()[:12]
