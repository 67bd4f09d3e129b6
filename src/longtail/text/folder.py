"""The files that hold one side of a corpus as words, with their counts and statistics."""

from collections import Counter
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from longtail.corpus.settings import TokeniserName
from longtail.lines import read_lines, write_lines
from longtail.stored import Stored

STATISTICS_FILE = "statistics.json"
SETTINGS_FILE = "text.json"
TRUECASER_FILE = "truecaser.txt"
WORD_COUNTS_FILE = "word-counts.tsv"

# "words" are those of words.py, which scores count and no model sees. "raw" text is left for
# a pretrained model's own tokeniser.
Splitting = TokeniserName | Literal["words", "raw"]


class SetStatistics(BaseModel):
    """The size of one side of a training, dev or test set, after tokenising."""

    lines: int
    words: int
    types: int  # distinct words
    longest: int  # the most words in a line
    unseen: int  # words that the training text lacks


class TextStatistics(Stored):
    sets: dict[str, SetStatistics]


def prepared_text(folder: Path, name: str) -> Path:
    """Return the file that holds the set `name`, tokenised and recased."""
    return folder / f"{name}.txt"


def processor_files(folder: Path) -> list[Path]:
    """Return the files of a saved TextProcessor. The truecaser's exists only if it truecases."""
    return [folder / SETTINGS_FILE, folder / TRUECASER_FILE]


def save_word_counts(folder: Path, counts: Counter[str]) -> None:
    lines = (f"{count}\t{word}" for word, count in counts.most_common())
    write_lines(folder / WORD_COUNTS_FILE, lines)


def load_word_counts(folder: Path) -> Counter[str]:
    """Return how often each word occurs in the prepared training text."""
    rows = (line.split("\t") for line in read_lines(folder / WORD_COUNTS_FILE))
    return Counter({word: int(count) for count, word in rows})
