"""Moses' truecasing, rewritten because sacremoses holds the whole corpus in memory to learn."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Self

from longtail.lines import read_lines, write_lines

_SENTENCE_ENDS = frozenset(".:?!")
_BEFORE_A_START = frozenset("([\"'")


class Truecaser:
    """Gives words the casing that they usually have inside a sentence."""

    def __init__(self, forms: Iterable[str] = ()) -> None:
        """`forms` are the words seen inside sentences, commonest first."""
        self._known = dict.fromkeys(forms)
        self._best = {form.lower(): form for form in reversed(self._known)}

    @classmethod
    def learn(cls, tokenised: Iterable[str]) -> Self:
        """Learn from the words that have a case and do not open a sentence."""
        marked = chain.from_iterable(map(_marked, tokenised))
        counts = Counter(word for word, is_first in marked if not is_first)
        return cls(word for word, _ in counts.most_common() if word.lower() != word.upper())

    def __call__(self, tokenised: str) -> str:
        """Give each sentence's first word, and each form never seen, its commonest casing."""
        return " ".join(
            word if word in self._known and not is_first else self._best.get(word.lower(), word)
            for word, is_first in _marked(tokenised)
        )

    def save(self, path: Path) -> None:
        write_lines(path, self._known)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(read_lines(path))


def _marked(tokenised: str) -> Iterator[tuple[str, bool]]:
    """Yield each word, and whether it opens a sentence."""
    is_first = True
    for word in tokenised.split():
        yield word, is_first
        is_first = word in _SENTENCE_ENDS or (is_first and word in _BEFORE_A_START)
