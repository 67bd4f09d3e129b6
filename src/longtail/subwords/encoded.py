"""Sentences as token ids, in flat arrays that are memory-mapped for training."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from longtail.subwords.vocabulary import EOS, PAD, SPECIAL_TOKENS, Vocabulary

Indices = NDArray[np.int64]

_CHUNK = 1 << 22


@dataclass(frozen=True)
class EncodedText:
    """The sentences of a text as token ids, end to end in one array."""

    tokens: NDArray[np.int32]  # every sentence ends in EOS
    offsets: Indices  # sentence i is tokens[offsets[i] : offsets[i + 1]]

    @classmethod
    def from_ids(cls, sentences: Iterable[Sequence[int]]) -> Self:
        """Build the arrays from each sentence's ids, adding an EOS to each."""
        tokens, offsets = array("i"), array("q", [0])
        for sentence in sentences:
            tokens.extend(sentence)
            tokens.append(EOS)
            offsets.append(len(tokens))
        return cls(np.asarray(tokens, np.int32), np.asarray(offsets, np.int64))

    @classmethod
    def encode(cls, lines: Iterable[str], vocabulary: Vocabulary, threads: int = 1) -> Self:
        def sentences(remaining: Iterator[str]) -> Iterator[list[int]]:
            while chunk := list(islice(remaining, 10_000)):
                yield from vocabulary.encode(chunk, threads)

        return cls.from_ids(sentences(iter(lines)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[int]]:
        """Yield each sentence's ids, without its EOS."""
        return (self.tokens[start : end - 1].tolist() for start, end in pairwise(self.offsets))

    def sentences(self, rows: Indices) -> list[list[int]]:
        """Return the ids of the chosen sentences, without their EOS."""
        return [self.tokens[self.offsets[row] : self.offsets[row + 1] - 1].tolist() for row in rows]

    @property
    def lengths(self) -> Indices:
        """The number of tokens in each sentence, with its EOS."""
        return np.diff(self.offsets)

    def cut_to(self, longest: int) -> Self:
        """Return the text with at most `longest` ids in each sentence, besides its EOS."""
        return self.from_ids(sentence[:longest] for sentence in self)

    def counts(self, vocabulary_size: int = 0) -> Indices:
        """Return how often each id occurs. EOS and the other special tokens count as unseen."""
        counts = np.zeros(max(vocabulary_size, self.tokens.max(initial=0) + 1), np.int64)
        for start in range(0, len(self.tokens), _CHUNK):  # bincount would copy all as int64
            counts += np.bincount(self.tokens[start : start + _CHUNK], minlength=len(counts))
        counts[:SPECIAL_TOKENS] = 0
        return counts

    def padded(self, sentences: Indices) -> Indices:
        """Return the chosen sentences as a [sentences, longest length] array, filled with PAD."""
        starts, ends = self.offsets[sentences, None], self.offsets[sentences + 1, None]
        positions = starts + np.arange((ends - starts).max())
        tokens = self.tokens[np.minimum(positions, ends - 1)]
        return np.where(positions < ends, tokens, PAD).astype(np.int64)

    def save(self, folder: Path, name: str) -> None:
        np.save(folder / f"{name}.tokens.npy", self.tokens)
        np.save(folder / f"{name}.offsets.npy", self.offsets)

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        tokens = np.load(folder / f"{name}.tokens.npy", mmap_mode="r")
        return cls(tokens, np.load(folder / f"{name}.offsets.npy"))
