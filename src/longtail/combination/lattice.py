"""The translations of one sentence, aligned: MEMT's search space."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from longtail.combination.alignment import align, stemmer_for
from longtail.combination.compiled import Array
from longtail.combination.language_model import END, START, UNKNOWN
from longtail.combination.words import Word, join_words, split_words

# split_words cannot make these, so they link only to each other.
_BOS, _EOS = Word("sentence start"), Word("sentence end")
_FULL_STOPS = frozenset(".!?…:。！？")


class Graph(NamedTuple):
    """The systems' words end to end, each system's between a BOS and an EOS."""

    starts: Array  # [K + 1]
    links: Array  # [N, K]: where each word stands in each system, or -1
    exact: Array  # [N, K]
    punctuation: Array  # [N]
    lm_words: Array  # [N]
    hashes: Array  # [N], of the lowercased words


class Surface(NamedTuple):
    """How words are spelt and where BLEU's tokens end, for tuning."""

    hashes: Array  # [N, 2]: within a sentence, and opening one
    opens: Array  # [N]: whether the next word opens a sentence
    joins_next: Array  # [N]
    joins_last: Array  # [N]


class Lattice:
    def __init__(self, lines: Sequence[str], language: str, lm_ids: Mapping[str, int]) -> None:
        systems = [[_BOS, *split_words(line), _EOS] for line in lines]
        self.lines, self.words = lines, [word for words in systems for word in words]
        starts = np.cumsum([0, *map(len, systems)])
        links = np.full((len(self.words), len(systems)), -1, np.int32)
        for system, (start, end) in enumerate(pairwise(starts)):
            links[start:end, system] = range(start, end)
        exact, stem = links >= 0, stemmer_for(language)
        folded = [[word.folded for word in words] for words in systems]
        for a, b in combinations(range(len(systems)), 2):
            for i, link in align(folded[a], folded[b], stem).items():
                here, there = starts[a] + i, starts[b] + link.position
                links[here, b], links[there, a] = there, here
                exact[here, b] = exact[there, a] = link.exact

        texts, special = (
            [text for own in folded for text in own],
            {_BOS.text: START, _EOS.text: END},
        )
        self.graph = Graph(
            starts,
            links,
            exact,
            np.array([word.is_punctuation for word in self.words]),
            np.array([special.get(text) or lm_ids.get(text, UNKNOWN) for text in texts]),
            np.array(list(map(_hash, texts))),
        )
        self._opens = _opens(self.words)
        self._spellings = [self._vote(position) for position in range(len(self.words))]

    def text(self, path: Sequence[int]) -> str:
        """`path` runs from a BOS to an EOS."""
        return join_words(
            [
                self.words[own]._replace(text=self._spellings[own][self._opens[last]])
                for last, own in pairwise(path[:-1])
            ]
        )

    def surface(self, lowercase: bool) -> Surface:
        return _surface(self.words, self._spellings, lowercase)

    def _vote(self, position: int) -> tuple[str, str]:
        """The casing of most exact links, within a sentence and opening one. Its own wins a tie."""
        linked: list[int] = self.graph.links[position][self.graph.exact[position]].tolist()
        voters = sorted(linked, key=lambda other: other != position)
        if len({self.words[voter].text for voter in voters}) == 1:
            return self.words[position].text, self.words[position].text

        def winner(opening: bool) -> str:
            alike = [voter for voter in voters if self._opens[voter - 1] == opening]
            return Counter(self.words[voter].text for voter in alike or voters).most_common(1)[0][0]

        return winner(False), winner(True)


def surface_of(line: str, lowercase: bool) -> Surface:
    """Of a reference."""
    words = [_BOS, *split_words(line), _EOS]
    return _surface(words, [(word.text, word.text) for word in words], lowercase)


def _surface(
    words: Sequence[Word], spellings: Sequence[tuple[str, str]], lowercase: bool
) -> Surface:
    joins = np.array([not word.is_token_alone for word in words])
    return Surface(
        np.array(
            [[_hash(text.lower() if lowercase else text) for text in own] for own in spellings]
        ),
        np.array(_opens(words)),
        joins & np.array([not word.after for word in words]),
        joins,
    )


def _opens(words: Sequence[Word]) -> list[bool]:
    opens: list[bool] = []
    for word in words:
        opens.append(
            word is _BOS or word.text in _FULL_STOPS or (word.is_punctuation and opens[-1])
        )
    return opens


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())
