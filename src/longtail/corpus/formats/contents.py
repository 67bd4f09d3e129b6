"""What the cells of a column say about it: whether it holds sentences, or scores, ids or URLs."""

import re
from collections.abc import Sequence
from statistics import StatisticsError, correlation

_DATUM = re.compile(
    r"""[-+−(]?[\d.,:/ -]*\d(e[-+]?\d+)?[%)]?   # a number or a date
      | (https?://|ftp://|www\.)\S+
      | (?=[!-~]*\d)[!-~]*[\w=]                 # an id or a hash
      | [a-z.-]+\.[a-z]{2,}/\S* | \w+(_\w+)+    # a URL without its scheme, or a key
      | true | false | nan | null | n/?a""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_LONGEST_DATUM = 2000
_ENOUGH_TO_CORRELATE = 20


def is_datum(cell: str) -> bool:
    """Return whether a cell is a number, an id, a URL or the like."""
    return len(cell) < _LONGEST_DATUM and bool(_DATUM.fullmatch(cell))


def holds_data(cells: Sequence[str]) -> bool:
    """Return whether a column is empty, nearly all data, or one code such as eng throughout."""
    filled = [cell for cell in cells if cell]
    if len(filled) > 2 and len(set(filled)) == 1 and re.fullmatch(r"[\w-]+", filled[0], re.ASCII):
        return True
    return sum(map(is_datum, filled)) >= 0.8 * len(filled)


def rivals(cells: Sequence[str], pair: Sequence[Sequence[str]]) -> bool:
    """Return whether a further column could be a side as well as one of the pair could.

    Credits, labels and occasional comments could not.
    """
    if _holds_labels(cells) or sum(map(bool, cells)) <= len(cells) / 2:
        return False
    if _holds_words(cells) and not any(map(_holds_words, pair)):
        return False
    if len(cells) < _ENOUGH_TO_CORRELATE or any(map(_holds_labels, pair)):
        return True
    return any(_lengths_correlate(cells, side) for side in pair)


def _holds_labels(cells: Sequence[str]) -> bool:
    """Return whether the cells have few values, or all start alike, as Tatoeba's credits do."""
    starts = {cell[:5] for cell in cells}
    return len(starts) == 1 or len(set(cells)) <= len(cells) / 2


def _holds_words(cells: Sequence[str]) -> bool:
    return all(cell.isascii() and " " not in cell for cell in cells)


def _lengths_correlate(first: Sequence[str], second: Sequence[str]) -> bool:
    try:
        return correlation(list(map(len, first)), list(map(len, second))) > 0.5
    except StatisticsError:  # all cells are equally long
        return False
