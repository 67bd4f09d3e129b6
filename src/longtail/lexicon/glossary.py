"""A user's own terms, which a translation must use."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

import regex

from longtail.errors import LongtailError
from longtail.lexicon.terms import FindTerms, Rendering, Term
from longtail.lines import tidy
from longtail.unspaced import UNSPACED_LETTER

log = logging.getLogger(__name__)

# A term is required in any case. These only say how it competes for a place with other words.
_REWARD, _FORGIVEN = 5.0, 0.8
_LONGEST_ACRONYM = 4

_LETTERS = rf"[\w--{UNSPACED_LETTER}]+"
_UNIT = regex.compile(rf"{_LETTERS}(?:-{_LETTERS})*|[^\s\u200b]", regex.V1)
_PLAIN = str.maketrans("’‘“”„‐‑İı", '\'\'"""--ii')

_Units = tuple[str, ...]


def _units(text: str) -> _Units:
    """Return the words and marks of a text, or in a script without spaces its characters."""
    return tuple(_UNIT.findall(tidy(text).translate(_PLAIN)))


def _folded(units: _Units) -> _Units:
    return tuple(unit.casefold() for unit in units)


class Glossary:
    """A term matches whole words in any case, but an acronym such as US only in capitals."""

    def __init__(self, entries: Iterable[tuple[str, str]]) -> None:
        """A source term that is listed several times may have any of its translations."""
        self._entries: dict[_Units, dict[_Units, list[str]]] = {}  # by folded and exact source
        for source, target in entries:
            if not ((exact := _units(source)) and target):
                raise LongtailError(f"the glossary's entry '{source or target}' lacks a side")
            targets = self._entries.setdefault(_folded(exact), {}).setdefault(exact, [])
            if target not in targets:
                targets.append(target)
        self._lengths = sorted(set(map(len, self._entries)), reverse=True)
        sources = ("".join(exact) for own in self._entries.values() for exact in own)
        self._has_acronyms = any(own != own.upper() for own in sources)

    def __call__(self, line: str) -> list[Term]:
        """Return the terms of a source line. Of two that overlap, the earlier or longer counts."""
        units, start = _units(line), 0
        folded, times = _folded(units), Counter[tuple[_Units, tuple[str, ...]]]()
        as_written: dict[_Units, _Units] = {}
        while start < len(units):
            for length in (own for own in self._lengths if start + own <= len(units)):
                key, exact = folded[start : start + length], units[start : start + length]
                if key in self._entries and (targets := self._targets(key, exact)):
                    times[key, targets] += 1
                    as_written.setdefault(key, exact)
                    start += length - 1
                    break
            start += 1
        terms = []
        for (key, targets), count in times.items():
            renderings = [Rendering(target, _REWARD, _FORGIVEN) for target in targets]
            source = _as_in(line, as_written[key])
            terms.append(Term(source, renderings, count, required=True, hint=targets[0]))
        return terms

    def before(self, others: FindTerms) -> FindTerms:
        """Return a finder of these terms, and of the others' terms for the remaining words."""

        def find(line: str) -> list[Term]:
            own = self(line)
            taken = {unit for term in own for unit in _folded(_units(term.source))}
            return own + [
                t for t in others(line) if not taken.issuperset(_folded(_units(t.source)))
            ]

        return find

    def report(self, lines: Sequence[str], translations: Sequence[str]) -> None:
        """Log each term that a translation lacks, and how many were used."""
        found = used = 0
        for number, (line, translation) in enumerate(zip(lines, translations, strict=True), 1):
            for term in self(line):
                made = sum(_occurrences(own.text, translation) for own in term.renderings)
                found, used = found + term.times, used + min(made, term.times)
                if made < term.times:
                    wanted = "' or '".join(own.text for own in term.renderings)
                    message = "warning: line %d: the glossary's '%s' was not used for '%s'"
                    log.warning(message, number, wanted, term.source)
        if found:
            log.info("the glossary's terms were used %d times of %d", used, found)
        else:
            log.warning("warning: no line has a source term of the glossary")

    def _targets(self, key: _Units, exact: _Units) -> tuple[str, ...]:
        """Return the translations of the entry with this very case, or else of all that fit."""
        forms = self._entries[key]
        if exact in forms:
            return tuple(forms[exact])
        fitting = (own for form, own in forms.items() if not self._is_acronym("".join(form)))
        return tuple(dict.fromkeys(target for own in fitting for target in own))

    def _is_acronym(self, text: str) -> bool:
        return self._has_acronyms and text.isupper() and len(text) <= _LONGEST_ACRONYM


def _as_in(line: str, units: _Units) -> str:
    """Return the units with the spaces that the line has between them."""
    found = regex.search(
        r"[\s\u200b]?".join(map(regex.escape, units)), tidy(line).translate(_PLAIN)
    )
    return found[0] if found else " ".join(units)


def _occurrences(term: str, text: str) -> int:
    wanted, units = _folded(_units(term)), _folded(_units(text))
    return sum(units[start : start + len(wanted)] == wanted for start in range(len(units)))
