"""Gives each word its usual case, with a mark wherever that loses something.

The way back needs no statistics: a word that opens a sentence gets a capital, and every other
word stays as it is, unless a mark says otherwise.
"""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from longtail.languages import base_language
from longtail.lines import read_lines, write_lines
from longtail.text.reversible.marks import (
    ALL_CAPITALS,
    AS_WRITTEN,
    CAPITAL,
    CASE_MARKS,
    SPACING_MARKS,
)

_SENTENCE_ENDS = frozenset(".?!։")
_WITHOUT_MARKS = str.maketrans("", "", CASE_MARKS)
_DOTTED_I_LANGUAGES = ("tr", "az")  # in which the capital of i keeps its dot
_COMMON = 20  # a form seen this often is a word of its own, as German's Essen is beside essen


class MarkingCaser:
    """Recases tokens that may carry spacing marks. What it has learnt only saves marks."""

    def __init__(self, language: str) -> None:
        self._has_dotted_i = base_language(language) in _DOTTED_I_LANGUAGES
        self._known: dict[str, None] | None = None  # until something is learnt
        self._commonest: dict[str, str] = {}

    def learn(self, tokenised: Iterable[str]) -> None:
        """Learn the usual forms from the words that do not open a sentence."""
        counts = Counter[str]()
        for line in tokenised:
            inside, opens = [], True
            for token in line.split():
                word = token.strip(SPACING_MARKS)
                if not opens:
                    inside.append(word)
                opens = _next_opens(word, opens)
            counts.update(inside)
        forms, met = [], set()
        for word, count in counts.most_common():
            lowered = self._lower(word)
            if lowered != word.upper() and (lowered not in met or count >= _COMMON):
                forms.append(word)
                met.add(lowered)
        self._keep(forms)

    def save(self, path: Path) -> None:
        if self._known is not None:
            write_lines(path, self._known)

    def load(self, path: Path) -> None:
        self._keep(read_lines(path))

    def __call__(self, tokenised: str) -> str:
        tokens, opens, known = tokenised.split(), True, self._known or ()
        for number, token in enumerate(tokens):
            word = token.strip(SPACING_MARKS)
            if opens or not (word in known or word.islower()):
                tokens[number] = token.replace(word, self._recased(word, opens), 1)
            opens = _next_opens(word, opens)
        return " ".join(tokens)

    def restore(self, prepared: str) -> str:
        """Undo the recasing, and leave the spacing marks."""
        tokens, opens = prepared.split(), True
        for number, token in enumerate(tokens):
            unmarked = token.translate(_WITHOUT_MARKS)
            word = stored = unmarked.strip(SPACING_MARKS)
            if ALL_CAPITALS in token:
                word = self._upper(stored)
            elif CAPITAL in token:
                word = self._capitalised(stored)
            elif opens and AS_WRITTEN not in token:
                word = self._as_opening(stored)
            tokens[number] = unmarked.replace(stored, word, 1)
            opens = _next_opens(word, opens)
        return " ".join(tokens)

    def _recased(self, word: str, opens: bool) -> str:
        """Return the word's usual form with any mark that leads back, or else the word itself."""
        usual = self._usual(word, opens)
        if word == (self._as_opening(usual) if opens else usual):
            return usual
        if word != usual and word == self._capitalised(usual):
            return usual + CAPITAL
        if word != usual and word == self._upper(usual):
            return usual + ALL_CAPITALS
        return word + AS_WRITTEN if opens and word != self._as_opening(word) else word

    def _usual(self, word: str, opens: bool) -> str:
        lowered = self._lower(word)
        if self._known is not None:
            return self._commonest.get(lowered, word)
        # Without a corpus, a capital inside a sentence is taken to belong to its word.
        return lowered if opens or (len(word) > 1 and word.isupper()) else word

    def _keep(self, forms: Iterable[str]) -> None:
        self._known = dict.fromkeys(forms)
        self._commonest = {self._lower(form): form for form in reversed(self._known)}

    def _as_opening(self, word: str) -> str:
        is_address = "/" in word or "@" in word or word.startswith("www.")
        return word if is_address else self._capitalised(word)

    def _capitalised(self, word: str) -> str:
        first = word[:1].replace("i", "İ") if self._has_dotted_i else word[:1]
        return first.title() + word[1:]

    def _upper(self, word: str) -> str:
        return (word.replace("i", "İ") if self._has_dotted_i else word).upper()

    def _lower(self, word: str) -> str:
        return (word.replace("İ", "i").replace("I", "ı") if self._has_dotted_i else word).lower()


def _next_opens(word: str, opens: bool) -> bool:
    """Return whether the next token opens a sentence. A quote or a dash passes that on."""
    return word in _SENTENCE_ENDS or (opens and not any(map(str.isalnum, word)))
