"""Cuts the text between two spaces into words, numbers, addresses, emoji and punctuation."""

import regex

from longtail.languages import base_language
from longtail.unspaced import (
    CHINESE_AND_JAPANESE,
    SOUTHEAST_ASIAN,
    UNSPACED_LETTER,
    UNSPACED_RUN,
    ZERO_WIDTH_SPACE,
    segment,
)

# \w has the combining marks and the zero-width joiners. Cf adds soft hyphens and direction marks.
_LETTER = rf"[\w--{UNSPACED_LETTER}]"
_LETTERS = rf"{_LETTER}[{_LETTER}\p{{Cf}}]*+"
_INSIDE_A_WORD = r"[-‐‑'’·.@&+־׳״՛՜՞]|(?<=\d)[,:/٫٬，．](?=\d)"
_WORD = rf"{_LETTERS}(?:(?:{_INSIDE_A_WORD}){_LETTERS})*+"

_IN_AN_ADDRESS = rf"""[^<>()"«»“”„{CHINESE_AND_JAPANESE}{SOUTHEAST_ASIAN}\p{{So}}]"""
_REST_OF_ADDRESS = rf"(?:{_IN_AN_ADDRESS}|\({_IN_AN_ADDRESS}{{0,200}}\))+(?<![.,;:!?'’…\]}}،؟।])"
_ADDRESS = rf"(?i:[a-z]{{2,8}}://|www\.){_REST_OF_ADDRESS}"
_PATH_AFTER_A_HOST = rf"(?<=\.[a-z]{{2,6}})(?=/){_REST_OF_ADDRESS}"

# Such as <2de>, </b>, {name}, %s and ｟term｠.
_PLACEHOLDER = (
    r"</?[\w:-]{1,40}/?>|\{\{?\w{0,40}\}\}?|%(?:\d\$|\(\w{1,40}\))?[sd]\b|｟[^｟｠]{1,80}｠"
)
_REPEATED_MARK = r"(?P<mark>[\p{P}$+<=>^`|~])(?P=mark)++(?!\p{M})"
_FLAG = r"\p{Regional_Indicator}{2}"
_ANY_CHARACTER = r"\X"  # as a reader sees it, so that an emoji of many code points is one

_KINDS = (
    _ADDRESS,
    _PLACEHOLDER,
    rf"(?P<unspaced>{UNSPACED_RUN})",
    rf"(?P<word>[@#]?{_WORD})(?P<path>{_PATH_AFTER_A_HOST})?",
    _REPEATED_MARK,
    _FLAG,
    _ANY_CHARACTER,
)
_TOKEN = regex.compile("|".join(_KINDS), regex.V1)
_OPENS_WITH_A_MARK = regex.compile(r"[\p{M}\u200c\u200d]")

_AFTER_AN_ELISION = regex.compile(r"(?<=^\p{L}{1,7}['’])(?=\p{L})")  # as in l'été
_BEFORE_AN_ENDING = regex.compile(r"(?i)(?<=\w)(?=['’]s$)")  # as in dog's
_INSIDE_WORDS = {"en": _BEFORE_AN_ENDING} | dict.fromkeys(("ca", "fr", "it"), _AFTER_AN_ELISION)


def split_chunk(chunk: str, language: str) -> list[str]:
    """Return the tokens of text that has no white space. Joined, they give the text back."""
    inside_words = _INSIDE_WORDS.get(base_language(language))
    tokens: list[str] = []
    for found in _TOKEN.finditer(chunk):
        if found["unspaced"]:
            tokens += _unspaced_words(found[0], language)
        elif found[0] == ZERO_WIDTH_SPACE and tokens and tokens[-1][-1] != ZERO_WIDTH_SPACE:
            tokens[-1] += ZERO_WIDTH_SPACE
        elif inside_words and found["word"] and not found["path"]:
            tokens += inside_words.split(found[0])
        else:
            tokens.append(found[0])
    return tokens


def _unspaced_words(run: str, language: str) -> list[str]:
    """Segment a run of letters, and give a mark that was cut off back to its word."""
    words: list[list[str]] = []
    for piece in segment(run, language):
        if words and _OPENS_WITH_A_MARK.match(piece):
            words[-1].append(piece)
        else:
            words.append([piece])
    return list(map("".join, words))
