"""Builds a corpus's folder: cleaned training pairs beside unfiltered dev and test sets."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import ClassVar, NamedTuple

from pydantic import Field

from longtail.data.checks import Finding, about_held_out
from longtail.data.cleaning import Cleaner, Fault
from longtail.data.files import column_file, raw_text, read_rows
from longtail.data.formats import Row
from longtail.data.lines import read_lines
from longtail.data.reading import Reader
from longtail.data.settings import Corpus
from longtail.data.splitting import draw, draw_apart
from longtail.errors import LongtailError
from longtail.settings import SIDES
from longtail.store.records import Stored

COUNTS_FILE = "counts.json"

_REMEDIES: dict[Fault, str] = {
    "empty": "check that the right columns are read",
    "overlong": "split paragraphs into sentences, or raise 'max_words' under 'cleaning'",
    "ill-matched": "if the sides are aligned, raise 'max_ratio' under 'cleaning'",
}


class CorpusCounts(Stored):
    """What became of the pairs that were read, for the Data section of the report."""

    FORMAT: ClassVar[int] = 2  # of the counts of overlap, format 1 has only the first

    read: int  # training pairs, before splitting and cleaning
    split_off: int  # training pairs that became dev or test pairs
    dropped: dict[Fault, int]
    examples: dict[Fault, list[Row]]
    pairs: dict[str, int]  # by set
    references: dict[str, int]  # by dev or test set
    # The next four count, for each dev or test set, its pairs that the training data overlaps.
    overlap: dict[str, int]  # a training pair had the source, and was dropped for it
    same_target: dict[str, int] = Field(default_factory=dict)  # a kept pair has a reference
    similar_source: dict[str, int] = Field(default_factory=dict)  # a kept pair nearly has it
    similar_target: dict[str, int] = Field(default_factory=dict)  # those of `same_target` included
    notes: list[str]


class NamedPairs(NamedTuple):
    name: str  # for messages
    pairs: Iterable[Row]


def build_corpus(corpus: Corpus, reader: Reader, folder: Path, workers: int = 1) -> CorpusCounts:
    """Read, check, split and clean a corpus, write its sets into `folder`, and count them."""
    sets = _held_out_sets(corpus, reader)
    drawn = {pair for name in corpus.splits for pair in sets[name]}
    parts = [NamedPairs(reader.name(p), reader.pairs([p], corpus.cleaning)) for p in corpus.train]
    return _write_corpus(corpus, parts, sets, drawn, reader, folder, workers)


def reverse_corpus(corpus: Corpus, built: Path, folder: Path, workers: int = 1) -> CorpusCounts:
    """Write the corpus in `built` with its sides exchanged. Each first reference becomes a source.

    It is cleaned again, as a pair that had a held-out reference now has a held-out source.
    """
    sets = {name: [row[1::-1] for row in read_rows(built, name)] for name in corpus.held_out}
    parts = [NamedPairs(str(built), (pair[::-1] for pair in training_pairs(built)))]
    return _write_corpus(
        corpus, parts, sets, set(), Reader(corpus.languages[::-1]), folder, workers
    )


def training_pairs(folder: Path) -> Iterator[Row]:
    return zip(*(read_lines(raw_text(folder, "train", side)) for side in SIDES), strict=True)


def _write_corpus(
    corpus: Corpus,
    parts: Iterable[NamedPairs],
    sets: Mapping[str, list[Row]],
    drawn: set[Row],
    reader: Reader,
    folder: Path,
    workers: int,
) -> CorpusCounts:
    kept_apart = [row for name in corpus.kept_apart for row in sets[name]]
    cleaner = Cleaner(corpus.cleaning, chain(*sets.values()), reader.languages, kept_apart, workers)
    sizes = {"train": sum(write_training_pairs(parts, reader, cleaner, folder, drawn))}
    sizes |= {name: _write(folder, name, rows, len(rows[0])) for name, rows in sets.items()}
    overlaps = {name: cleaner.overlap(rows) for name, rows in sets.items()}
    counts = CorpusCounts(
        read=sizes["train"] + len(drawn) + sum(cleaner.dropped.values()),
        split_off=len(drawn),
        dropped=cleaner.dropped,
        examples=cleaner.examples,
        pairs=sizes,
        references={name: len(rows[0]) - 1 for name, rows in sets.items()},
        overlap={name: found.dropped_source for name, found in overlaps.items()},
        same_target={name: found.same_target for name, found in overlaps.items()},
        similar_source={name: found.similar_source for name, found in overlaps.items()},
        similar_target={name: found.similar_target for name, found in overlaps.items()},
        notes=reader.notes,
    )
    counts.save(folder / COUNTS_FILE)
    return counts


def write_training_pairs(
    parts: Iterable[NamedPairs],
    reader: Reader,
    cleaner: Cleaner,
    folder: Path,
    drawn: Iterable[Row] = (),
) -> list[int]:
    """Write the parts' clean pairs, but for those `drawn` for splits, and count each part's."""
    to_remove = set(drawn)
    findings: list[Finding] = []
    sizes: list[int] = []

    def undrawn(pairs: Iterable[Row]) -> Iterator[Row]:
        # A drawn pair is removed once. The cleaner counts other copies of its source as leaks.
        for pair in pairs:
            if pair in to_remove:
                to_remove.remove(pair)
            else:
                yield pair

    def cleaned() -> Iterator[Row]:
        for part in parts:
            sizes.append(0)
            dropped_before, to_remove_before = Counter(cleaner.dropped), len(to_remove)
            for pair in cleaner.clean(undrawn(part.pairs)):
                sizes[-1] += 1
                yield pair
            dropped = Counter(cleaner.dropped) - dropped_before
            read = sizes[-1] + dropped.total() + to_remove_before - len(to_remove)
            findings.extend(_about_unfit_pairs(part.name, dropped, read))

    kept = _write(folder, "train", cleaned(), 2)
    if not kept:
        reasons = ", ".join(f"{count:,} {fault}" for fault, count in cleaner.dropped.items())
        raise LongtailError(f"no training pair is left after cleaning ({reasons})")
    if (leaked := cleaner.dropped["leaked"]) > kept + cleaner.dropped["duplicate"]:
        message = f"cleaning keeps {kept:,} pairs, and drops {leaked:,} that leak dev or test pairs"
        findings.append(Finding("mostly-dropped", f"{message}; hold out fewer, or other ones"))
    for finding in findings:
        reader.report(finding, cleaner.limits)
    return sizes


def _about_unfit_pairs(name: str, dropped: Counter[Fault], read: int) -> Iterator[Finding]:
    """Yield a finding if most of a part's pairs are empty, too long or ill-matched."""
    if 2 * (unfit := sum(dropped[fault] for fault in _REMEDIES)) > read:
        fault = max(_REMEDIES, key=dropped.__getitem__)
        message = f"cleaning drops {unfit:,} of its {read:,} pairs"
        reason = f"{dropped[fault]:,} as {fault}; {_REMEDIES[fault]}"
        yield Finding("mostly-dropped", f"{name}: {message}, {reason}")


