"""Puts the placeholders, numbers and tags of a sentence into its translation.

Where the model has copied each stand-in, they are simply replaced. The alignment decides all else:
which of two copies is the real one, where a lost one belongs, and which words a tag holds.
"""

import html
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import regex
from scipy.optimize import linear_sum_assignment

from longtail.data.intact import FILLED_IN_ORDER
from longtail.data.numbers import Number, compare_numbers, missing_numbers, write_number
from longtail.data.protected import find_protected
from longtail.decoding.alignment import Alignment, Range
from longtail.decoding.ensemble import Translation
from longtail.decoding.masking import (
    IS_SPACED_LETTER,
    SPACED_LETTER,
    Masked,
    Slot,
    Tag,
    blanked,
    stand_in_pattern,
)
from longtail.decoding.tags import Shares, TagPlacer, best_cut

_IN_A_NUMBER = r"(?<=\d)(?:[-.,:/'](?=\d)|\s(?=\d{3}(?!\d)))|(?<!\S)[-−+](?=\d)"
_WORD = regex.compile(rf"(?:{SPACED_LETTER}|{_IN_A_NUMBER})+(?:['’](?=\w))?|\X(?<!\s)", regex.V1)
_SIGNS_OF_MARKUP = re.compile(r"[`*{}<>\[\]%$&\\_｟｠]")
_GARBLED = 0.5  # a word with so much of its attention on a lost stand-in is a try at that
_CERTAIN = 10.0

_Group = tuple[list[Slot], list[Range]]  # slots that look alike, and where the model wrote that


class Draft:
    """A model's translation of a masked sentence."""

    def __init__(
        self,
        masked: Masked,
        translation: Translation,
        numbers: Sequence[Number],
        languages: tuple[str, str],
    ) -> None:
        """`numbers` are those of the masked text that the translation must have."""
        self.masked, self.score, self._languages = masked, translation.score, languages
        self.text = rest = _without_invented_markup(translation.text, masked, languages[1])
        self.wrong_numbers = set[str]()  # those that are lost, changed or repeated
        self._groups: list[_Group] = []
        for stand_in in dict.fromkeys(slot.stand_in for slot in masked.slots):
            slots = [slot for slot in masked.slots if slot.stand_in == stand_in]
            self._groups.append((slots, places := _copies(slots, rest)))
            rest = blanked(rest, places)
        if numbers or masked.hides_numbers:
            self._check_numbers(numbers, rest)

    def _check_numbers(self, numbers: Sequence[Number], text: str) -> None:
        source_language, language = self._languages
        missing, added = compare_numbers(numbers, text, language)
        if added:  # "two" may become 2
            in_words = re.sub(r"\d", " ", self.masked.text)
            added = missing_numbers(added, in_words, source_language)
        for number in list(added):  # it may be a part of a code that the model has respelt
            rest = blanked(text, [(number.start, number.end)])
            if len(missing_numbers(numbers, rest, language)) > len(missing):
                added.remove(number)
        for number in list(missing):
            if same := [other for other in added if _digits(other.text) == _digits(number.text)]:
                self._add_numbers([number], same[:1])  # only its sign or its marks are wrong
                missing.remove(number)
                added.remove(same[0])
        echoes = [(a, n) for a in added for n in numbers if _digits(a.text) in _digits(n.text)]
        repeated = [number for _, number in echoes]
        if not (missing or self.masked.hides_numbers):  # then "noon" may well have become 12
            added = sorted({echo for echo, _ in echoes})
        # A code such as UTF16 has no unit or grammar that a second search could get right.
        self.wrong_numbers = {n.text for n in (*missing, *repeated) if n.kind != "code"}
        self._add_numbers(missing, added)

    def _add_numbers(self, numbers: Sequence[Number], written: Sequence[Number]) -> None:
        slots = [Slot(n.start, n.end, n.text, write_number(n, self._languages[1])) for n in numbers]
        if numbers or written:
            self._groups.append((slots, [(number.start, number.end) for number in written]))

    @property
    def lacks_a_slot(self) -> bool:
        """Whether the model has left out a stand-in or a number, and so perhaps its clause."""
        lacking = (slots[0] for slots, places in self._groups if len(places) < len(slots))
        return not all(slot.is_character for slot in lacking)

    @property
    def needs_alignment(self) -> bool:
        is_unclear = any(slots and len(slots) != len(places) for slots, places in self._groups)
        return is_unclear or bool(self.masked.tags)

    def restore(self, alignment: Alignment | None) -> str:
        """Return the finished translation. It takes an alignment if `needs_alignment`."""
        if not (self._groups or self.masked.tags):
            return self.text
        words = _Words(self.masked, self.text, self._groups, alignment)
        tries = (words.written(*care) for care in ((False, False), (True, False), (True, True)))
        return next(filter(self._has_every_span, tries), None) or words.written(False, False)

    def _has_every_span(self, text: str) -> bool:
        """Return whether the text has all the protected spans of its source.

        Half of a pair of tags, such as a link's bracket, is not found without the other.
        """
        spans = self.masked.sentence.spans
        wanted = Counter(s.text for s in spans if s.kind != "tag" or s.partner is not None)
        return wanted <= Counter(span.text for span in find_protected(text, self._languages[1]))


