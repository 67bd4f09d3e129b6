"""One side of a corpus as words, with their counts."""

from collections import Counter
from pathlib import Path

from pydantic import BaseModel

from longtail.lines import read_lines, write_lines
from longtail.stored import Stored

STATISTICS_FILE = "statistics.json"
SETTINGS_FILE = "text.json"
TRUECASER_FILE = "truecaser.txt"
WORD_COUNTS_FILE = "word-counts.tsv"


class SetStatistics(BaseModel):
    lines: int
    words: int
    types: int
    longest: int
    unseen: int  # words that the training text lacks


class TextStatistics(Stored):
    sets: dict[str, SetStatistics]


def prepared_text(folder: Path, name: str) -> Path:
    return folder / f"{name}.txt"


def processor_files(folder: Path) -> list[Path]:
    return [folder / SETTINGS_FILE, folder / TRUECASER_FILE]


def save_word_counts(folder: Path, counts: Counter[str]) -> None:
    write_lines(folder / WORD_COUNTS_FILE, (f"{n}\t{word}" for word, n in counts.most_common()))


def load_word_counts(folder: Path) -> Counter[str]:
    """Of the prepared training text."""
    rows = (line.split("\t") for line in read_lines(folder / WORD_COUNTS_FILE))
    return Counter({word: int(count) for count, word in rows})
