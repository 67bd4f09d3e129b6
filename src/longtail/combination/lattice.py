"""MEMT's search space for one sentence: which words may come next, and what they match."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from longtail.combination.alignment import Link, Stemmer, align
from longtail.combination.words import Word, split_words

# For each system: exact 1- and 2-grams, then 1-, 2- and 3-grams through links of any kind.
MATCH_FEATURES = 5

# split_words cannot make these, so they link only to each other.
_BOS, _EOS = Word("sentence start"), Word("sentence end")

Used = tuple[int, ...]  # for each system, its used positions as bits


class Run(NamedTuple):
    """How the end of the output matches one system, as far as later features can tell."""

    position: int = -1
    exact: bool = False
    length: int = 0  # up to 2


class Phrase(NamedTuple):
    """A word and the punctuation after it, which are emitted together."""

    system: int
    start: int
    end: int


class Lattice:
    def __init__(self, lines: Sequence[str], stem: Stemmer, radius: int) -> None:
        self.radius = radius
        self.systems = [[_BOS, *split_words(line), _EOS] for line in lines]
        texts = [[word.text for word in words] for words in self.systems]
        # links[a][i][b] is where word i of system a stands in system b.
        self.links = [
            [{a: Link(i, exact=True)} for i in range(len(words))] for a, words in enumerate(texts)
        ]
        for a, b in combinations(range(len(lines)), 2):
            for i, link in align(texts[a], texts[b], stem).items():
                self.links[a][i][b] = link
                self.links[b][link.position][a] = Link(i, link.exact)

    def next_phrases(self, used: Used) -> list[Phrase]:
        """One for each system, from its frontier."""
        phrases = []
        for system, bits in enumerate(used):
            start = _frontier(bits)
            phrases.append(Phrase(system, start, self._skip_punctuation(system, start + 1)))
        return phrases

    def is_final(self, phrase: Phrase) -> bool:
        return self.systems[phrase.system][phrase.start] is _EOS

    def count_words(self, phrase: Phrase) -> int:
        return phrase.end - phrase.start - (phrase.start == 0) - self.is_final(phrase)

    def use(self, used: Used, phrase: Phrase) -> Used:
        """Use up a phrase, its links, stranded punctuation and all that lags beyond the radius."""
        bits = list(used)
        for links in self.links[phrase.system][phrase.start : phrase.end]:
            for system, link in links.items():
                bits[system] |= 1 << link.position
        bits = [self._advance(system, own, 0) for system, own in enumerate(bits)]
        nearest = max(map(_frontier, bits)) - self.radius
        return tuple(self._advance(system, own, nearest) for system, own in enumerate(bits))

    def match(self, runs: tuple[Run, ...], phrase: Phrase) -> tuple[tuple[Run, ...], list[int]]:
        """The runs after a phrase, and the match features that it adds."""
        features = [0] * (MATCH_FEATURES * len(runs))
        for links in self.links[phrase.system][phrase.start : phrase.end]:
            after = [Run()] * len(runs)
            for system, (position, exact) in links.items():
                run = runs[system] if runs[system].position == position - 1 else Run()
                matched = (exact, exact and run.exact, True, run.length >= 1, run.length >= 2)
                for feature, count in enumerate(matched, MATCH_FEATURES * system):
                    features[feature] += count
                after[system] = Run(position, exact, min(run.length + 1, 2))
            runs = tuple(after)
        return runs, features

    def words(self, phrase: Phrase) -> list[Word]:
        """Each in the casing that most of its exact links have, its own winning a tie."""
        words = []
        for i in range(phrase.start, phrase.end):
            if (word := self.systems[phrase.system][i]) not in (_BOS, _EOS):
                links = self.links[phrase.system][i].items()
                votes = Counter(self.systems[s][j].text for s, (j, exact) in links if exact)
                words.append(word._replace(text=votes.most_common(1)[0][0]))
        return words

    def _skip_punctuation(self, system: int, position: int) -> int:
        words = self.systems[system]
        while position < len(words) and words[position].is_punctuation:
            position += 1
        return position

    def _advance(self, system: int, bits: int, position: int) -> int:
        """Move a frontier to a word at `position` or later, but never past the end."""
        words = self.systems[system]
        bits |= (1 << min(max(position, 0), len(words) - 1)) - 1
        while words[frontier := _frontier(bits)].is_punctuation:
            bits |= 1 << frontier
        return bits


def _frontier(bits: int) -> int:
    """The first unused position."""
    return (~bits & (bits + 1)).bit_length() - 1
