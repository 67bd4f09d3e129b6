"""Line-aligned text, and IWSLT's train.tags, which has lines of metadata among the sentences."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import StatisticsError, correlation

from longtail.corpus.formats import Row
from longtail.errors import LongtailError
from longtail.lines import read_aligned

METADATA = re.compile(
    r"</?(doc|url|keywords|speaker|talkid|title|description|reviewer|translator)[ >]"
)
_TAIL = 300  # how many of the last rows are checked for a slip
_SHORTEST_TAIL = 30  # fewer rows than this are not checked


def read_sentences(paths: Sequence[Path]) -> Iterator[Row]:
    """Yield the rows of line-aligned files, and at the end check that they are still aligned."""
    return refusing_a_slip(read_aligned(paths), list(map(str, paths)))


def refusing_a_slip(rows: Iterator[Row], names: Sequence[str]) -> Iterator[Row]:
    """Yield the rows, and at the end check that their named columns are still aligned."""
    tail: deque[Row] = deque(maxlen=_TAIL)
    for row in rows:
        tail.append(row)
        yield row
    _refuse_a_slip(list(tail), names)


def read_tags(paths: Sequence[Path]) -> Iterator[Row]:
    """Yield the sentences of IWSLT's train.tags files, skipping the lines of metadata."""
    for number, row in enumerate(read_aligned(paths), 1):
        tagged = [bool(METADATA.match(line)) for line in row]
        if not any(tagged):
            yield row
        elif not all(tagged):
            raise LongtailError(
                f"{paths[tagged.index(True)]}, line {number}: metadata, where "
                f"{paths[tagged.index(False)]} has a sentence; the files have slipped apart"
            )


def _refuse_a_slip(rows: list[Row], names: Sequence[str]) -> None:
    """Raise an error if sentence lengths match much better with one file shifted by a few lines.

    Line counts can miss this: a title in one file and a blank last line in the other leave them
    equal.
    """
    if len(rows) < _SHORTEST_TAIL:
        return
    source = [len(row[0]) for row in rows]
    for column, name in enumerate(names[1:], 1):
        target = [len(row[column]) for row in rows]
        fits = {shift: _fit(source, target, shift) for shift in range(-3, 4)}
        shift = max(fits, key=fits.__getitem__)
        if fits[shift] > max(0.7, fits[0] + 0.4):
            raise LongtailError(
                f"{names[0]} and {name} have slipped apart: near the end, sentence lengths match "
                f"line n of the first with line n{shift:+d} of the second"
            )


def _fit(source: list[int], target: list[int], shift: int) -> float:
    """Return the correlation of the lengths of source line n and target line n + `shift`."""
    try:
        return correlation(source[3:-3], target[3 + shift : len(target) - 3 + shift])
    except StatisticsError:  # all lines are equally long
        return 0.0
