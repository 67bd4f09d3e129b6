"""Draws dev and test sets from the training data, and finds their near-duplicates in any script.

A text's n-grams are its words and its pairs of neighbouring words, where its start and its end
count as neighbours. Two texts with the sets of n-grams A and B are similar if

    2 |A & B| / (|A| + |B|) >= SIMILAR        (Dice's coefficient)

or if they differ only in case, spacing or punctuation. Two pairs resemble each other if their
sources are similar, or their targets.
"""

import hashlib
import heapq
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray
from scipy.sparse import csr_array

from longtail.data.cleaning import count_words, source_key
from longtail.data.formats import Row
from longtail.data.parts import Split
from longtail.data.unspaced import UNSPACED_LETTER, segment
from longtail.parallel import ordered_map

_CANDIDATES = 3  # for each pair that is drawn
_SAMPLE = 50_000  # the pairs among which a candidate's near-duplicates are counted
_MOST_RESEMBLED = 10  # a candidate that resembles more of them is passed over

SIMILAR = 0.6  # four words with one of them changed reach 0.67, and three words 0.57

_WORD = regex.compile(r"\w+")
_UNSPACED = regex.compile(f"(?V1){UNSPACED_LETTER}")
_CELLS = 1_000_000  # the comparisons that are made together
_ROUNDING = 1e-9

_Ngram = str | tuple[str, str]


class Matches(NamedTuple):
    """A batch of pairs, with arrays that say which of them is similar to which indexed row."""

    pairs: list[Row]
    by_source: NDArray[np.bool_]
    by_target: NDArray[np.bool_]

    @property
    def by_either(self) -> NDArray[np.bool_]:
        return self.by_source | self.by_target


def draw(
    pairs: Iterable[Row], split: Split, seed: int, taken: Iterable[Row], language: str | None = None
) -> list[Row]:
    """Draw up to `split.split` pairs whose sources differ from each other and from those `taken`.

    Sources are ranked by a seeded hash, so the draw streams, and does not depend on the order
    of the file or on a library's random generator.
    """

    def rank(source: str) -> bytes:
        return hashlib.blake2b(f"{seed} {source_key(source)}".encode(), digest_size=12).digest()

    def candidates() -> Iterator[tuple[bytes, Row]]:
        seen = {rank(row[0]) for row in taken}
        for source, target in pairs:
            if target and _has_words(source, split.min_words, language):
                if (key := rank(source)) not in seen:
                    yield key, (source, target)
                seen.add(key)

    return [pair for _, pair in heapq.nsmallest(split.split, candidates())]


def draw_apart(
    pairs: Iterable[Row], split: Split, seed: int, taken: Sequence[Row], language: str | None = None
) -> list[Row]:
    """Draw as `draw` does, but no pair that resembles one of those `taken`.

    Training will lose all that resembles a drawn pair. So a pair that resembles many, as
    boilerplate does, is drawn only if there are too few others.
    """
    larger = split.model_copy(update={"split": max(_SAMPLE, 2 * _CANDIDATES * split.split)})
    sample = draw(pairs, larger, seed, taken, language)
    free = (
        matches.pairs[number]
        for matches in find_similar(sample, taken)
        for number in np.flatnonzero(~matches.by_either.any(axis=1))
    )
    candidates = list(islice(free, _CANDIDATES * split.split))
    resembled = np.full(len(candidates), -1)  # each also finds itself
    for matches in find_similar(sample, candidates):
        resembled += matches.by_either.sum(axis=0)
    preferred = np.argsort(np.maximum(resembled, _MOST_RESEMBLED), kind="stable")
    return [candidates[number] for number in sorted(preferred[: split.split])]


def find_similar(pairs: Iterable[Row], rows: Sequence[Row], workers: int = 1) -> Iterator[Matches]:
    """Compare a stream of pairs with some rows, which are indexed and may have several targets."""
    columns = list(zip_longest(*rows, fillvalue="")) or [(), ()]
    remaining, size = iter(pairs), 1 + _CELLS // max(len(rows), 1000)
    batches = iter(lambda: list(islice(remaining, size)), [])
    return ordered_map(partial(_compare, list(map(_Index, columns))), batches, workers, chunk=1)


def _compare(indexes: Sequence["_Index"], batch: list[Row]) -> Matches:
    sources, *references = indexes
    targets = [_Text.of(target) for _, target in batch]
    by_source = sources.similar_to([_Text.of(source) for source, _ in batch])
    by_target = np.any([index.similar_to(targets) for index in references], axis=0)
    return Matches(batch, by_source, by_target)


