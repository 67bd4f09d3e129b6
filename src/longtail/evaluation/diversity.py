"""Lexical diversity: TTR, HD-D and MTLD (McCarthy and Jarvis 2010)."""

from collections.abc import Iterable

from lexicalrichness import LexicalRichness

DIVERSITY_METRICS = ("ttr", "hdd", "mtld")

_HDD_DRAWS = 42
_MTLD_THRESHOLD = 0.72


def lexical_diversity(tokenised: Iterable[str]) -> dict[str, float]:
    """Of all the lines as one text. A measure that the text is too short for is left out."""
    words = [word for line in tokenised for word in line.split()]
    if not words:
        return {}
    # The library's own preprocessing would strip digits and punctuation.
    text = LexicalRichness(words, preprocessor=None, tokenizer=None)
    hdd = {"hdd": float(text.hdd(_HDD_DRAWS))} if len(words) >= _HDD_DRAWS else {}
    return {"ttr": float(text.ttr), **hdd, "mtld": float(text.mtld(_MTLD_THRESHOLD))}
