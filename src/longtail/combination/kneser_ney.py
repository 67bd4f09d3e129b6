"""Interpolated, modified Kneser-Ney estimates (Chen and Goodman 1998)."""

from array import array
from collections.abc import Iterable

import numpy as np

from longtail.combination.compiled import Array
from longtail.combination.language_model import END, SPECIAL_WORDS, START, LanguageModel, Ngrams
from longtail.combination.words import split_words

_SMALL_TEXT_DISCOUNTS = np.array([0, 0.5, 1, 1.5])
_NEVER = 1e-99


def train_language_model(lines: Iterable[str], order: int) -> LanguageModel:
    """On MEMT's own words, lowercased."""
    ids, stream = {word: number for number, word in enumerate(SPECIAL_WORDS)}, array("q")
    for words in filter(None, map(split_words, lines)):
        stream.extend([START, *(ids.setdefault(word.folded, len(ids)) for word in words), END])
    contexts, words_, suffixes, counts = _count(np.asarray(stream), len(ids), order)

    orders: list[Ngrams] = []
    lower = np.full(1, 1 / (len(ids) - 1))  # <s> is never predicted
    for context, word, suffix, count in zip(contexts, words_, suffixes, counts, strict=True):
        discount = _discounts(count)[np.minimum(count, 3)]
        totals = np.bincount(context, count, len(lower))
        freed = np.where(totals, np.bincount(context, discount, len(lower)) / totals.clip(1), 1)
        lower = (count - discount) / totals[context].clip(1) + freed[context] * lower[suffix]
        lower[word == START] = _NEVER
        if orders:
            orders[-1].backoff[:] = np.log10(freed)
        orders.append(Ngrams(context, word, np.log10(lower), np.zeros(len(word))))
    return LanguageModel.of(ids, orders)


def _count(tokens: Array, types: int, order: int) -> tuple[list[Array], ...]:
    """For each order: its n-grams' contexts, last words, suffixes and Kneser-Ney counts."""
    contexts, words = [np.zeros(types, np.int64)], [np.arange(types)]
    suffixes, counts = [contexts[0]], [np.bincount(tokens[tokens != START], minlength=types)]
    ending_at = tokens  # the n-gram that ends at each position, or -1
    for _ in range(1, order):
        places = 1 + np.flatnonzero((ending_at[:-1] >= 0) & (tokens[1:] != START))
        keys = ending_at[places - 1] * types + tokens[places]
        keys, first, found, raw = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        suffix = ending_at[places[first]]
        # Below the top order, count distinct words before. An n-gram that opens a line has none.
        before = np.bincount(suffix, minlength=len(counts[-1]))
        counts[-1] = np.where(before, before, counts[-1])
        for column, new in zip(
            (contexts, words, suffixes, counts),
            (keys // types, keys % types, suffix, raw),
            strict=True,
        ):
            column.append(new)
        ending_at = np.full(len(tokens), -1)
        ending_at[places] = found
    return contexts, words, suffixes, counts


def _discounts(counts: Array) -> Array:
    """For counts of 0, 1, 2, and 3 or more."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not n.all():
        return _SMALL_TEXT_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    return np.array([0, *discounts]) if (discounts > 0).all() else _SMALL_TEXT_DISCOUNTS
