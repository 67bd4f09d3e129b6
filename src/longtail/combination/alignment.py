"""One-to-one word links between two translations: exact ones first, then by stem."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import snowballstemmer

from longtail.languages import base_language

Stemmer = Callable[[str], str]

_BEAM = 40  # partial alignments kept at each word
_NEAREST = 12  # positions tried for each word
_PLAIN_MARKS = str.maketrans("„“”«»‚‘’‹›–—", "\"\"\"\"\"'''''--")
_SNOWBALL_NAMES = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "es": "spanish", "et": "estonian", "eu": "basque", "fi": "finnish",
    "fr": "french", "hi": "hindi", "hu": "hungarian", "id": "indonesian", "it": "italian",
    "lt": "lithuanian", "nl": "dutch", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
}  # fmt: skip


class Link(NamedTuple):
    """A word's counterpart in another translation, matched exactly or only by its stem."""

    position: int  # in the other translation
    exact: bool


@cache
def stemmer_for(language: str) -> Stemmer:
    """Return the language's Snowball stemmer. If there is none, words are their own stems.

    Either way, all styles of a quote or a dash have one stem.
    """
    name = _SNOWBALL_NAMES.get(base_language(language))
    stem = snowballstemmer.stemmer(name).stemWord if name in snowballstemmer.algorithms() else str
    return cache(lambda word: str(stem(word.translate(_PLAIN_MARKS))))


def align(left: Sequence[str], right: Sequence[str], stem: Stemmer) -> dict[int, Link]:
    """Return the link into `right` of each position of `left` that has one, ignoring case.

    The search prefers the most links, then the fewest chunks (runs of consecutive links), then the
    least distance between linked positions.
    """
    left, right = [word.lower() for word in left], [word.lower() for word in right]
    exact = _extend(left, right, {})
    both = _extend(list(map(stem, left)), list(map(stem, right)), exact)
    return {i: Link(j, i in exact) for i, j in both.items()}


class _Partial(NamedTuple):
    """An alignment of the first words of `left`. Of two, the smaller tuple is the better."""

    # The number of links is fixed, so each link that continues a chunk is one chunk fewer.
    minus_continuations: int
    distance: int
    links: tuple[int, ...]  # for each position so far; -1 for none


def _extend(left: Sequence[str], right: Sequence[str], fixed: dict[int, int]) -> dict[int, int]:
    """Add links between equal words to `fixed`, by a beam search from left to right."""
    taken = set(fixed.values())
    free = defaultdict(list)
    for j, word in enumerate(right):
        if j not in taken:
            free[word].append(j)
    unlinked = Counter(word for i, word in enumerate(left) if i not in fixed)
    if free.keys().isdisjoint(unlinked):
        return fixed

    # i is a position in `left`, and j one in `right`. The beam's key is all that later choices
    # depend on: the used positions of `right` as bits, and the last link.
    beam = {(0, -1): _Partial(0, 0, ())}
    for i, word in enumerate(left):
        successors: dict[tuple[int, int], _Partial] = {}
        nearest = sorted(free[word], key=lambda j: abs(i - j))
        same_word = sum(1 << j for j in nearest)
        for (used, last), partial in beam.items():
            if i in fixed:
                options = [fixed[i]]
            else:
                options = _options(nearest, same_word, used, last, unlinked[word])
            for j in options:
                minus_continuations, distance, links = partial
                now_used = used
                if j >= 0:
                    now_used |= 1 << j
                    distance += abs(i - j)
                    if last >= 0 and j == last + 1:
                        minus_continuations -= 1
                key = (now_used, j)
                successor = _Partial(minus_continuations, distance, (*links, j))
                successors[key] = min(successor, successors.get(key, successor))
        if i not in fixed:
            unlinked[word] -= 1
        beam = dict(heapq.nsmallest(_BEAM, successors.items(), key=lambda item: item[1]))
    return {i: j for i, j in enumerate(min(beam.values()).links) if j >= 0}


def _options(nearest: list[int], same_word: int, used: int, last: int, unlinked: int) -> list[int]:
    """Return the positions that a word may link to, with -1 if it may stay unlinked.

    `same_word` and `used` are sets of positions, as bits. Only the nearest few are tried, and the
    one that continues a chunk, or a line that repeats one word would take cubic time.
    """
    options = list(islice((j for j in nearest if not (used >> j) & 1), _NEAREST))
    unused = same_word & ~used
    if (unused >> (last + 1)) & 1 and last + 1 not in options:
        options.append(last + 1)
    if unlinked > unused.bit_count():  # only a surplus word may go unlinked
        options.append(-1)
    return options
