"""Runs MEMT on the raw lines of several systems, and gives raw lines back."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from longtail.combination.compiled import Array
from longtail.combination.language_model import LanguageModel
from longtail.combination.lattice import Lattice
from longtail.combination.mbr import consensus
from longtail.combination.search import Outputs, search
from longtail.combination.settings import Memt
from longtail.combination.words import split_words
from longtail.parallel import ordered_map

log = logging.getLogger(__name__)

MAX_WORDS = 1000
_LINES_AT_ONCE = 2000

Row = Sequence[str]  # each system's translation of one sentence
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Combiner:
    """Aligns and searches the translations of many sentences, with one language model."""

    language: str
    settings: Memt
    model: LanguageModel
    threads: int = 1

    def lattices(self, rows: Sequence[Row], first_line: int = 1) -> list[Lattice | str]:
        """Return each row's lattice, or its output line where there is nothing to search for.

        That is so where all systems agree, or where a line is too long and MBR chooses an input.
        `first_line` is the first row's line number, for warnings.
        """
        build = partial(_lattice, self.language, self.model.ids)
        workers = min(self.threads, 1 + len(rows) // 200)
        built = ordered_map(build, enumerate(rows, first_line), workers, chunk=50)
        return list(_shown(built, "Aligning", len(rows)))

    def search(self, lattice: Lattice, weights: Array, n: int = 1) -> Outputs:
        """Return up to `n` of the lattice's best outputs under `weights`."""
        beam, radius = self.settings.beam, self.settings.radius
        return search(lattice.graph, self.model.automaton, weights, beam, radius, n)

    def combine(self, rows: Sequence[Row], weights: Array) -> Iterator[str]:
        """Yield the best combination of each row's translations."""

        def best(lattice: Lattice | str) -> str:
            if isinstance(lattice, str):
                return lattice
            return lattice.text(self.search(lattice, weights).path(0))

        for start in range(0, len(rows), _LINES_AT_ONCE):
            lattices = self.lattices(rows[start : start + _LINES_AT_ONCE], start + 1)
            yield from self.map(best, lattices, "Combining")

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], title: str
    ) -> list[Result]:
        """Apply `function` to the items in threads, under a progress bar labelled `title`."""
        with ThreadPoolExecutor(self.threads) as pool:
            return list(_shown(pool.map(function, items), title, len(items)))


def _lattice(language: str, lm_ids: dict[str, int], numbered: tuple[int, Row]) -> Lattice | str:
    number, row = numbered
    if len(set(row)) == 1:
        return row[0]
    if any(len(line) > MAX_WORDS and len(split_words(line, language)) > MAX_WORDS for line in row):
        log.warning("line %d has over %d words, so MBR chooses one input whole", number, MAX_WORDS)
        return consensus(row, language)
    return Lattice(row, language, lm_ids)


def _shown(items: Iterable[Item], title: str, total: int) -> Iterable[Item]:
    """Return the items, with a progress bar if standard error is a terminal."""
    console = Console(stderr=True)
    if not console.is_terminal:
        return items
    # The bar gets no thread to refresh it, because aligning forks the process.
    return track(items, title, total, auto_refresh=False, console=console, transient=True)
