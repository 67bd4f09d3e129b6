"""Batches of sentences of like length."""

from collections.abc import Iterator

import numpy as np

from longtail.subwords.encoded import Indices


def cut_by_tokens(order: Indices, lengths: Indices, budget: int) -> Iterator[Indices]:
    """Cut `order`, shortest first, into runs of at most `budget` tokens with their padding.

    A sentence longer than the budget is a batch of its own.
    """
    start = 0
    while start < len(order):
        widths = lengths[order[start : start + budget // lengths[order[start]]]]
        fitting = int((widths * np.arange(1, len(widths) + 1) <= budget).sum())
        end = start + max(fitting, 1)
        yield order[start:end]
        start = end
