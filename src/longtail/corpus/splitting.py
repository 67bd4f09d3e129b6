"""Dev and test sets drawn from the training data."""

import hashlib
import heapq
from collections.abc import Iterable, Iterator

from longtail.corpus.cleaning import source_key
from longtail.corpus.readers import Pair
from longtail.corpus.settings import Split


def draw(pairs: Iterable[Pair], split: Split, seed: int, taken: Iterable[Pair]) -> list[Pair]:
    """Up to `split.split` pairs whose sources differ from each other and from those `taken`.

    Sources are ranked by a seeded hash, so the draw streams, and does not depend on the order
    of the file or on a library's random generator.
    """

    def rank(source: str) -> bytes:
        return hashlib.blake2b(f"{seed} {source_key(source)}".encode(), digest_size=12).digest()

    def candidates() -> Iterator[tuple[bytes, Pair]]:
        seen = {rank(source) for source, _ in taken}
        for source, target in pairs:
            if target and len(source.split()) >= split.min_words:
                if (key := rank(source)) not in seen:
                    yield key, (source, target)
                seen.add(key)

    return [pair for _, pair in heapq.nsmallest(split.split, candidates())]
