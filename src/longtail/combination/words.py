"""Words that remember their spacing, so that a combination is spaced as its inputs were."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

# A character of an unspaced script, a number, a word with any elision mark (l'), or a symbol.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_WORD = regex.compile(
    rf"(?V1)(\s*)({_UNSPACED}|\d+(?:[.,:]\d+)+|[\w--{_UNSPACED}]+(?:['’](?=\w))?|\S)(?=(\s*))"
)
_LETTER = regex.compile(r"\w")
_STANDS_APART = regex.compile(rf"(?V1)[\w--{_UNSPACED}]{{2}}")


class Word(NamedTuple):
    text: str
    before: str = ""  # the white space on each side of it
    after: str = ""

    @property
    def is_punctuation(self) -> bool:
        return not _LETTER.match(self.text)


def split_words(line: str) -> list[Word]:
    return [Word(text, before, after) for before, text, after in _WORD.findall(line.rstrip())]


def join_words(words: Sequence[Word]) -> str:
    spaced = (_space(left, right) + right.text for left, right in pairwise(words))
    return words[0].text + "".join(spaced) if words else ""


def _space(left: Word, right: Word) -> str:
    """Neighbours from different systems may disagree. Punctuation knows its own spacing."""
    if _STANDS_APART.match(left.text[-1] + right.text[0]):
        return left.after or right.before or " "
    return right.before if right.is_punctuation else left.after
