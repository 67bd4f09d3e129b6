"""Maps a function over a stream in several processes."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_function: Callable[[Any], Any]  # set once in each worker process


def usable_cores() -> int:
    """Return how many cores this process may use. On a cluster, that may not be all of them."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, chunk: int = 1000
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order, computed by `workers` processes.

    Unlike a pool's own `map`, this reads only a few chunks ahead, and sends `function` to each
    worker once.
    """
    remaining = iter(items)
    if workers == 1:
        yield from map(function, remaining)
        return
    with ProcessPoolExecutor(workers, initializer=_keep, initargs=(function,)) as pool:
        pending: deque[Future[list[Result]]] = deque()
        while part := list(islice(remaining, chunk)):
            pending.append(pool.submit(_apply, part))
            if len(pending) > 4 * workers:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


def _keep(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function


def _apply(items: list[Any]) -> list[Any]:
    return list(map(_function, items))