@dataclass(eq=False)
class _Word:
    text: str
    space: str  # before it
    range: Range | None  # in the model's translation, unless it was put in afterwards
    slot: Slot | None = None

    @property
    def is_mark(self) -> bool:
        return _is_mark(self.text)


class _Words:
    """The words of a translation, with the slots put among them."""

    def __init__(
        self, masked: Masked, text: str, groups: Sequence[_Group], alignment: Alignment | None
    ) -> None:
        self._masked, self._alignment = masked, alignment
        self._slots = [slot for slots, _ in groups for slot in slots]
        ranges = _word_ranges(text, [place for _, places in groups for place in places])
        self._words = [
            _Word(text[start:end], text[last:start], (start, end))
            for (_, last), (start, end) in pairwise([(0, 0), *ranges])
        ]
        lost = [slot for slots, places in groups for slot in self._fill(slots, places)]
        for slot in sorted(lost):
            self._insert(slot)
        self._keep_order()

    def written(self, apart: bool, without_signs: bool) -> str:
        """Return the words as one text, with their slots and tags.

        The two options keep what the model wrote from running into a slot or a tag.
        """
        boundaries = self._tags_at_boundaries()
        pieces, follows_a_slot = [], False
        for number, (word, tags) in enumerate(zip(self._words, boundaries, strict=False)):
            text, space = word.slot.text if word.slot else word.text, word.space
            if apart and (word.slot or follows_a_slot or tags):
                space = space or " "
            if without_signs and not word.slot:
                text = _SIGNS_OF_MARKUP.sub("", text)
            pieces += [_with_tags(space if number else "", tags), text]
            follows_a_slot = bool(word.slot)
        return "".join([*pieces, _with_tags("", boundaries[-1])]).strip()

    def _tags_at_boundaries(self) -> list[list[Tag]]:
        if not (tags := self._masked.tags):
            return [[] for _ in range(len(self._words) + 1)]
        assert self._alignment
        starts = [start for start, _ in self._sources]
        columns = [bisect_left(starts, tag.place) for tag in tags]
        ranges = [word.range or (0, 0) for word in self._words]
        dependence = {
            first: self._alignment.dependence(ranges, part)
            for first, part in self._masked.held_by_tags.items()
        }
        return TagPlacer(tags, columns, self._shares(self._words), dependence).boundaries()

    def _fill(self, slots: list[Slot], places: list[Range]) -> list[Slot]:
        """Give each slot one of the places, delete the places left over, and return the lost."""
        words = [word for word in self._words if word.range in places]
        chosen = dict(zip(slots, words, strict=False))
        if slots and words and len(slots) != len(words):
            shares = self._shares(words)[:, [self._column(slot) for slot in slots]]
            rows, columns = linear_sum_assignment(shares, maximize=True)
            chosen = {slots[j]: words[i] for i, j in zip(rows, columns, strict=True)}
        for slot, word in chosen.items():
            word.slot = slot
            if slot.stand_in[0].isalpha() and not slot.is_character:
                self._set_apart(word)
        if not (slots and slots[0].is_character):
            for word in (word for word in words if not word.slot):
                self._delete(word)
        return [slot for slot in slots if slot not in chosen]

    def _set_apart(self, word: _Word) -> None:
        """Keep a code such as UTF16 from the letters after the wrong number that it replaces."""
        for following in self._words[self._words.index(word) + 1 :][:1]:
            if IS_SPACED_LETTER.match(following.text):
                following.space = following.space or " "

    def _delete(self, word: _Word) -> None:
        del self._words[index := self._words.index(word)]
        for following in self._words[index : index + 1]:
            if not (following.is_mark or following.space):
                following.space = word.space

    def _insert(self, slot: Slot) -> None:
        """Put a lost slot where the model tried to write it, or else between its neighbours."""
        shares, column = self._shares(self._words), self._column(slot)
        # Any digits that are still there are a right number.
        may_go = [
            word.is_mark == _is_mark(slot.stand_in) and not (word.slot or _digits(word.text))
            for word in self._words
        ]
        tries = shares[:, column] * may_go
        if tries.max(initial=0) > _GARBLED:
            self._words[tries.argmax()].slot = slot
            return
        index = best_cut(shares, column, range(len(self._words)))
        for following in self._words[index : index + 1]:
            following.space = following.space or ("" if following.is_mark else " ")
        self._words.insert(index, _Word(slot.stand_in, " ", None, slot))

    def _keep_order(self) -> None:
        """Put positional placeholders back in the source's order.

        A program fills in %s and %d from left to right, wherever the model has moved them.
        """
        words = [w for w in self._words if w.slot and FILLED_IN_ORDER.search(w.slot.text)]
        for word, slot in zip(words, sorted(w.slot for w in words if w.slot), strict=True):
            word.slot = slot

    @cached_property
    def _sources(self) -> list[Range]:
        fixed = [(slot.start, slot.end) for slot in self._slots]
        return _word_ranges(self._masked.text, fixed, [tag.place for tag in self._masked.tags])

    def _column(self, slot: Slot) -> int:
        return self._sources.index((slot.start, slot.end))

    def _shares(self, words: Sequence[_Word]) -> Shares:
        """Return how much of each word stands for each word of the source.

        A slot is known to stand for its stand-in, so it outweighs any guess.
        """
        assert self._alignment
        shares = self._alignment.shares([word.range or (0, 0) for word in words], self._sources)
        # A word seldom stands for a mark, or a mark for a word.
        are_marks = [_is_mark(self._masked.text[start:end]) for start, end in self._sources]
        shares *= np.where(np.equal.outer([word.is_mark for word in words], are_marks), 1, 0.1)
        shares /= shares.sum(1, keepdims=True)
        for row, word in zip(shares, words, strict=True):
            if word.slot:
                row[:] = _CERTAIN * (np.arange(len(row)) == self._column(word.slot))
        return shares


