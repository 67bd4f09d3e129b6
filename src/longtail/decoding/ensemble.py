"""One or more models that translate together: n-best lists, and forced scores."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import product
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from longtail.data.encoded import EncodedText, Indices, cut_by_tokens
from longtail.decoding.alignment import subword_ranges
from longtail.decoding.guidance import (
    BEAM_FOR_BARRED,
    Barring,
    Guided,
    beam_for_required,
    room_for_required,
)
from longtail.decoding.loops import LOOP, Repetitions, WithoutLoops
from longtail.decoding.members import Member, Members
from longtail.decoding.sampling import RandomNumbers, Sampling
from longtail.decoding.scorers import Adjusted, Adjustment, WithUnknown
from longtail.decoding.search import (
    MAX_SOURCE_TOKENS,
    Hypothesis,
    limits_of_lengths,
    n_best_search,
    rows_in_batches,
    searching,
    split_long_sources,
    warn_of_cut_outputs,
    within,
)
from longtail.decoding.settings import Search
from longtail.decoding.spelling import Speller, SpeltTerm
from longtail.decoding.terminology import Rivals, search_with_terms
from longtail.decoding.terminology import Translation as Translation
from longtail.errors import LongtailError
from longtail.lexicon.hints import WordReader, with_hints
from longtail.lexicon.terms import FindTerms, Term
from longtail.models.folder import TranslationModel
from longtail.models.settings import PretrainedSettings

MAX_SCORED_TOKENS = 2000  # in a source or a translation that is given
_SCORED_TOKENS_AT_ONCE = 2048
_STEPS_OF_A_FOLLOWER = 8  # about so many for each of the leader's, and each takes memory


class Part(NamedTuple):
    """What one search translates: a line, or a part of one that is too long."""

    line: int
    sources: Sequence[Sequence[int]]  # as each member reads it, with any hints
    length: int  # the leader's subwords, with EOS and without hints
    terms: Sequence[Term] = ()
    text: str = ""  # the raw source, if it was cut as text


def parts_of_subwords(members: Members, lines: Sequence[str]) -> list[Part]:
    """Return the parts for members that have the same source vocabulary, and no terms."""
    sources, owners = split_long_sources(members.leader.encode_sources(lines), members.longest)
    pairs = zip(owners, sources, strict=True)
    return [Part(line, [source] * len(members), len(source) + 1) for line, source in pairs]


def parts_of_text(members: Members, lines: Sequence[str], find: FindTerms | None) -> list[Part]:
    """Return parts that are cut between words, so that all members and terms agree on them."""
    hinters = [_Hinter(member) if member.model.reads_hints else None for member in members]
    parts = []
    most = min(members.longest or MAX_SOURCE_TOKENS, MAX_SOURCE_TOKENS)
    encoded = list(zip(*(member.encode_sources(lines) for member in members), strict=True))
    for number, (line, whole) in enumerate(zip(lines, encoded, strict=True)):
        for text, sources in _halved(members, line, whole, most):
            terms = find(text) if find else ()
            hinted = [
                hinter.add(source, terms) if hinter else source
                for hinter, source in zip(hinters, sources, strict=True)
            ]
            parts.append(Part(number, hinted, len(sources[0]) + 1, terms, text))
    return parts


def _halved(
    members: Members, text: str, sources: Sequence[list[int]], most: int
) -> Iterator[tuple[str, Sequence[list[int]]]]:
    """Yield the text and its subwords in parts that fit. An empty text has none."""
    if max(map(len, sources)) <= most:
        if sources[0]:
            yield text, sources
        return
    third = len(text) // 3
    breaks = (text.find(mark, third, 2 * third) for mark in (". ", "。", " "))
    cut = next((place + 1 for place in breaks if place >= 0), len(text) // 2)
    for half in (text[:cut], text[cut:]):
        subwords = [member.encode_sources([half])[0] for member in members]
        yield from _halved(members, half, subwords, most)


class _Hinter:
    """Shows a model that was trained with hints the hint of each term that has one."""

    def __init__(self, member: Member) -> None:
        self._member, self._reader = member, WordReader(member.model.source_vocabulary)
        self._speller = Speller(member.model.target_text, member.model.source_vocabulary)

    def add(self, source: list[int], terms: Sequence[Term]) -> list[int]:
        words, hints = self._reader.words(source), dict[int, list[int]]()
        texts = list(map(self._reader.text, words))
        for term in (term for term in terms if term.hint):
            [subwords] = self._member.encode_sources([term.source])
            wanted = list(map(self._reader.text, self._reader.words(subwords)))
            for start in range(len(words) if wanted else 0):
                if texts[start : start + len(wanted)] == wanted:
                    hint, _ = self._speller.subwords_of(term.hint)
                    hints.setdefault(start + len(wanted) - 1, hint)
        hinted, longest = with_hints(words, hints), self._member.model.network.longest
        return source if longest and len(hinted) > longest else hinted


class ForcedScore(NamedTuple):
    log_probability: float
    subwords: int  # with the end of the sentence


class _Request(NamedTuple):
    """How to search, and for how many translations."""

    search: Search
    translations: int
    adjust: Adjustment | None
    random: RandomNumbers | None  # set if it samples


class ModelEnsemble:
    """Models that each have one decoder loaded. `members.py` says how they work together."""

    def __init__(self, models: Sequence[TranslationModel]) -> None:
        if isinstance(models[0].network.settings, PretrainedSettings):
            from longtail.pretrained.growing import with_shared_characters  # an optional extra

            models = with_shared_characters(models)
        self.models, self.members = models, Members(models)
        leader = self.members.leader
        self._speller = Speller(
            leader.model.target_text, leader.vocabulary, self.members.write_unknown
        )
        self._device = leader.model.network.device
        is_ensemble = self.members.share_sources and not self.members.are_joint
        self._ratio = fmean(m.length_ratio for m in (self.members if is_ensemble else [leader]))

    def n_best(
        self,
        lines: Sequence[str],
        search: Search,
        count: int,
        adjust: Adjustment | None = None,
        find_terms: FindTerms | None = None,
        random: RandomNumbers | None = None,
    ) -> list[list[Translation]]:
        """Return up to `count` translations of each raw line, the best first.

        Calls that share `random` draw other samples of a sentence that comes again.
        """
        if adjust and self.members.are_joint:
            raise LongtailError("a decoding with 'adjust' needs models with the same subwords")
        random = (random or RandomNumbers(search.seed)) if search.sample else None
        search_lines = partial(self._n_best, _Request(search, count, adjust, random))
        if not find_terms:
            return search_lines(lines, None)
        model = self.members.leader.model
        has_capitals = model.target_text.casing != "lowercase"
        rivals = Rivals(partial(self.score_characters, search), model.languages[1], has_capitals)
        return search_with_terms(search_lines, lines, find_terms, rivals, model.languages)

    def translate(
        self,
        lines: Sequence[str],
        search: Search,
        adjust: Adjustment | None = None,
        find_terms: FindTerms | None = None,
    ) -> list[str]:
        return [best.text for [best] in self.n_best(lines, search, 1, adjust, find_terms)]

    def force(
        self, lines: Sequence[str], translations: Sequence[str], search: Search
    ) -> list[ForcedScore]:
        """Return how probable the models find each of the given translations."""
        if len(lines) != len(translations):
            raise LongtailError(f"{len(translations):,} translations for {len(lines):,} sources")
        sources = [EncodedText.from_ids(m.encode_sources(lines)) for m in self.members]
        targets = [EncodedText.from_ids(m.encode_targets(translations)) for m in self.members]
        lengths = np.max([text.lengths for text in (*sources, *targets)], axis=0)
        if lengths.max(initial=0) > MAX_SCORED_TOKENS:
            line = int(lengths.argmax()) + 1
            raise LongtailError(f"line {line} has over {MAX_SCORED_TOKENS:,} subwords")
        totals = np.zeros(len(lines))
        with self._running(search):
            order = np.argsort(lengths, kind="stable")
            for batch in cut_by_tokens(order, lengths, _SCORED_TOKENS_AT_ONCE):
                given = self._tensors(sources, batch), self._tensors(targets, batch)
                totals[batch] = self.members.log_probabilities(*given).tolist()
        return list(map(ForcedScore, totals.tolist(), targets[0].lengths.tolist()))

    def _n_best(
        self, request: _Request, lines: Sequence[str], find_terms: FindTerms | None
    ) -> list[list[Translation]]:
        if self.members.share_sources and not (find_terms and any(map(find_terms, lines))):
            parts = parts_of_subwords(self.members, lines)
        else:
            parts = parts_of_text(self.members, lines, find_terms)
        terms = [self._speller.spell(part.terms) for part in parts]
        found = [[Hypothesis([], 0.0)] for _ in lines]
        terms_of_lines: list[list[SpeltTerm]] = [[] for _ in lines]
        searched = self._search(parts, terms, request)
        warn_of_cut_outputs([best for best, *_ in searched], self.members.longest)
        for part, spelt, hypotheses in zip(parts, terms, searched, strict=True):
            # A long line is translated in parts, whose best combinations are its n-best list.
            joined = (
                Hypothesis(a.tokens + b.tokens, a.score + b.score)
                for a, b in product(found[part.line], hypotheses)
            )
            found[part.line] = sorted(joined, key=lambda joint: -joint.score)[
                : request.translations
            ]
            terms_of_lines[part.line] += spelt
        write, restore = self._speller.write, self.members.leader.model.restore_characters
        return [
            [Translation(restore(write(ids, spelt), line), score) for ids, score in hypotheses]
            for line, hypotheses, spelt in zip(lines, found, terms_of_lines, strict=True)
        ]

    def score_characters(
        self, search: Search, lines: Sequence[str], translations: Sequence[str]
    ) -> list[NDArray[np.float64]]:
        """Return the leader's log-probabilities, as in `ScoreTexts`. Too long a pair has 0."""
        leader, most = self.members.leader, self.members.longest or MAX_SOURCE_TOKENS
        targets, pieces = leader.encode_targets(translations), self._speller.pieces
        texts = EncodedText.from_ids(leader.encode_sources(lines)), EncodedText.from_ids(targets)
        lengths = np.maximum(texts[0].lengths, texts[1].lengths)
        scores = [np.zeros(len(text) + 1) for text in translations]
        with self._running(search):
            fitting = np.flatnonzero(lengths <= min(most, MAX_SOURCE_TOKENS))
            order = fitting[np.argsort(lengths[fitting], kind="stable")]
            for batch in cut_by_tokens(order, lengths, _SCORED_TOKENS_AT_ONCE):
                log_probs = leader.log_probs(*self._tensors(texts, batch)).cpu().numpy()
                for row, log_p in zip(batch, log_probs, strict=True):
                    text = translations[row]
                    ranges = subword_ranges([pieces[token] for token in targets[row]], text)
                    starts = [*(start for start, _ in ranges), len(text)]
                    np.add.at(scores[row], starts, log_p[: len(starts)])
        return scores

    def _search(
        self, parts: Sequence[Part], terms: Sequence[list[SpeltTerm]], request: _Request
    ) -> list[list[Hypothesis]]:
        """Return the translations of each part, the best first."""
        if request.search.sample:
            once = request._replace(translations=1)
            draws = [self._search_once(parts, terms, once) for _ in range(request.translations)]
            return [[sample for [sample] in samples] for samples in zip(*draws, strict=True)]
        found = self._search_once(parts, terms, request)
        if not request.search.bar_loops:
            return found
        sources, targets = self._repetitions
        looping: dict[int, int] = {}  # how often each such part's source repeats itself
        for row, (best, *_) in enumerate(found):
            repeats = targets.in_translation(best.tokens) if targets.may_loop(best.tokens) else 1
            if repeats >= LOOP and repeats > (allowed := sources.in_source(parts[row].sources[0])):
                looping[row] = allowed
        parts, terms = [parts[row] for row in looping], [terms[row] for row in looping]
        again = self._search_once(parts, terms, request, list(looping.values()))
        for row, hypotheses in zip(looping, again, strict=True):
            found[row] = hypotheses
        return found

    def _search_once(
        self,
        parts: Sequence[Part],
        terms: Sequence[list[SpeltTerm]],
        request: _Request,
        most_repeats: Sequence[int] = (),
    ) -> list[list[Hypothesis]]:
        """Search for each part. Those with required terms go apart, in a wider beam."""
        if not parts:
            return []
        search, count, adjust, random = request
        sources = list(map(EncodedText.from_ids, zip(*(p.sources for p in parts), strict=True)))
        lengths = np.array([part.length for part in parts])
        barred_by_part = [[text for term in part.terms for text in term.barred] for part in parts]
        seeds = [random.for_sentence(part.sources[0]) for part in parts] if random else []

        def search_batch(settings: Search, rows: Indices) -> list[list[Hypothesis]]:
            ids, batch_terms = self._tensors(sources, rows), [terms[row] for row in rows]
            source_lengths = torch.from_numpy(lengths[rows]).to(self._device)
            scorer = self.members.scorer(ids)
            limits = limits_of_lengths(source_lengths, self._ratio)
            if adjust:
                scorer = Adjusted(scorer, adjust, ids[0])
            if seeds:
                scorer = Sampling(scorer, settings, [seeds[row] for row in rows])
            if self.members.write_unknown:
                scorer = WithUnknown(scorer)
            if any(batch_terms):
                expected_lengths = source_lengths * self._ratio
                scorer = Guided(scorer, batch_terms, self._speller.ends_word, expected_lengths)
                limits += limits.new_tensor(list(map(room_for_required, batch_terms)))
            if any(barred := [barred_by_part[row] for row in rows]):
                scorer = Barring(scorer, barred, self._speller.pieces)
            if most_repeats:
                allowed = [most_repeats[row] for row in rows]
                scorer = WithoutLoops(scorer, self._repetitions[1], allowed)
            limits = within(limits, self.members.longest)
            return n_best_search(
                scorer, len(self.members.leader.vocabulary), limits, settings, count
            )

        least_beam = 1 if search.sample else max(search.beam, count)
        beams = np.array([max(least_beam, beam_for_required(spelt)) for spelt in terms])
        beams = np.maximum(beams, [BEAM_FOR_BARRED if texts else 1 for texts in barred_by_part])
        found: dict[int, list[Hypothesis]] = {}
        with self._running(search):
            for beam in sorted(set(beams.tolist())):
                in_this_beam = partial(search_batch, search.model_copy(update={"beam": beam}))
                rows = np.flatnonzero(beams == beam)
                weight = beam * (_STEPS_OF_A_FOLLOWER if self.members.are_joint else 1)
                weight *= self.members.search_weight
                found |= rows_in_batches(
                    in_this_beam, rows, sources[0].lengths, weight, self._device
                )
        return [found[row] for row in range(len(parts))]

    @cached_property
    def _repetitions(self) -> tuple[Repetitions, Repetitions]:
        """What counts repetitions in the leader's sources, and in its translations."""
        leader = self.members.leader
        return Repetitions(leader.model.source_vocabulary), Repetitions(leader.vocabulary)

    def _tensors(self, texts: Sequence[EncodedText], rows: Indices) -> list[Tensor]:
        return [torch.from_numpy(text.padded(rows)).to(self._device) for text in texts]

    @contextmanager
    def _running(self, search: Search) -> Iterator[None]:
        for model in self.models:
            model.network.eval()
        fits_fp16 = all(model.network.fits_fp16 for model in self.models)
        with searching(self._device, search.precision, fits_fp16):
            yield
