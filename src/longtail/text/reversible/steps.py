"""The reversible tokeniser's steps, in the form that a TextProcessor uses."""

from collections.abc import Iterable
from pathlib import Path

from longtail.lines import tidy
from longtail.text.reversible.casing import MarkingCaser
from longtail.text.reversible.marks import CASE_MARKS
from longtail.text.reversible.spacing import join, split_and_mark

_WITHOUT_CASE_MARKS = str.maketrans("", "", CASE_MARKS)


class Reversible:
    def __init__(self, language: str) -> None:
        self._language, self._caser = language, MarkingCaser(language)

    def tokenise(self, line: str) -> str:
        return split_and_mark(line, self._language)

    def detokenise(self, tokenised: str) -> str:
        # A model can spell any byte, and a NUL would make its output unreadable as text.
        return tidy(join(tokenised.replace("\0", "").translate(_WITHOUT_CASE_MARKS)))

    def learn_truecasing(self, tokenised: Iterable[str]) -> None:
        self._caser.learn(tokenised)

    def truecase(self, tokenised: str) -> str:
        return self._caser(tokenised)

    def detruecase(self, truecased: str) -> str:
        return self._caser.restore(truecased)

    def save_truecasing(self, path: Path) -> None:
        self._caser.save(path)

    def load_truecasing(self, path: Path) -> None:
        self._caser.load(path)
