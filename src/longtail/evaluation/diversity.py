"""Lexical diversity: TTR, HD-D and MTLD (McCarthy and Jarvis 2010)."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy.stats import hypergeom

from longtail.subwords.encoded import Indices

DIVERSITY_METRICS = ("ttr", "hdd", "mtld")

_HDD_DRAWS = 42
_MTLD_THRESHOLD = 0.72


def lexical_diversity(tokenised: Iterable[str]) -> dict[str, float]:
    """Return the TTR, HD-D and MTLD of all the lines, taken as one text.

    A measure that the text is too short for is left out.
    """
    from lexicalrichness import LexicalRichness  # takes 100 MB, so it is imported last

    words = [word for line in tokenised for word in line.split()]
    if not words:
        return {}
    # The library's own preprocessing would strip digits and punctuation.
    text = LexicalRichness(words, preprocessor=None, tokenizer=None)
    counts = np.array(list(Counter(words).values()))
    drawn = {"hdd": hdd(counts)} if len(words) >= _HDD_DRAWS else {}
    return {"ttr": float(text.ttr), **drawn, "mtld": float(text.mtld(_MTLD_THRESHOLD))}


def diversity_signatures(case: str, kind_of_words: str) -> dict[str, str]:
    words = f"case:{case}|words:{kind_of_words}"
    return {
        "ttr": words,
        "hdd": f"{words}|draws:{_HDD_DRAWS}",
        "mtld": f"{words}|threshold:{_MTLD_THRESHOLD}",
    }


def hdd(counts: Indices) -> float:
    """Return HD-D, the expected TTR of 42 words drawn from a text with these word counts.

    The library's version takes a second, which is too slow for resampling.
    """
    frequencies, types = np.unique(counts, return_counts=True)
    draws = min(_HDD_DRAWS, int(counts.sum()))
    missed = np.exp(hypergeom.logpmf(0, counts.sum(), frequencies, draws))
    return float(types @ (1 - missed) / draws) if draws else 0.0
