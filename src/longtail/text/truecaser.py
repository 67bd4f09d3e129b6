"""Moses' truecasing. sacremoses holds every token of the corpus in memory while it learns."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from longtail.lines import read_lines, write_lines

_SENTENCE_ENDS = frozenset(".:?!")
_BEFORE_A_START = frozenset("([\"'")


class Truecaser:
    def __init__(self, forms: Iterable[str] = ()) -> None:
        """`forms` are the words seen inside sentences, commonest first."""
        self._known = dict.fromkeys(forms)
        self._best = {form.lower(): form for form in reversed(self._known)}

    @classmethod
    def learn(cls, tokenised: Iterable[str]) -> Self:
        counts = Counter(w for line in tokenised for w, is_first in _marked(line) if not is_first)
        return cls(word for word, _ in counts.most_common() if word.lower() != word.upper())

    def __call__(self, tokenised: str) -> str:
        """A sentence's first word takes its commonest casing, as does a form never seen."""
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
    is_first = True
    for word in tokenised.split():
        yield word, is_first
        is_first = word in _SENTENCE_ENDS or (is_first and word in _BEFORE_A_START)