def cosines(lines: Sequence[str]) -> NDArray[np.float32]:
    """Return the cosine between the words of each two lines, weighed by their IDF in the lines."""
    words = [set(_words(line)) for line in lines]
    columns: dict[_Ngram, int] = {word: n for n, word in enumerate(sorted(set().union(*words)))}
    vectors = _incidence(words, columns).toarray().astype(np.float32)
    vectors *= np.log(len(lines) / vectors.sum(axis=0))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return vectors @ vectors.T


def _has_words(source: str, least: int, language: str | None) -> bool:
    """Return whether a source has at least `least` words.

    Either count will do: of the items between spaces, or of the words without punctuation.
    """
    return (
        len(source.split()) >= least
        or count_words(source, punctuation=False, language=language) >= least
    )


def _words(text: str) -> list[str]:
    """Return the words without case or punctuation. A text of punctuation alone is one word."""
    text = unicodedata.normalize("NFKC", text).casefold()
    if not text.isascii() and _UNSPACED.search(text):
        text = " ".join(segment(text, "und"))
    return _WORD.findall(text) or text.split()


def _incidence(texts: Sequence[Collection[_Ngram]], columns: dict[_Ngram, int]) -> csr_array:
    """Return a row for each text, with a 1 in the column of each of its n-grams that has one."""
    found, ends = [], [0]
    for ngrams in texts:
        found += [column for column in map(columns.get, ngrams) if column is not None]
        ends.append(len(found))
    content = np.ones(len(found), np.int32), np.array(found, np.int32), np.array(ends, np.int32)
    return csr_array(content, shape=(len(texts), len(columns)))


class _Text(NamedTuple):
    letters: str  # and digits, without case
    ngrams: set[_Ngram]

    @classmethod
    def of(cls, text: str) -> "_Text":
        if not (words := _words(text)):
            return cls("", set())
        # Lines that are made from one template often differ in several numbers.
        masked = ["0" if word.isdecimal() else word for word in words]
        return cls("".join(words), {*masked, *pairwise(["", *masked, ""])})


class _Index:
    """Some texts, as sparse matrices that say which of them have each n-gram.

    No text can be similar to another through its commonest few n-grams alone. So a search first
    counts only the rarer ones, which is quick and misses nothing, and then verifies what is left.
    """

    def __init__(self, lines: Sequence[str]) -> None:
        texts = list(map(_Text.of, lines))
        frequency = Counter(chain.from_iterable(text.ngrams for text in texts))
        self._columns = {ngram: column for column, ngram in enumerate(frequency)}
        self._by_letters: dict[str, list[int]] = defaultdict(list)
        rare = []
        for number, text in enumerate(texts):
            self._by_letters[text.letters].append(number)
            # A similar text shares the fewest n-grams when it has no others.
            fewest = math.ceil(len(text.ngrams) * SIMILAR / (2 - SIMILAR) - _ROUNDING)
            rare.append(sorted(text.ngrams, key=frequency.__getitem__, reverse=True)[fewest - 1 :])
        self._all = _incidence([text.ngrams for text in texts], self._columns).T.tocsr()
        self._rare = _incidence(rare, self._columns).T.tocsr()
        self._sizes = np.array([len(text.ngrams) for text in texts])
        self._common = self._sizes - np.array([len(ngrams) for ngrams in rare])

    def similar_to(self, texts: Sequence[_Text]) -> NDArray[np.bool_]:
        """Return whether each of these texts is similar to each indexed one."""
        given = _incidence([text.ngrams for text in texts], self._columns)
        sizes = np.array([len(text.ngrams) for text in texts])
        rare = (given @ self._rare).tocoo()
        new, indexed = rare.coords
        needed = SIMILAR * (sizes[new] + self._sizes[indexed]) / 2 - _ROUNDING
        could_do = rare.data + self._common[indexed] >= needed
        new, indexed, needed = new[could_do], indexed[could_do], needed[could_do]
        doubtful, places = np.unique(new, return_inverse=True)
        shared = (given[doubtful] @ self._all).toarray()

        similar = np.zeros((len(texts), len(self._sizes)), bool)
        similar[new, indexed] = shared[places, indexed] >= needed
        for number, text in enumerate(texts):
            if text.letters and text.letters in self._by_letters:
                similar[number, self._by_letters[text.letters]] = True
        return similar
