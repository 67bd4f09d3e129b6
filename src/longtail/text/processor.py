"""Turns raw lines into the words that a model sees, and back."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

import regex
from sacremoses import MosesDetokenizer, MosesDetruecaser

from longtail.corpus.settings import Casing
from longtail.stored import Stored
from longtail.text.folder import SETTINGS_FILE, TRUECASER_FILE
from longtail.text.tokeniser import Tokeniser
from longtail.text.truecaser import Truecaser

_CHINESE = r"[\p{Han}\u3000-\u303f\uff00-\uffef“”‘’…—·]"
_SPACE_BESIDE_CHINESE = regex.compile(rf"(?<={_CHINESE}) | (?={_CHINESE})")


class _TextSettings(Stored):
    language: str
    casing: Casing


class TextProcessor:
    """Turns one language's raw lines into words joined by single spaces, and back."""

    def __init__(self, language: str, casing: Casing = "keep") -> None:
        self.language = language
        self.casing = casing
        self.tokenise = Tokeniser(language)
        self._detokeniser = MosesDetokenizer(language)
        self._truecaser = Truecaser()

    def learn_casing(self, tokenised: Iterable[str]) -> None:
        """Learn the truecaser from tokenised lines. The other casings have nothing to learn."""
        if self.casing == "truecase":
            self._truecaser = Truecaser.learn(tokenised)

    def recase(self, tokenised: str) -> str:
        if self.casing == "truecase":
            return self._truecaser(tokenised)
        return tokenised.lower() if self.casing == "lowercase" else tokenised

    def prepare(self, line: str) -> str:
        """Return a raw line as a model sees it: tokenised, then recased."""
        return self.recase(self.tokenise(line))

    def restore(self, prepared: str) -> str:
        """Undo `prepare`, as far as can be: lowercasing and normalised punctuation stay."""
        words = prepared.split()
        if self.casing == "truecase":
            words = MosesDetruecaser().detruecase(prepared)
        line = str(self._detokeniser.detokenize(words, unescape=False))
        return _SPACE_BESIDE_CHINESE.sub("", line) if self.language == "zh" else line

    def save(self, folder: Path) -> None:
        _TextSettings(language=self.language, casing=self.casing).save(folder / SETTINGS_FILE)
        if self.casing == "truecase":
            self._truecaser.save(folder / TRUECASER_FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        settings = _TextSettings.load(folder / SETTINGS_FILE)
        processor = cls(settings.language, settings.casing)
        if settings.casing == "truecase":
            processor._truecaser = Truecaser.load(folder / TRUECASER_FILE)
        return processor
