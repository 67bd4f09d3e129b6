"""Groups sentences of similar length into batches."""

from collections.abc import Iterator

import numpy as np

from longtail.subwords.encoded import Indices


def cut_by_tokens(order: Indices, lengths: Indices, budget: int) -> Iterator[Indices]:
    """Cut `order` into batches of at most `budget` tokens, padding included.

    `order` lists sentence numbers, shortest sentence first. A sentence longer than the budget is a
    batch of its own.
    """
    start = 0
    while start < len(order):
        at_most = budget // lengths[order[start]]
        widths = lengths[order[start : start + at_most]]
        padded_sizes = widths * np.arange(1, len(widths) + 1)
        fitting = int(np.count_nonzero(padded_sizes <= budget))
        end = start + max(fitting, 1)
        yield order[start:end]
        start = end
