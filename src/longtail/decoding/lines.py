"""Translates lines of real text whole. The command, Python and a study all come through here.

A line is cut into sentences (`data/sentences.py`). Those of all the lines are searched together
(`ensemble.py`), with what must be copied protected (`protection.py`), and then joined again.
"""

import heapq
import logging
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import regex

from longtail.data.languages import script_of
from longtail.data.numbers import missing_numbers, write_number
from longtail.data.protected import find_protected, without_protected
from longtail.data.sentences import Passage, Piece, gap_after, halves, sentences, trimmed
from longtail.decoding.ensemble import ModelEnsemble, Translation
from longtail.decoding.masking import mask
from longtail.decoding.protection import NBest, Protection
from longtail.decoding.sampling import RandomNumbers
from longtail.decoding.scorers import Adjustment
from longtail.decoding.search import MAX_SOURCE_TOKENS
from longtail.decoding.settings import Search
from longtail.kernels.linear import frozen_weights
from longtail.lexicon.terms import FindTerms

log = logging.getLogger(__name__)

LONGEST_SENTENCE = 200  # in subwords; few models have seen a longer one, so it is cut
_BYTES_TO_CUT = 140  # the halves of a shorter sentence would lack too much context
_LEAST_SHARE = 0.6  # of the usual length; a shorter translation has left out a part
_ENDS_A_SENTENCE = regex.compile(r"[\p{STerm}…]\W{0,4}$", regex.REVERSE)


