"""Finds the most probable next tokens without writing out the whole distribution."""

import math

import torch
from torch import Tensor

from longtail.kernels.compiled import (
    Array,
    exp,
    f32,
    is_compiled_for,
    kernel,
    largest,
    parallel_range,
    widen,
)

_BLOCK = 64  # logits that are skipped together if none of them can be among the best


def plain_best_tokens(
    logits: Tensor, count: int, first: int, ends: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the log-probabilities and the ids of each row's best tokens, both [N, count].

    The best token comes first. Row n may choose only ids from `first` up to, but not including,
    `ends[n]`. If those are fewer than `count`, the places left have a log-probability of minus
    infinity.
    """
    ids = torch.arange(logits.size(1), device=logits.device)
    allowed = (ids >= first) & (ids < ends[:, None])
    values, indices = logits.float().log_softmax(1).where(allowed, -torch.inf).topk(count)
    return values, indices


def best_tokens(logits: Tensor, count: int, first: int, ends: Tensor) -> tuple[Tensor, Tensor]:
    """Return the same as `plain_best_tokens`, from a compiled loop where there is one."""
    if not is_compiled_for(logits):
        return plain_best_tokens(logits, count, first, ends)
    log_p = torch.full((len(logits), count), -torch.inf)
    ids = torch.zeros(len(logits), count, dtype=torch.long)
    _select(logits, first, ends, log_p, ids)
    return log_p, ids


@kernel
def _select(logits: Array, first: int, ends: Array, log_p: Array, ids: Array) -> None:
    count = ids.shape[1]
    for n in parallel_range(len(logits)):
        row, best, found = logits[n], log_p[n], 0
        for start in range(first, ends[n], _BLOCK):
            block = row[start : min(start + _BLOCK, ends[n])]
            if found == count and largest(block) <= best[count - 1]:
                continue
            for v in range(len(block)):
                value = widen(block[v])
                if found < count or value > best[count - 1]:
                    found = min(found + 1, count)
                    place = found - 1
                    while place > 0 and value > best[place - 1]:
                        best[place], ids[n, place] = best[place - 1], ids[n, place - 1]
                        place -= 1
                    best[place], ids[n, place] = value, start + v
        top, total = largest(row), f32(0)
        for v in range(len(row)):
            total += exp(widen(row[v]) - top)
        for place in range(found):
            best[place] -= top + f32(math.log(total))
