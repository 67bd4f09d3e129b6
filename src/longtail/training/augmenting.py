"""Applies augmentations to the pairs of one update."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from longtail.errors import LongtailError
from longtail.subwords.encoded import EncodedText, Indices

Rewrite = Callable[[list[int], list[int], Random], tuple[list[int], list[int]]]


@dataclass(frozen=True)
class Augmenter:
    rewrites: Mapping[str, Sequence[Rewrite]]  # for each decoder, in the order that they apply
    seed: int

    def __call__(
        self, source: EncodedText, targets: Mapping[str, EncodedText], rows: Indices, step: int
    ) -> tuple[EncodedText, dict[str, EncodedText]]:
        """Return these rows as they are for this update, whatever the rank or the history."""
        sources, rewritten = [], {}
        for name, rewrites in self.rewrites.items():
            random = Random(f"{self.seed} {step} {name}")
            pairs = list(zip(source.sentences(rows), targets[name].sentences(rows), strict=True))
            for rewrite in rewrites:
                pairs = [_checked(rewrite(*pair, random)) for pair in pairs]
            sources.append([own for own, _ in pairs])
            rewritten[name] = EncodedText.from_ids(own for _, own in pairs)
        return EncodedText.from_ids(sources[0]), rewritten


def _checked(pair: tuple[list[int], list[int]]) -> tuple[list[int], list[int]]:
    is_pair = isinstance(pair, tuple | list) and len(pair) == 2
    if not (is_pair and all(isinstance(own, list | tuple) and all(own) for own in pair)):
        raise LongtailError(
            "the augmentation's 'rewrite' must return two lists of subword ids, without padding"
        )
    return pair