def _copies(slots: Sequence[Slot], text: str) -> list[Range]:
    """Return where the text has the stand-in of these slots."""
    stand_in = slots[0].stand_in
    if slots[0].is_character:
        return [found.span() for found in re.finditer(re.escape(stand_in), text)]
    exact, small = (
        [found.span() for found in stand_in_pattern(form).finditer(text)]
        for form in (stand_in, stand_in.lower())
    )
    return exact or (small if len(small) == len(slots) else [])


def _word_ranges(text: str, fixed: Sequence[Range], breaks: Sequence[int] = ()) -> list[Range]:
    """Return where the words and marks are. Each `fixed` range is one, and none spans a break."""
    ranges = list(fixed)
    edges = sorted({0, len(text), *breaks, *(edge for pair in fixed for edge in pair)})
    for start, end in pairwise(edges):
        if not any(first <= start < last for first, last in fixed):
            ranges += [word.span() for word in _WORD.finditer(text, start, end)]
    return sorted(ranges)


def _with_tags(space: str, tags: Sequence[Tag]) -> str:
    """Return what stands between two words. A pair of tags hugs the words that it holds."""
    if any(tag.partner is None for tag in tags):  # which has spaces as in the source
        spaced = "".join(tag.space_before + tag.text + tag.space_after for tag in tags)
        if space or any(tag.is_emoji for tag in tags):
            return spaced.replace("  ", " ")
        return "".join(tag.text for tag in tags)
    closing = next((number for number, tag in enumerate(tags) if tag.opens), len(tags))
    texts = [tag.text for tag in tags]
    return "".join([*texts[:closing], space, *texts[closing:]])


def _without_invented_markup(text: str, masked: Masked, language: str) -> str:
    """Return the text without the placeholders and tags that the model made up.

    A model that has seen placeholders and tags may write one that its source lacks.
    """
    for span in reversed(find_protected(text, language)):
        if span.text in masked.text:  # as <b> is for &lt;b&gt;
            continue
        is_repeated = any(span.text == hidden.text for hidden in masked.sentence.spans)
        before, after = text[: span.start], text[span.end :]
        if span.kind == "entity":
            text = before + html.unescape(span.text) + after
        elif span.kind in ("placeholder", "tag") or is_repeated:
            text = before + after if after[:1].isalnum() else before.removesuffix(" ") + after
    return text.strip()


def _digits(text: str) -> str:
    return "".join(str(int(digit)) for digit in text if digit.isdecimal())


def _is_mark(text: str) -> bool:
    return not any(map(str.isalnum, text))