def _held_out_sets(corpus: Corpus, reader: Reader) -> dict[str, list[Row]]:
    sets = {
        name: list(reader.rows(part, corpus.cleaning))
        for name, part in corpus.held_out.items()
        if name not in corpus.splits
    }
    for finding in about_held_out(sets):
        reader.report(finding, corpus.cleaning)
    for name, split in corpus.splits.items():
        pairs, taken = reader.pairs(corpus.train, corpus.cleaning), list(chain(*sets.values()))
        drawing = draw_apart if name in corpus.kept_apart else draw
        sets[name] = drawing(pairs, split, corpus.split_seed, taken, corpus.languages[0])
        if len(sets[name]) < split.split:
            unlike = " that resemble no other set" if name in corpus.kept_apart and taken else ""
            raise LongtailError(
                f"cannot split off {split.split:,} pairs for '{name}': the training data has only "
                f"{len(sets[name]):,} more distinct sources of {split.min_words}+ words{unlike}"
            )
    return sets


def _write(folder: Path, name: str, rows: Iterable[Row], columns: int) -> int:
    """Write each column of the rows to its own file, and return the number of rows."""
    folder.mkdir(parents=True, exist_ok=True)
    written = 0
    with ExitStack() as stack:
        files = [
            stack.enter_context(column_file(folder, name, i).open("wb")) for i in range(columns)
        ]
        for row in rows:
            for file, line in zip(files, row, strict=True):
                file.write(f"{line}\n".encode())
            written += 1
    return written
