"""The words of a raw line as a lexicon sees them. They do not depend on any model's tokeniser."""

from functools import lru_cache
from typing import Literal, NamedTuple

import regex

from longtail.lines import tidy
from longtail.text.reversible.splitting import split_chunk

Kind = Literal["literal", "number", "name", "word", "punctuation"]

# Addresses, handles, tags and placeholders, and emoji with whatever is joined to them.
_LITERAL = regex.compile(
    r"(?i)[a-z]{2,8}://.|www\..|[@#]\w|\S+@\S+\.\w|\S+\.[a-z]{2,6}/|[<{%].+"
    r"|\p{Extended_Pictographic}|\p{Regional_Indicator}|.\ufe0f?\u20e3"
)
_QUOTATION = regex.compile(r'["“„«]([^"“”„«»]{1,100})["”“»]')
_CAPITALISED = r"(?:(?:\p{Lu}\.)++|\p{Lu}[\w&-]*+)"
_CAPITALISED_RUN = regex.compile(rf"(?<![\w.-]){_CAPITALISED}(?: {_CAPITALISED})++")
_MOST_WORDS_QUOTED, _MOST_WORDS_IN_A_NAME = 10, 5
_SENTENCE_ENDS = frozenset(".?!:")


class Word(NamedTuple):
    text: str
    kind: Kind
    opens: bool  # whether it opens a sentence, so that a capital says little


def words_of(line: str, language: str) -> list[Word]:
    words, opens = [], True
    for chunk in tidy(line).split():
        for text, kind in _split(chunk, language):
            words.append(Word(text, kind, opens))
            opens = text in _SENTENCE_ENDS or (opens and kind == "punctuation")
    return words


@lru_cache(maxsize=200_000)
def _split(chunk: str, language: str) -> list[tuple[str, Kind]]:
    return [(text, _kind(text)) for text in split_chunk(chunk, language)]


def _kind(text: str) -> Kind:
    if not text.isalpha() and _LITERAL.match(text) and len(set(text)) + (not text.isascii()) > 1:
        return "literal"
    if any(map(str.isdigit, text)):
        return "number"
    if not text[0].isalnum():
        return "punctuation"
    return "word" if text == text.lower() else "name"


def quotations(line: str) -> list[str]:
    """Return the short texts between double quotes, which are often signs or titles."""
    found = (match[1].strip(" .,!?") for match in _QUOTATION.finditer(line))
    return [text for text in found if 0 < len(text.split()) <= _MOST_WORDS_QUOTED]


def long_names(line: str) -> list[str]:
    """Return the runs of two to five capitalised words."""
    found = (match[0] for match in _CAPITALISED_RUN.finditer(line))
    return [text for text in found if len(text.split()) <= _MOST_WORDS_IN_A_NAME]
