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
    """The arrays that the search reads, for K systems with N words in all.

    The systems' words lie end to end, each system's between a BOS and an EOS.
    """

    starts: Array  # [K + 1]: where each system's words start, and then N
    links: Array  # [N, K]: where each word stands in each system, or -1
    exact: Array  # [N, K]: whether that link is exact, rather than by stem
    punctuation: Array  # [N]: whether the word is a punctuation mark
    lm_words: Array  # [N]: the word's id in the language model
    hashes: Array  # [N], of the lowercased words


class Surface(NamedTuple):
    """How words are spelt and where BLEU's tokens end, for tuning."""

    hashes: Array  # [N, 2]: within a sentence, and opening one
    opens: Array  # [N]: whether the next word opens a sentence
    joins_next: Array  # [N]: whether the word can share a BLEU token with the next one
    joins_last: Array  # [N]: whether it can share one with the word before


class Lattice:
    """Several translations of one sentence, with links between the words of every pair."""

    def __init__(self, lines: Sequence[str], language: str, lm_ids: Mapping[str, int]) -> None:
        systems = [[_BOS, *split_words(line, language), _EOS] for line in lines]
        self.lines = lines
        self.words = [word for words in systems for word in words]
        starts = np.cumsum([0, *map(len, systems)])
        links = np.full((len(self.words), len(systems)), -1, np.int32)
        for system, (start, end) in enumerate(pairwise(starts)):
            links[start:end, system] = range(start, end)
        exact = links >= 0
        stem = stemmer_for(language)
        folded = [[word.folded for word in words] for words in systems]
        for left, right in combinations(range(len(systems)), 2):
            for position, link in align(folded[left], folded[right], stem).items():
                here, there = starts[left] + position, starts[right] + link.position
                links[here, right], links[there, left] = there, here
                exact[here, right] = exact[there, left] = link.exact

        texts = [text for own in folded for text in own]
        special = {_BOS.text: START, _EOS.text: END}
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
        """Return the raw text of a path, which lists word positions from a BOS to an EOS."""
        words = []
        for previous, position in pairwise(path[:-1]):
            within, opening = self._spellings[position]
            spelling = opening if self._opens[previous] else within
            words.append(self.words[position]._replace(text=spelling))
        return join_words(words)

    def surface(self, lowercase: bool) -> Surface:
        """Return what tuning needs to count BLEU's n-grams along any path."""
        return _surface(self.words, self._spellings, lowercase)

    def _vote(self, position: int) -> tuple[str, str]:
        """Return a word's spelling within a sentence, and its spelling when it opens one.

        Each is the casing that most of its exact links have. The word's own wins a tie.
        """
        linked: list[int] = self.graph.links[position][self.graph.exact[position]].tolist()
        voters = sorted(linked, key=lambda other: other != position)
        if len({self.words[voter].text for voter in voters}) == 1:
            return self.words[position].text, self.words[position].text

        def winner(opening: bool) -> str:
            alike = [voter for voter in voters if self._opens[voter - 1] == opening]
            votes = Counter(self.words[voter].text for voter in alike or voters)
            return votes.most_common(1)[0][0]

        return winner(opening=False), winner(opening=True)


def surface_of(line: str, lowercase: bool, language: str | None = None) -> Surface:
    """Return the Surface of a single line, such as a reference, spelt as it stands."""
    words = [_BOS, *split_words(line, language), _EOS]
    return _surface(words, [(word.text, word.text) for word in words], lowercase)


def _surface(
    words: Sequence[Word], spellings: Sequence[tuple[str, str]], lowercase: bool
) -> Surface:
    if lowercase:
        spellings = [(within.lower(), opening.lower()) for within, opening in spellings]
    joins = np.array([not word.is_token_alone for word in words])
    return Surface(
        hashes=np.array([(_hash(within), _hash(opening)) for within, opening in spellings]),
        opens=np.array(_opens(words)),
        joins_next=joins & np.array([not word.after for word in words]),
        joins_last=joins,
    )


def _opens(words: Sequence[Word]) -> list[bool]:
    """Return for each word whether the word after it opens a sentence."""
    opens: list[bool] = []
    for word in words:
        opens.append(
            word is _BOS or word.text in _FULL_STOPS or (word.is_punctuation and opens[-1])
        )
    return opens


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())
