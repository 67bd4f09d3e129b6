"""Rivals are found with a scorer whose every target word owes itself to known source words."""

import numpy as np
import pytest

from longtail.decoding.rivals import Rivals, sought_terms
from longtail.decoding.spelling import Speller
from longtail.lexicon.glossary import Glossary
from longtail.subwords.vocabulary import learn_bpe
from longtail.text.processor import TextProcessor

OWED = {
    "ein": ["a"],
    "mann": ["man"],
    "sieht": ["sees"],
    "hund": ["dog|puppy"],
    "hunde": ["dogs"],
    "katze": ["cat"],
    "hundeleine": ["dog", "leash"],
    "rote": ["red"],
    "ampel": ["light"],
}
VOCABULARY = learn_bpe([" ".join([*OWED, "köter töle mieze signal ."])] * 3, 36, "pieces")
SPELLER = Speller(TextProcessor("de", "keep", "moses"), VOCABULARY)


def score(lines, draft):
    """A word costs 5 for each of its source words that a line lacks, and töle costs 9."""
    scores, place = np.zeros((len(lines), len(draft))), 0
    for word in VOCABULARY.decode(draft).split():
        for row, line in enumerate(lines):
            has = set(line.lower().split())
            lacking = sum(has.isdisjoint(own.split("|")) for own in OWED.get(word, []))
            scores[row, place] = -5 * lacking - 9 * (word == "töle")
        place += len(VOCABULARY.encode([word])[0])
    return scores


def swap(source, draft, entries):
    """Return the draft after its swaps, and what a search would have had to find."""
    rivals, terms = Rivals(VOCABULARY, score), SPELLER.spell(Glossary(entries)(source))
    [subwords] = VOCABULARY.encode([draft])
    swaps = rivals.find(source, subwords, terms)
    sought = {
        VOCABULARY.decode(own.spellings[0].subwords): own.times
        for own in sought_terms(terms, swaps)
    }
    return VOCABULARY.decode(rivals.swapped(subwords, swaps)), sought


DOG = [("dog", "köter")]


@pytest.mark.parametrize(
    ("source", "draft", "entries", "expected", "sought"),
    [
        ("a man sees a Dog .", "ein mann sieht hund .", DOG, "ein mann sieht köter .", {"hund": 1}),
        ("dog sees dog", "hund sieht hund", DOG, "köter sieht köter", {"hund": 2}),
        ("dog sees dog", "köter sieht hund", DOG, "köter sieht köter", {"köter": 1, "hund": 1}),
        ("dog sees dogs", "hund sieht hunde", DOG, "köter sieht hunde", {"hund": 1}),
        ("a dog", "ein hund", [("dog", "töle"), *DOG], "ein köter", {"hund": 1}),
        (
            "a red light",
            "ein rote ampel",
            [("red light", "signal")],
            "ein signal",
            {"rote ampel": 1},
        ),
        (
            "cat sees dog",
            "katze sieht hund",
            [*DOG, ("cat", "mieze")],
            "mieze sieht köter",
            {"katze": 1, "hund": 1},
        ),
    ],
)
def test_a_term_takes_the_place_of_its_rival(source, draft, entries, expected, sought):
    assert swap(source, draft, entries) == (expected, sought)


@pytest.mark.parametrize(
    ("source", "draft"),
    [
        ("a dog", "ein köter"),  # it is there already
        ("a man sees a dog", "ein mann sieht"),  # the model left it out
        ("a dog leash", "ein hundeleine"),  # a swap would lose the leash
        ("a puppy sees a dog", "ein hund sieht ein hund"),  # which one is the dog?
    ],
)
def test_the_search_itself_places_a_term_that_has_no_sure_rival(source, draft):
    assert swap(source, draft, DOG) == (draft, {"köter": 1})
