"""What the title of a column says about it: its language, and whose text it holds."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from longtail.corpus.formats import Wanted
from longtail.corpus.naming import best_fitting, fit, named_language, words_of

_KINDS = {
    "source": ("source", "sources", "src", "original", "orig", "input"),
    "reference": ("reference", "references", "ref", "refs", "gold"),
    "target": ("target", "targets", "tgt", "trg"),
    "translation": ("translation", "translations", "translated"),
    "output": (
        "output", "outputs", "hypothesis", "hypotheses", "hyp", "mt", "prediction", "predictions",
        "pred",
    ),
}  # fmt: skip
_KIND_OF_WORD = {word: kind for kind, words in _KINDS.items() for word in words}
_WORDS_FOR_TEXT = ("text", "txt", "sentence", "sentences", "sent", "segment", "string", "content")
# For each role, the kinds of column that can hold it, in order of preference.
_PREFERRED = {
    "source": [{"source"}],
    "reference": [{"reference", "target", "translation"}],
    "output": [{"output"}, {"target", "translation"}],
}
_LONGEST = 60  # characters; anything longer is a sentence
_SERIAL = re.compile(r"\d{1,2}|[a-h]")  # as in ref2 and ref_B


class Title(NamedTuple):
    kind: str  # one of _KINDS, or "text" if the title says no more than that
    language: str | None = None
    is_serial: bool = False


def read_title(cell: str, languages: Sequence[str]) -> Title | None:
    """Return what a cell says as the title of a column of sentences, if it can be one."""
    words = words_of(cell)
    if len(cell) > _LONGEST or not words or cell.endswith("."):
        return None
    kinds = [_KIND_OF_WORD[word] for word in words if word in _KIND_OF_WORD]
    if len(kinds) > 1 and kinds[0] == "translation":  # Hugging Face's name for a whole pair
        kinds = kinds[1:]
    if len(set(kinds)) > 1 and kinds[1:] != ["translation"]:  # as in original_target
        return None
    kind = kinds[0] if kinds else "text"
    rest = tuple(w for w in words if w not in _KIND_OF_WORD and w not in _WORDS_FOR_TEXT)
    if words[-1] == "mt" and "mt" in languages:  # Maltese
        return Title("text", "mt")
    is_serial = len(words) > 1 and bool(rest) and bool(_SERIAL.fullmatch(rest[-1]))
    if is_serial:
        rest = rest[:-1]
    if not rest:
        return Title(kind, None, is_serial)
    if not (language := named_language(rest, languages)):
        return None
    # No, Hi and Run are words, although they spell the codes of languages.
    is_a_word = cell == language.capitalize() and not any(fit(language, own) for own in languages)
    return None if is_a_word else Title(kind, language, is_serial)


def columns_titled(titles: dict[int, Title], side: Wanted) -> list[int]:
    """Return the columns whose titles fit the side best. A language counts for more than a kind."""
    unfit = {"reference": "output", "output": "reference"}.get(side.role)
    titles = {column: title for column, title in titles.items() if title.kind != unfit}
    labels = [title.language for title in titles.values() if title.language]
    fitting = best_fitting(labels, side.language) if side.language else []
    in_language = [column for column, title in titles.items() if title.language in fitting]
    unlabelled = [column for column, title in titles.items() if not title.language]
    if side.role == "output":  # beside a column of outputs, the language's holds the reference
        in_language += [c for c in unlabelled if in_language and titles[c].kind == "output"]
    for kinds in _PREFERRED[side.role]:
        if found := [c for c in in_language or unlabelled if titles[c].kind in kinds]:
            # Of translation.pt-BR and translation.pt-PT, both are found, and neither is chosen.
            return found
    return in_language


def are_a_series(titles: Sequence[Title]) -> bool:
    """Return whether the titles number several texts of one kind, as ref, ref2 and ref3 do."""
    alike = len({(title.kind, title.language) for title in titles}) == 1
    return alike and sum(not title.is_serial for title in titles) <= 1
