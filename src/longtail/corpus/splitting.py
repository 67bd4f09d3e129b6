"""Dev and test sets drawn from the training data."""

import hashlib
import heapq
from collections.abc import Iterable, Iterator

from longtail.corpus.cleaning import count_words, source_key
from longtail.corpus.formats import Row
from longtail.corpus.parts import Split


def _has_words(source: str, least: int, language: str | None) -> bool:
    """Return whether a source has at least `least` words.

    Either count will do: of the items between spaces, or of the words without punctuation.
    """
    return (
        len(source.split()) >= least
        or count_words(source, punctuation=False, language=language) >= least
    )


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
