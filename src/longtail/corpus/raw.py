"""Text that another pipeline has escaped or tokenised, brought back to raw text."""

import html
import re
from collections.abc import Callable, Sequence
from functools import partial

from longtail.languages import base_language, is_unspaced
from longtail.lines import tidy

UNSPACED_LANGUAGES = ("zh", "ja")

_ENTITY = re.compile(r"&(?:#\d+|#x[\da-fA-F]+|amp|lt|gt|quot|apos);")
_ESCAPED_QUOTE = re.compile(r"&(?:quot|apos|#0?39|#34|#x27);")
_ENOUGH_STOPS = 10


def looks_escaped(lines: Sequence[str]) -> bool:
    """Return whether the lines have escaped quotes and no plain ones.

    A tool that escapes one quote escapes them all, so a plain quote means that the text is raw.
    """
    text = " ".join(lines)
    return bool(_ESCAPED_QUOTE.search(text)) and not re.search("""["']""", text)


def looks_tokenised(lines: Sequence[str]) -> bool:
    """Return whether there are enough final full stops, and nearly all follow a space."""
    stops = [line for line in lines if line.endswith(".")]
    spaced = [line for line in stops if line.endswith(" .")]
    return len(stops) >= _ENOUGH_STOPS and len(spaced) > 0.9 * len(stops)


def unescape(line: str) -> str:
    return tidy(_ENTITY.sub(lambda entity: html.unescape(entity[0]), line))


def detokeniser(language: str) -> Callable[[str], str]:
    """Return a function that undoes Moses' tokenisation of a line.

    A segmented language such as Chinese or Thai keeps its spaces, which tell where its words end.
    """
    from sacremoses import MosesDetokenizer

    if language in UNSPACED_LANGUAGES or is_unspaced(language):
        return str
    detokenise = partial(MosesDetokenizer(base_language(language)).detokenize, unescape=False)
    return lambda line: str(detokenise(line.replace(" @-@ ", "-").split()))
