"""Joins the batches of one update into fewer and larger ones, which have the same gradient."""

from collections.abc import Sequence

import numpy as np

from longtail.subwords.encoded import Indices

_MOST_GROWTH = 1.5  # of the padded size, since a GPU computes on padding too


def merged(
    batches: list[Indices], lengths: Sequence[Indices], room: Sequence[int]
) -> list[Indices]:
    """Return the same sentences, with batches of similar lengths joined where they fit.

    `lengths` has the sentences' lengths for each text: the source, and each decoder's targets.
    `room` has the most tokens, with padding, that a joined batch may have in each of those texts.
    """

    def padded_sizes(sentences: Indices) -> Indices:
        return np.array([len(sentences) * own[sentences].max(initial=0) for own in lengths])

    def fit_together(group: list[Indices]) -> bool:
        together = padded_sizes(np.concatenate(group))
        apart = sum(padded_sizes(batch).sum() for batch in group)
        return bool((together <= room).all() and together.sum() <= _MOST_GROWTH * apart)

    groups: list[list[Indices]] = []
    for batch in sorted(batches, key=lambda sentences: lengths[-1][sentences].max(initial=0)):
        if groups and fit_together([*groups[-1], batch]):
            groups[-1].append(batch)
        else:
            groups.append([batch])
    return [np.concatenate(group) for group in groups]
