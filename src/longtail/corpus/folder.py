"""A corpus made ready: cleaned training pairs beside untouched dev and test sets."""

from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

from longtail.corpus.cleaning import Cleaner, Fault
from longtail.corpus.readers import Pair, read_pairs
from longtail.corpus.settings import Corpus, Split
from longtail.corpus.splitting import draw
from longtail.errors import LongtailError
from longtail.settings import Side
from longtail.stored import Stored

COUNTS_FILE = "counts.json"


class CorpusCounts(Stored):
    read: int
    split_off: int
    dropped: dict[Fault, int]
    pairs: dict[str, int]  # by set


def raw_text(folder: Path, name: str, side: Side) -> Path:
    return folder / f"{name}.{side}.txt"


def build_corpus(
    corpus: Corpus, training_pairs: Callable[[], Iterable[Pair]], folder: Path
) -> CorpusCounts:
    """`training_pairs` is called once for each pass over the data."""
    sets = {
        name: list(read_pairs(part, corpus.languages))
        for name, part in corpus.held_out.items()
        if not isinstance(part, Split)
    }
    drawn: set[Pair] = set()
    for name, part in corpus.held_out.items():
        if isinstance(part, Split):
            sets[name] = draw(training_pairs(), part, corpus.split_seed, chain(*sets.values()))
            if len(sets[name]) < part.split:
                raise LongtailError(
                    f"cannot split off {part.split:,} pairs for '{name}': the training data has "
                    f"only {len(sets[name]):,} more distinct sources of {part.min_words}+ words"
                )
            drawn.update(sets[name])
        elif not sets[name]:
            raise LongtailError(f"{' and '.join(str(path) for _, path in part)}: no sentences")
    split_off = len(drawn)

    def remaining() -> Iterable[Pair]:
        # A drawn pair leaves once; further copies of its source count as leaks.
        for pair in training_pairs():
            if pair in drawn:
                drawn.remove(pair)
            else:
                yield pair

    cleaner = Cleaner(corpus.cleaning, (source for source, _ in chain(*sets.values())))
    parts = {"train": cleaner.clean(remaining())} | sets
    sizes = {name: _write(folder, name, pairs) for name, pairs in parts.items()}
    if not sizes["train"]:
        reasons = ", ".join(f"{count:,} {fault}" for fault, count in cleaner.dropped.items())
        raise LongtailError(f"no training pair is left after cleaning ({reasons})")
    read = sizes["train"] + split_off + sum(cleaner.dropped.values())
    counts = CorpusCounts(read=read, split_off=split_off, dropped=cleaner.dropped, pairs=sizes)
    counts.save(folder / COUNTS_FILE)
    return counts


def _write(folder: Path, name: str, pairs: Iterable[Pair]) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    count = 0
    with (
        raw_text(folder, name, "source").open("wb") as sources,
        raw_text(folder, name, "target").open("wb") as targets,
    ):
        for source, target in pairs:
            sources.write(f"{source}\n".encode())
            targets.write(f"{target}\n".encode())
            count += 1
    return count
