"""Searches so that each placeholder, tag and number of a sentence comes through.

The model is shown the sentence without its tags, and with stand-ins (`masking.py`). What they stand
for is then put into its translation (`restoring.py`).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from longtail.data.numbers import find_numbers
from longtail.data.sentences import Passage
from longtail.decoding.alignment import Alignment, align, losses_without
from longtail.decoding.ensemble import Translation
from longtail.decoding.masking import Masked, mask, stand_in_pattern
from longtail.decoding.members import Member
from longtail.decoding.restoring import Draft
from longtail.decoding.settings import Search
from longtail.decoding.terminology import ScoreTexts
from longtail.lexicon.terms import FindTerms, Term

NBest = list[Translation]  # the best first


@dataclass
class Protection:
    """Wraps a search, masking each sentence before it and restoring the translation after it."""

    search: Callable[[Sequence[str], FindTerms | None], list[NBest]]
    score: ScoreTexts
    find_terms: FindTerms | None
    member: Member  # whose attention is read
    settings: Search

    def translate(self, sentences: Sequence[Passage]) -> tuple[list[NBest], set[int]]:
        """Return the translations, and which of them lacked something that had to be put in."""
        drafts = self._drafts_with_retries(sentences)
        unclear = [draft for options in drafts for draft in options if draft.needs_alignment]
        alignments = dict(zip(unclear, self._alignments(unclear), strict=True))
        found = [
            [Translation(draft.restore(alignments.get(draft)), draft.score) for draft in options]
            for options in drafts
        ]
        return found, {row for row, (best, *_) in enumerate(drafts) if best.lacks_a_slot}

    def _alignments(self, drafts: Sequence[Draft]) -> list[Alignment]:
        sources, texts = [draft.masked.text for draft in drafts], [draft.text for draft in drafts]
        parts = [list(draft.masked.held_by_tags.values()) for draft in drafts]
        attended = align(self.member, sources, texts, self.settings.precision)
        losses = losses_without(parts, sources, texts, self.score)
        return [found._replace(losses=lost) for found, lost in zip(attended, losses, strict=True)]

    def _drafts_with_retries(self, sentences: Sequence[Passage]) -> list[list[Draft]]:
        """Let the model write numbers its own way, and give stand-ins to those it gets wrong."""
        drafts, languages = self._drafts(list(map(mask, sentences))), self.member.model.languages
        retries = {
            row: mask(sentences[row], best.wrong_numbers, languages)
            for row, (best, *_) in enumerate(drafts)
            if best.wrong_numbers
        }
        for row, options in zip(retries, self._drafts(list(retries.values())), strict=True):
            drafts[row] = options
        return drafts

    def _drafts(self, sentences: Sequence[Masked]) -> list[list[Draft]]:
        if not sentences:
            return []
        languages, drafts = self.member.model.languages, []
        find_terms = partial(self._terms, {masked.text: masked for masked in sentences})
        found = self.search([masked.text for masked in sentences], self.find_terms and find_terms)
        for masked, options in zip(sentences, found, strict=True):
            numbers = find_numbers(masked.without_stand_ins, languages[0])
            if numbers:  # a glossary may have its own words for "24/7"
                terms = [term.source for term in find_terms(masked.text) if term.required]
                numbers = [n for n in numbers if not any(n.text in term for term in terms)]
            drafts.append([Draft(masked, option, numbers, languages) for option in options])
        return drafts

    def _terms(self, by_text: dict[str, Masked], text: str) -> list[Term]:
        """Return the terms of a masked text, of which a stand-in can be no part."""
        slots = by_text[text].slots if text in by_text else ()
        patterns = [stand_in_pattern(slot.stand_in) for slot in slots if not slot.is_character]
        terms = self.find_terms(text) if self.find_terms else ()
        return [term for term in terms if not any(p.search(term.source) for p in patterns)]
