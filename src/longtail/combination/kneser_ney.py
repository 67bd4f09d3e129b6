"""Interpolated, modified Kneser-Ney estimates (Chen and Goodman 1998)."""

from array import array
from collections.abc import Iterable

import numpy as np

from longtail.combination.compiled import Array
from longtail.combination.language_model import END, SPECIAL_WORDS, START, LanguageModel, Ngrams
from longtail.combination.words import split_words

_SMALL_TEXT_DISCOUNTS = np.array([0, 0.5, 1, 1.5])
_NEVER = 1e-99


def train_language_model(
    lines: Iterable[str], order: int, language: str | None = None
) -> LanguageModel:
    """Estimate an n-gram model from raw lines, split into MEMT's own words and lowercased."""
    ids = {word: number for number, word in enumerate(SPECIAL_WORDS)}
    stream = array("q")
    for words in filter(None, (split_words(line, language) for line in lines)):
        stream.extend([START, *(ids.setdefault(word.folded, len(ids)) for word in words), END])
    contexts, last_words, suffixes, counts = _count(np.asarray(stream), len(ids), order)

    orders: list[Ngrams] = []
    # `lower` holds the probabilities of the order below. Below the unigrams they are uniform,
    # over all words but <s>, which is never predicted.
    lower = np.full(1, 1 / (len(ids) - 1))
    for context, word, suffix, count in zip(contexts, last_words, suffixes, counts, strict=True):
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
    """Return the n-grams' contexts, last words, suffixes and Kneser-Ney counts, by order."""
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
        # Below the top order, an n-gram's count is the number of distinct words seen before it.
        # One that opens a line has none, and keeps its raw count.
        before = np.bincount(suffix, minlength=len(counts[-1]))
        counts[-1] = np.where(before, before, counts[-1])
        contexts.append(keys // types)
        words.append(keys % types)
        suffixes.append(suffix)
        counts.append(raw)
        ending_at = np.full(len(tokens), -1)
        ending_at[places] = found
    return contexts, words, suffixes, counts


def _discounts(counts: Array) -> Array:
    """Return the discounts for counts of 0, 1, 2, and 3 or more."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]  # n-grams with a count of 1 to 4
    if not n.all():
        return _SMALL_TEXT_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    return np.array([0, *discounts]) if (discounts > 0).all() else _SMALL_TEXT_DISCOUNTS
