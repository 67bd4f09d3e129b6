"""One-to-one word links between two translations: exact ones first, then by stem."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import snowballstemmer

Stemmer = Callable[[str], str]

_BEAM, _NEAREST = 40, 12
_PLAIN_MARKS = str.maketrans("„“”«»‚‘’‹›–—", "\"\"\"\"\"'''''--")
_SNOWBALL_NAMES = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "es": "spanish", "et": "estonian", "eu": "basque", "fi": "finnish",
    "fr": "french", "hi": "hindi", "hu": "hungarian", "id": "indonesian", "it": "italian",
    "lt": "lithuanian", "nl": "dutch", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
}  # fmt: skip


class Link(NamedTuple):
    position: int  # in the other translation
    exact: bool


@cache
def stemmer_for(language: str) -> Stemmer:
    """All styles of a quote or a dash have one stem, with or without a Snowball stemmer."""
    name = _SNOWBALL_NAMES.get(language)
    stem = snowballstemmer.stemmer(name).stemWord if name in snowballstemmer.algorithms() else str
    return cache(lambda word: str(stem(word.translate(_PLAIN_MARKS))))


def align(left: Sequence[str], right: Sequence[str], stem: Stemmer) -> dict[int, Link]:
    """Links from positions of `left`: the most words, in the fewest chunks, moved the least."""
    left, right = [word.lower() for word in left], [word.lower() for word in right]
    exact = _extend(left, right, {})
    both = _extend(list(map(stem, left)), list(map(stem, right)), exact)
    return {i: Link(j, i in exact) for i, j in both.items()}


class _Partial(NamedTuple):
    # The number of links is fixed, so each link that continues a chunk is one chunk fewer.
    minus_continuations: int
    distance: int
    links: tuple[int, ...]  # for each position so far; -1 for none


def _extend(left: Sequence[str], right: Sequence[str], fixed: dict[int, int]) -> dict[int, int]:
    """Add links between equal words to `fixed`, by a beam search from left to right."""
    taken = set(fixed.values())
    if not {w for i, w in enumerate(left) if i not in fixed} & {
        w for j, w in enumerate(right) if j not in taken
    }:
        return fixed
    free = defaultdict(list)
    for j, word in enumerate(right):
        if j not in taken:
            free[word].append(j)
    unlinked = Counter(word for i, word in enumerate(left) if i not in fixed)

    # The key is what the future depends on: the used positions as bits, and the last link.
    beam = {(0, -1): _Partial(0, 0, ())}
    for i, word in enumerate(left):
        successors: dict[tuple[int, int], _Partial] = {}
        nearest = sorted(free[word], key=lambda j: abs(i - j))
        own = sum(1 << j for j in nearest)
        for (used, last), partial in beam.items():
            options = (
                [fixed[i]] if i in fixed else _options(nearest, own, used, last, unlinked[word])
            )
            for j in options:
                key = (used | 1 << j if j >= 0 else used, j)
                successor = _Partial(
                    partial.minus_continuations - (last >= 0 and j == last + 1),
                    partial.distance + (abs(i - j) if j >= 0 else 0),
                    (*partial.links, j),
                )
                successors[key] = min(successor, successors.get(key, successor))
        unlinked[word] -= i not in fixed
        beam = dict(heapq.nsmallest(_BEAM, successors.items(), key=lambda item: item[1]))
    return {i: j for i, j in enumerate(min(beam.values()).links) if j >= 0}


def _options(nearest: list[int], own: int, used: int, last: int, unlinked: int) -> list[int]:
    """Only the nearest few, or a line that repeats one word would take cubic time."""
    options = list(islice((j for j in nearest if not used >> j & 1), _NEAREST))
    unused = own & ~used
    if unused >> (last + 1) & 1 and last + 1 not in options:
        options.append(last + 1)
    return options + [-1] * (unlinked > unused.bit_count())  # only a surplus word may go unlinked