class LineTranslator:
    """Gives up to `count` translations of each line."""

    def __init__(
        self,
        ensemble: ModelEnsemble,
        search: Search,
        count: int = 1,
        adjust: Adjustment | None = None,
        find_terms: FindTerms | None = None,
    ) -> None:
        random = RandomNumbers(search.seed) if search.sample else None

        def search_texts(texts: Sequence[str], find_terms: FindTerms | None) -> list[NBest]:
            return ensemble.n_best(texts, search, count, adjust, find_terms, random)

        self._search_texts, self._find_terms = search_texts, find_terms
        self._split, self._protect, self._count = search.split, search.protect, count
        self._members, self._leader = ensemble.members, ensemble.members.leader
        self._source_language, self._target_language = self._leader.model.languages
        self._share_a_script = script_of(self._source_language) == script_of(self._target_language)
        score = partial(ensemble.score_characters, search)
        self._protection = Protection(search_texts, score, find_terms, self._leader, search)
        limit = self._members.longest or MAX_SOURCE_TOKENS * 10
        self._most_subwords = min(limit, MAX_SOURCE_TOKENS)
        if search.split:  # a model's limit must also leave room for the translation
            room = limit / (1.25 * max(1, self._leader.length_ratio))
            self._most_subwords = min(int(room), LONGEST_SENTENCE)

    def translate(self, lines: Sequence[str]) -> list[str]:
        return [best.text for best, *_ in self.n_best(lines)]

    def n_best(self, lines: Sequence[str], first_line: int = 1) -> list[NBest]:
        """`first_line` is the number that messages give to the first of the lines."""
        if self._split or self._protect:
            with frozen_weights():  # so that the searches of retries and halves find them prepared
                return self._translate_pieces([self._pieces(line) for line in lines])
        for number, line in enumerate(lines, first_line):
            if self._is_too_long(Passage(line)):
                message = "warning: line %d has over %d subwords, and is translated in parts"
                log.warning(message, number, self._most_subwords)
        return self._search_texts(lines, self._find_terms)

    def _pieces(self, line: str) -> list[Piece]:
        whole = Passage(line, find_protected(line, self._source_language) if self._protect else ())
        return sentences(whole, self._source_language) if self._split else trimmed(whole)

    def _translate_pieces(self, texts: Sequence[list[Piece]]) -> list[NBest]:
        """Translate the sentences of all the texts in shared batches, and join each text's."""
        texts = [list(self._fitted(pieces)) for pieces in texts]
        passages = [piece for pieces in texts for piece in pieces if isinstance(piece, Passage)]
        found = iter(self._translate_sentences(passages) if passages else ())
        return [self._joined(pieces, found) for pieces in texts]

    def _joined(self, pieces: Sequence[Piece], found: Iterator[NBest]) -> NBest:
        if len(pieces) == 1 and isinstance(pieces[0], Passage):
            return next(found)
        return _best_joins(list(self._options(pieces, found)), self._count)

    def _fitted(self, pieces: Sequence[Piece]) -> Iterator[Piece]:
        """Yield each piece, as text if it has no words, and in parts if it is too long."""
        for piece in pieces:
            if isinstance(piece, str):
                yield piece
            elif self._protect and not piece.has_words:
                yield self._with_the_targets_marks(piece)
            elif self._is_too_long(piece):
                yield from self._fitted(halves(piece, self._source_language))
            else:
                yield piece

    def _is_too_long(self, sentence: Passage) -> bool:
        if len(sentence.text) < 2 or len(sentence.text.encode()) < self._most_subwords:
            return False
        if len(sentence.spans) > LONGEST_SENTENCE:
            return True
        shown = [mask(sentence).text]
        return any(len(m.encode_sources(shown)[0]) > self._most_subwords for m in self._members)

    def _with_the_targets_marks(self, passage: Passage) -> str:
        """Rewrite only the numbers that would be misread, as the English 1,250 would in French."""
        pieces, done, language = [], 0, self._target_language
        for number in passage.numbers(self._source_language):
            if missing_numbers([number], number.text, language):
                pieces += [passage.text[done : number.start], write_number(number, language)]
                done = number.end
        return "".join([*pieces, passage.text[done:]])

    def _translate_sentences(self, passages: Sequence[Passage]) -> list[NBest]:
        """Translate them, and then in halves each of which the model has left out a part."""
        if self._protect:
            found, lacking = self._protection.translate(passages)
        else:
            texts = [passage.text for passage in passages]
            found, lacking = self._search_texts(texts, self._find_terms), set()
        cut = {
            row: halves(passage, self._source_language)
            for row, passage in enumerate(passages)
            if self._may_cut(passage)
            and (row in lacking or self._is_too_short(found[row][0].text, passage))
        }
        for row, options in zip(cut, self._translate_pieces(list(cut.values())), strict=True):
            found[row] = options
        return found

    def _may_cut(self, sentence: Passage) -> bool:
        is_long = len(sentence.text.encode()) >= _BYTES_TO_CUT  # which is quicker to see
        return self._split and is_long and len(sentence.words.encode()) >= _BYTES_TO_CUT

    def _is_too_short(self, translation: str, sentence: Passage) -> bool:
        if self._share_a_script and len(translation) > 0.9 * len(sentence.text):
            return False  # which saves tokenising most sentences again
        [read] = self._leader.encode_sources([sentence.words])
        [written] = self._leader.encode_targets([without_protected(translation)])
        return len(written) < _LEAST_SHARE * self._leader.length_ratio * len(read)

    def _options(self, pieces: Sequence[Piece], found: Iterator[NBest]) -> Iterator[NBest]:
        """Yield the translations of each sentence, with the text that goes before them."""
        gap, last_source, last_translation = "", "", ""
        left = sum(isinstance(piece, Passage) for piece in pieces)
        for piece in pieces:
            if isinstance(piece, str):
                gap += piece
                continue
            options, left = next(found), left - 1
            texts = [option.text for option in options]
            if left and not _ENDS_A_SENTENCE.search(piece.text):
                texts = [_without_a_stop(text, piece.text) for text in texts]
            if last_source:
                gap = gap_after(last_source, last_translation, gap, self._target_language)
                if piece.text[0].islower():
                    texts = list(map(self._uncapitalised, texts))
            yield [Translation(gap + text, o.score) for text, o in zip(texts, options, strict=True)]
            gap, last_source, last_translation = "", piece.text, texts[0]
        if gap or not last_source:
            yield [Translation(gap, 0.0)]

    def _uncapitalised(self, text: str) -> str:
        """Take the capital from a first word that has none in the middle of a sentence."""
        first = without_protected(text)[:1].lower()
        is_usually_small = self._leader.model.target_text.prepare(text)[:1] == first
        return first + text[1:] if is_usually_small else text


def _without_a_stop(translation: str, source: str) -> str:
    """A model ends half a sentence as it would a whole one."""
    if not without_protected(translation).endswith("."):
        return translation
    return translation[:-1] + (source[-1] if source[-1] in ",;:" else "")


def _best_joins(pieces: Sequence[NBest], count: int) -> NBest:
    """Return the best ways to take one translation of each piece. Their scores add up."""
    if len(pieces) == 1:
        return pieces[0]
    middle = len(pieces) // 2
    pairs = product(_best_joins(pieces[:middle], count), _best_joins(pieces[middle:], count))
    best = heapq.nlargest(count, pairs, key=lambda pair: pair[0].score + pair[1].score)
    return [Translation(left.text + right.text, left.score + right.score) for left, right in best]
