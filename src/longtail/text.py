"""Moses normalisation, tokenisation and casing, with the way back to raw text."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import regex
import rjieba
from pydantic import BaseModel
from sacremoses import (
    MosesDetokenizer,
    MosesDetruecaser,
    MosesPunctNormalizer,
    MosesTokenizer,
    MosesTruecaser,
)

from longtail.corpus.settings import Casing
from longtail.lines import read_lines, tidy, write_lines
from longtail.stored import Stored

STATISTICS_FILE = "statistics.json"
_SETTINGS_FILE = "text.json"
_TRUECASER_FILE = "truecaser.txt"
_COUNTS_FILE = "word-counts.tsv"

_CHINESE = r"[\p{Han}\u3000-\u303f\uff00-\uffef“”‘’…—·]"
_SPACE_BESIDE_CHINESE = regex.compile(rf"(?<={_CHINESE}) | (?={_CHINESE})")


class _TextSettings(Stored):
    language: str
    casing: Casing


class SetStatistics(BaseModel):
    lines: int
    words: int
    types: int
    longest: int
    unseen: int  # words that the training text lacks


class TextStatistics(Stored):
    sets: dict[str, SetStatistics]


class TextProcessor:
    """Raw lines to words and back, for one language. Words are joined by single spaces."""

    def __init__(self, language: str, casing: Casing = "keep") -> None:
        self.language = language
        self.casing = casing
        self._normaliser = MosesPunctNormalizer(language)
        self._tokeniser = MosesTokenizer(language)
        self._detokeniser = MosesDetokenizer(language)
        self._truecaser = MosesTruecaser()

    def tokenise(self, line: str) -> str:
        if self.language == "zh":
            return " ".join(" ".join(rjieba.cut(tidy(line))).split())
        normalised = self._normaliser.normalize(tidy(line))
        return " ".join(self._tokeniser.tokenize(normalised, escape=False))

    def learn_casing(self, tokenised: Iterable[str]) -> None:
        if self.casing == "truecase":
            self._truecaser.train(line.split() for line in tokenised)

    def recase(self, tokenised: str) -> str:
        if self.casing == "truecase":
            # Without use_known, "US" becomes "us" in mid-sentence too.
            return " ".join(self._truecaser.truecase(tokenised, use_known=True))
        return tokenised.lower() if self.casing == "lowercase" else tokenised

    def prepare(self, line: str) -> str:
        return self.recase(self.tokenise(line))

    def restore(self, prepared: str) -> str:
        """Undo `prepare`, as far as can be: lowercasing and normalised punctuation stay."""
        words = prepared.split()
        if self.casing == "truecase":
            words = MosesDetruecaser().detruecase(prepared)
        line = str(self._detokeniser.detokenize(words, unescape=False))
        return _SPACE_BESIDE_CHINESE.sub("", line) if self.language == "zh" else line

    def save(self, folder: Path) -> None:
        _TextSettings(language=self.language, casing=self.casing).save(folder / _SETTINGS_FILE)
        if self.casing == "truecase":
            self._truecaser.save_model(folder / _TRUECASER_FILE)
            # sacremoses writes it for its owner alone, which would break a shared model.
            (folder / _TRUECASER_FILE).chmod((folder / _SETTINGS_FILE).stat().st_mode)

    @classmethod
    def load(cls, folder: Path) -> Self:
        settings = _TextSettings.load(folder / _SETTINGS_FILE)
        processor = cls(settings.language, settings.casing)
        if settings.casing == "truecase":
            processor._truecaser = MosesTruecaser(load_from=folder / _TRUECASER_FILE)
        return processor


def processor_files(folder: Path) -> list[Path]:
    return [folder / _SETTINGS_FILE, folder / _TRUECASER_FILE]


def prepared_text(folder: Path, name: str) -> Path:
    return folder / f"{name}.txt"


def save_word_counts(folder: Path, counts: Counter[str]) -> None:
    write_lines(folder / _COUNTS_FILE, (f"{n}\t{word}" for word, n in counts.most_common()))


def load_word_counts(folder: Path) -> Counter[str]:
    """Of the prepared training text."""
    rows = (line.split("\t") for line in read_lines(folder / _COUNTS_FILE))
    return Counter({word: int(count) for count, word in rows})
