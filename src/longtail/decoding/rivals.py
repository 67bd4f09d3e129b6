"""Finds a required term's rival: the words that a model writes for it when left to itself.

A search that must have a term tends to put it beside the rival, or anywhere else. So the search
looks for the rival, which has its proper place, and the term is then written there.

A word of a draft is a rival if it is far less probable without the term's source, and not so
without the source words next to that. The second test spares a compound that says more.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from longtail.decoding.spelling import Spelling, SpeltTerm
from longtail.lexicon.terms import Rendering
from longtail.subwords.vocabulary import EOS, WORD_START, Vocabulary
from longtail.text.reversible.marks import SPACING_MARKS
from longtail.unspaced import UNSPACED_LETTER

LEAST_LOSS = 1.0  # of a rival's log-probability, when the source lacks the term
NEIGHBOURS_SHARE = 0.5  # of that loss, the most that the lack of a neighbour may cost it

_WORD = r"\w+(?:-\w+)*"
_SPACED_LETTER = rf"[\w--{UNSPACED_LETTER}]"

# From N raw sources and a translation of T subwords, to the [N, T] log-probabilities of those.
ScoreSubwords = Callable[[Sequence[str], Sequence[int]], NDArray[np.float64]]


class Swap(NamedTuple):
    term: int  # its place among the terms of its sentence
    rival: tuple[int, ...]
    spelling: tuple[int, ...]  # what is written in the rival's place


class Rivals:
    def __init__(self, vocabulary: Vocabulary, score: ScoreSubwords) -> None:
        self._pieces, self._breaks_words = vocabulary.pieces, vocabulary.breaks_words
        self._score = score

    def find(self, text: str, draft: list[int], terms: Sequence[SpeltTerm]) -> list[Swap]:
        """Return a swap for each place where the draft has a rival instead of a required term."""
        used = {
            number: [span for own in term.spellings for span in self._spans(draft, own.subwords)]
            for number, term in enumerate(terms)
            if term.required
        }
        taken = {place for spans in used.values() for span in spans for place in span}
        swaps = []
        for number, spans in used.items():
            term = terms[number]
            if (lacking := term.times - len(spans)) <= 0:
                continue
            owed = [span for span in self._owed_to(term, text, draft) if taken.isdisjoint(span)]
            for span in owed[:lacking]:
                rival = tuple(draft[span.start : span.stop])
                # If the same words also stand for something else, a swap might take those.
                if all(twin in owed[:lacking] for twin in self._spans(draft, rival)):
                    swaps.append(Swap(number, rival, self._best_spelling(term, text, draft, span)))
                    taken.update(span)
        return swaps

    def swapped(self, subwords: list[int], swaps: Sequence[Swap]) -> list[int]:
        """Return a translation with each term in the place of its rival."""
        spellings: dict[range, tuple[int, ...]] = {}
        taken = set[int]()
        for swap in sorted(swaps, key=lambda own: -len(own.rival)):
            free = (span for span in self._spans(subwords, swap.rival) if taken.isdisjoint(span))
            if span := next(free, None):
                spellings[span] = swap.spelling
                taken.update(span)
        result = list(subwords)
        for span in sorted(spellings, key=lambda own: -own.start):
            result[span.start : span.stop] = spellings[span]
        return result

    def _owed_to(self, term: SpeltTerm, text: str, draft: list[int]) -> Iterator[range]:
        """Yield the runs of the draft's words that are there for the term, the surest first."""
        lessened = _without_term_or_neighbours(text, term.source)
        if not (lessened and draft):
            return
        starts = [place for place, own in enumerate(draft) if not place or self._breaks_words[own]]
        words = [range(*ends) for ends in pairwise([*starts, len(draft)])]
        scores = np.add.reduceat(self._score([text, *lessened], draft), starts, axis=1)
        loss, *losses_by_neighbours = scores[0] - scores[1:]
        is_owed = np.array([self._is_word(draft[own.start : own.stop]) for own in words])
        is_owed &= loss >= LEAST_LOSS
        is_owed &= np.max(losses_by_neighbours, axis=0) <= NEIGHBOURS_SHARE * loss

        most_words = len(term.source.split())
        while is_owed.any():
            first = last = int(np.where(is_owed, loss, -np.inf).argmax())
            while last - first + 1 < most_words and first and is_owed[first - 1]:
                first -= 1
            while last - first + 1 < most_words and last + 1 < len(words) and is_owed[last + 1]:
                last += 1
            is_owed[first : last + 1] = False
            yield range(words[first].start, words[last].stop)

    def _best_spelling(
        self, term: SpeltTerm, text: str, draft: list[int], span: range
    ) -> tuple[int, ...]:
        def log_probability(spelling: list[int]) -> float:
            return float(self._score([text], draft[: span.start] + spelling).sum())

        spellings = [own.subwords for own in term.spellings]
        return tuple(max(spellings, key=log_probability) if spellings[1:] else spellings[0])

    def _is_word(self, subwords: Sequence[int]) -> bool:
        """A word with a mark of spacing does not count, as a swap would lose the mark."""
        text = "".join(self._pieces[own] for own in subwords)
        is_marked = any(mark in text for mark in SPACING_MARKS)
        return text.startswith(WORD_START) and text[1:2].isalnum() and not is_marked

    def _spans(self, subwords: Sequence[int], wanted: Sequence[int]) -> list[range]:
        """Return each place where the wanted subwords stand, with no more of a word after them."""
        ended, size = [*subwords, EOS], len(wanted)
        return [
            range(start, start + size)
            for start in range(len(ended) - size)
            if ended[start : start + size] == list(wanted)
            and (ended[start + size] == EOS or self._breaks_words[ended[start + size]])
        ]


def sought_terms(terms: Sequence[SpeltTerm], swaps: Sequence[Swap]) -> list[SpeltTerm]:
    """Return what a search must find: the rivals, and the terms that have none."""
    swapped = Counter(swap.term for swap in swaps)
    left = [own._replace(times=own.times - swapped[number]) for number, own in enumerate(terms)]
    rivals = [
        SpeltTerm([Spelling(list(rival), Rendering("", 0.0), 0)], times, required=True)
        for rival, times in Counter(swap.rival for swap in swaps).items()
    ]
    return [own for own in left if own.times] + rivals


def _without_term_or_neighbours(text: str, term: str) -> list[str]:
    """Return the text without the term, without the word before it, and without the one after."""
    flags = regex.IGNORECASE | regex.V1
    whole = rf"(?<!{_SPACED_LETTER}){regex.escape(term)}(?!{_SPACED_LETTER})"
    if not (term and regex.search(whole, text, flags)):
        return []
    patterns = whole, rf"{_WORD}(?=\s?{whole})", rf"(?<={whole}\s?){_WORD}"
    return [regex.sub(own, "", text, flags=flags) for own in patterns]
