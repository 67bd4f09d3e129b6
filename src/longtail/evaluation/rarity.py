"""Sentences ranked by how rare their tokens are in training."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from longtail.subwords.encoded import Indices

Token = TypeVar("Token")

# Named for the frequency of their tokens: High is the least rare.
THIRDS = ("high", "middle", "low")


def rarity(sentence: Sequence[Token], counts: Mapping[Token, int], total: int) -> float:
    """Eq. 10: the mean of -log(relative frequency). An unseen token counts as seen once."""
    surprisals = [-math.log((counts.get(token) or 1) / total) for token in sentence]
    return math.fsum(surprisals) / max(len(sentence), 1)


def rarity_thirds(
    sentences: Sequence[Sequence[Token]], counts: Mapping[Token, int]
) -> dict[str, Indices]:
    """The line numbers in each third. Ties keep their order, and empty thirds are left out."""
    total = sum(counts.values())
    order = np.argsort([rarity(sentence, counts, total) for sentence in sentences], kind="stable")
    thirds = zip(THIRDS, np.array_split(order, 3), strict=True)
    return {name: lines for name, lines in thirds if len(lines)}
