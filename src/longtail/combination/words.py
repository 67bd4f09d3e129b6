"""Words that remember their spacing, so that a combination is spaced as its inputs were."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_LETTERS = rf"[\w--{_UNSPACED}]+"
# Hyphens, apostrophes and a number's separators stay inside a word, or the search could join
# halves of different words.
_INNER = r"[-'’]|(?<=\d)[.,:](?=\d)"
_WORD = regex.compile(rf"(?V1)({_UNSPACED}|{_LETTERS}(?:(?:{_INNER}){_LETTERS})*|\S)(\s*)")
_LETTER = regex.compile(r"\w")
_TWO_LETTERS = regex.compile(rf"(?V1)[\w--{_UNSPACED}]{{2}}")
_ENDS_UNSPACED = regex.compile(rf"(?:{_UNSPACED}\W*|[\u3000-\u303f\uff00-\uffef])$")
# As in sacreBLEU's tokenisers, which leave typographic marks on their words.
_TOKEN_ALONE = regex.compile(
    rf"(?V1)[[!-~]--[[:alnum:]'-]]|{_UNSPACED}|[\u3000-\u303f\uff00-\uffef]"
)


class Word(NamedTuple):
    """A word or a punctuation mark of raw text, with the spacing after it."""

    text: str
    after: str = " "  # the white space that follows it

    @property
    def is_punctuation(self) -> bool:
        return not _LETTER.match(self.text)

    @property
    def is_token_alone(self) -> bool:
        """Whether BLEU makes this word a token of its own, even without spaces around it."""
        return bool(_TOKEN_ALONE.fullmatch(self.text))

    @property
    def folded(self) -> str:
        """The word in lower case with composed accents, for aligning and the language model."""
        return unicodedata.normalize("NFC", self.text).lower()


def split_words(line: str) -> list[Word]:
    """Split a raw line into words and punctuation marks.

    The last word is given a space after it, unless the line ends in a script without spaces.
    """
    ending = "" if _ENDS_UNSPACED.search(line[-20:].rstrip()) else " "
    return [Word(*found) for found in _WORD.findall(line.rstrip() + ending)]


def join_words(words: Sequence[Word]) -> str:
    """Join words with their own spacing, adding a space where two would otherwise become one."""

    def space(left: Word, right: Word) -> str:
        if left.after:
            return left.after
        return " " if _TWO_LETTERS.match(left.text[-1] + right.text[0]) else ""

    if not words:
        return ""
    spaced = (space(left, right) + right.text for left, right in pairwise(words))
    return words[0].text + "".join(spaced)
