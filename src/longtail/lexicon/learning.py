"""Learns a lexicon from raw training pairs.

The pairs are aligned a block at a time, and only the counts of links are kept. So time grows with
the corpus, and memory with its vocabulary.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from longtail.lexicon.alignment import align
from longtail.lexicon.table import (
    CAPITALISED,
    COPIED,
    LONG_NAME,
    NEW_NAME,
    NEW_NUMBER,
    NEW_WORD,
    QUOTATION,
    Entry,
    Lexicon,
    Translation,
)
from longtail.lexicon.words import long_names, quotations, words_of
from longtail.parallel import ordered_map
from longtail.subwords.encoded import EncodedText
from longtail.subwords.vocabulary import SPECIAL_TOKENS

CELLS_IN_A_BLOCK = 60_000_000  # a pair has its source's words times its target's
MOST_WORDS = 250  # a pair with a longer side is left out
MOST_TRANSLATIONS = 6
LEAST_PROBABILITY = 0.02
_LEAST_CHANCE = 0.05  # of a link that is counted

# What is assumed of new words, until the corpus says otherwise, with the weight of so many words.
_ASSUMED = {(NEW_NUMBER, COPIED): 0.9, (NEW_NAME, COPIED): 0.6, (LONG_NAME, COPIED): 0.5}
_WEIGHT_OF_ASSUMPTIONS = 10

_Copy = tuple[str, str | None]  # a kind of word or phrase, and how one was copied, if it was
_OPENS = "\x01"  # stands before a word that opens a sentence


class _Pair(NamedTuple):
    source: str  # the words, with spaces between them
    target: str
    phrases: list[_Copy]


class _Side:
    """Numbers the words of one language, and counts them."""

    def __init__(self) -> None:
        self.ids: dict[str, int] = {"": SPECIAL_TOKENS - 1}
        self.counts = np.zeros(0, np.int64)

    def encode(self, sentences: Iterable[Iterable[str]]) -> EncodedText:
        ids = self.ids
        text = EncodedText.from_ids(
            [ids.setdefault(word, len(ids) + SPECIAL_TOKENS - 1) for word in words]
            for words in sentences
        )
        counts = text.counts(len(ids) + SPECIAL_TOKENS)
        counts[: len(self.counts)] += self.counts
        self.counts = counts
        return text

    def words(self) -> list[str]:
        """Return the words by their ids."""
        return [""] * (SPECIAL_TOKENS - 1) + list(self.ids)


def learn_lexicon(
    pairs: Iterable[tuple[str, ...]], languages: tuple[str, str], threads: int = 1
) -> Lexicon:
    sources, targets, links = _Side(), _Side(), pd.Series(dtype=float)
    first_meetings: dict[str, _Copy] = {}
    copies = Counter[_Copy]()
    for block in _blocks(ordered_map(partial(_split, languages), pairs, threads)):
        target_words = _in_their_usual_case([pair.target for pair in block])
        copies.update(phrase for pair in block for phrase in pair.phrases)
        _note_new_words(block, first_meetings)
        source = sources.encode(pair.source.replace(_OPENS, "").lower().split() for pair in block)
        target = targets.encode(target_words)
        partners, chances = align(source, target)
        kept = chances >= _LEAST_CHANCE
        keys = source.tokens[kept].astype(np.int64) << 32 | target.tokens[partners[kept]]
        links = links.add(pd.Series(chances[kept]).groupby(keys).sum(), fill_value=0)
    entries = _entries(links, sources, targets)
    # Words that were seen once show what to expect of those that never were.
    copies.update(first_meetings[word] for word, entry in entries.items() if entry.seen == 1)
    return Lexicon(_rates_of_copying(copies) | entries)


def _split(languages: tuple[str, str], pair: tuple[str, ...]) -> _Pair:
    source, target = (
        " ".join(_OPENS * word.opens + word.text for word in words_of(line, language))
        for line, language in zip(pair, languages, strict=True)
    )
    found = {LONG_NAME: long_names(pair[0]), QUOTATION: quotations(pair[0])}
    phrases = [(k, COPIED if text in pair[1] else None) for k in found for text in found[k]]
    return _Pair(source, target, phrases)


def _blocks(pairs: Iterable[_Pair]) -> Iterator[list[_Pair]]:
    block, cells = [], 0
    for pair in pairs:
        rows, columns = pair.source.count(" ") + 1, pair.target.count(" ") + 1
        if pair.source and pair.target and max(rows, columns) <= MOST_WORDS:
            block.append(pair)
            cells += rows * columns
        if cells >= CELLS_IN_A_BLOCK:
            yield block
            block, cells = [], 0
    if block:
        yield block


def _in_their_usual_case(lines: list[str]) -> Iterator[list[str]]:
    """Yield each line's words. One that opens a sentence gets the case that it has elsewhere."""
    counts = Counter(word for line in lines for word in line.split())
    usual = {word.lower(): word for word, _ in reversed(counts.most_common())}
    for line in lines:
        yield [
            usual.get(word[1:].lower(), word[1:]) if word[0] == _OPENS else word
            for word in line.split()
        ]


def _note_new_words(block: list[_Pair], meetings: dict[str, _Copy]) -> None:
    """Note the kind of each source word that is met for the first time, and if it was copied."""
    for source, target, _ in block:
        for marked in source.split():
            word = marked.removeprefix(_OPENS)
            if (key := word.lower()) in meetings:
                continue
            kind = NEW_WORD if word == key or word != marked else NEW_NAME
            if any(map(str.isdigit, word)):
                kind = NEW_NUMBER
            targets, how = target.replace(_OPENS, "").split(), None
            if word in targets:
                how = COPIED
            elif word.capitalize() in targets:
                how = CAPITALISED
            meetings[key] = kind, how


def _rates_of_copying(copies: Counter[_Copy]) -> dict[str, Entry]:
    entries = {}
    for kind in (NEW_NUMBER, NEW_NAME, NEW_WORD, LONG_NAME, QUOTATION):
        total = sum(count for (own, _), count in copies.items() if own == kind)
        entries[kind] = Entry(total, [])
        for how in (COPIED, CAPITALISED) if kind == NEW_WORD else (COPIED,):
            count = copies[kind, how]
            assumed = _WEIGHT_OF_ASSUMPTIONS * _ASSUMED.get((kind, how), 0.0)
            rate = (count + assumed) / (total + _WEIGHT_OF_ASSUMPTIONS)
            entries[kind].translations.append(Translation(how, count, round(rate, 3)))
    return entries


def _entries(links: "pd.Series[float]", sources: _Side, targets: _Side) -> dict[str, Entry]:
    """A translation's probability is its links over the occurrences of the source word."""
    source_words, target_words = sources.words(), targets.words()
    entries = {
        word: Entry(int(seen), [])
        for word, seen in zip(source_words, sources.counts, strict=False)
        if word[:1].isalnum()  # which also keeps formulas out of the table
    }
    keys = links.index.to_numpy(np.int64)
    probabilities = links.to_numpy() / sources.counts[keys >> 32]
    order = np.argsort(-probabilities, kind="stable")
    order = order[probabilities[order] >= LEAST_PROBABILITY]
    for key, probability in zip(keys[order].tolist(), probabilities[order].tolist(), strict=True):
        entry, target = entries.get(source_words[key >> 32]), key & 0xFFFFFFFF
        is_a_word = target_words[target][:1].isalnum()
        if entry and is_a_word and len(entry.translations) < MOST_TRANSLATIONS:
            seen = int(targets.counts[target])
            entry.translations.append(
                Translation(target_words[target], seen, round(probability, 3))
            )
    return dict(sorted(entries.items()))
