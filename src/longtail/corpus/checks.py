"""Signs that the sides of a corpus are swapped, in another language, or out of step."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence

from longtail.corpus.formats import Row
from longtail.corpus.identification import is_in, other_language
from longtail.corpus.naming import language_alone
from longtail.corpus.shifts import Shift, shift_between, shift_in_lengths

__all__ = [
    "Shift",
    "language_fault",
    "look_swapped",
    "other_language",
    "shift_between",
    "watch_for_shifts",
]


def look_swapped(
    sources: Sequence[str], targets: Sequence[str], languages: tuple[str, str]
) -> bool:
    """Return whether each side is in the other's language. It is enough that one is known."""
    source, target = languages
    if language_alone(source) == language_alone(target):
        return False

    def has_moved(language: str, own: Sequence[str], other: Sequence[str]) -> bool:
        return is_in(other, language) and other_language(own, language) is not None

    return has_moved(source, sources, targets) or has_moved(target, targets, sources)


def language_fault(
    sources: Sequence[str], targets: Sequence[str], languages: tuple[str, str]
) -> str | None:
    """Return what is wrong with the sides' languages, if anything clearly is."""
    source, target = languages
    if look_swapped(sources, targets, languages):
        return (
            f"the sides look swapped: the source should be {source} and the target {target}; "
            "exchange the files, or set 'columns'"
        )
    for side, lines, language in (("source", sources, source), ("target", targets, target)):
        if found := other_language(lines, language):
            return f"the {side} looks like {found}, not {language}"
    return None


def watch_for_shifts(rows: Iterable[Row], report: Callable[[int, Shift], None]) -> Iterator[Row]:
    """Yield the rows, and at their end report each column that is shifted against the first."""
    lengths, width = array("I"), 1
    for row in rows:
        lengths.extend(map(len, row))
        width = len(row)
        yield row
    for column in range(1, width):
        if shift := shift_in_lengths(lengths[::width], lengths[column::width]):
            report(column, shift)
