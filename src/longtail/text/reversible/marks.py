"""The marks that tokens carry, and the escaping of text that has these characters itself."""

import re

JOINED = "￭"  # there is no space on this side of the token
SPACED = "␣"  # there is a space on this side of the token
CAPITAL = "⇧"  # the word begins with a capital
ALL_CAPITALS = "⇪"
AS_WRITTEN = "⇩"  # the word opens a sentence, and yet gets no capital

SPACING_MARKS = JOINED + SPACED
CASE_MARKS = CAPITAL + ALL_CAPITALS + AS_WRITTEN

_ESCAPE = "␛"
# sentencepiece has its own uses for the two blocks, and a file cannot keep a NUL or a BOM.
_RESERVED = SPACING_MARKS + CASE_MARKS + _ESCAPE + "▁▅\0\ufeff"
_ESCAPES = {ord(character): f"{_ESCAPE}{ord(character):05}" for character in _RESERVED}
_ESCAPED = re.compile("|".join(_ESCAPES.values()))


def escape(token: str) -> str:
    """Write each reserved character of a token as ␛ and its code point, in digits without case."""
    return token.translate(_ESCAPES)


def unescape(token: str) -> str:
    if _ESCAPE not in token:
        return token
    return _ESCAPED.sub(lambda escaped: chr(int(escaped[0][1:])), token)
