"""Which words of a translation stand for which words of its source.

A model shows that in two ways: by its attention, and by the words that it finds less probable once
a part of the source is left out.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from longtail.data.encoded import EncodedText, Indices
from longtail.data.vocabulary import BOS, PAD, WORD_START
from longtail.decoding.members import Member
from longtail.decoding.search import rows_in_batches, searching
from longtail.decoding.settings import SearchPrecision
from longtail.decoding.terminology import ScoreTexts

Range = tuple[int, int]  # where something starts and ends in a text
# For parts of a source, the log-probability that its translation loses without each, by character.
Losses = Mapping[Range, NDArray[np.float64]]

_SPECIAL_PIECE = re.compile(r"<\w+>")  # UNK, or one byte of a character
_WEIGHT_OF_A_ROW = 16  # a sentence's attention takes as much memory as a beam of this size


class Alignment(NamedTuple):
    weights: NDArray[np.float32]  # [T, S], from each subword of the translation to the source's
    targets: Sequence[Range]
    sources: Sequence[Range]
    losses: Losses = MappingProxyType({})

    def shares(self, targets: Sequence[Range], sources: Sequence[Range]) -> NDArray[np.float64]:
        """Return the share of each target word's attention that goes to each source word."""
        weights = _overlaps(targets, self.targets) @ self.weights
        weights = weights @ _overlaps(self.sources, sources) + 1e-9
        # Some words, such as a full stop, draw attention from everywhere.
        weights /= np.sqrt(weights.sum(0, keepdims=True))
        shares: NDArray[np.float64] = weights / weights.sum(1, keepdims=True)
        return shares

    def dependence(self, targets: Sequence[Range], part: Range) -> NDArray[np.float64]:
        """Return how much each target word needs a part of the source. The most is 1."""
        if part not in self.losses:
            return np.zeros(len(targets))
        losses = [float(self.losses[part][start:end].sum()) for start, end in targets]
        return np.array(losses, np.float64) / max([1.0, *losses])


def align(
    member: Member, sources: Sequence[str], translations: Sequence[str], precision: SearchPrecision
) -> list[Alignment]:
    """Have the model read each raw translation, and return where it looked."""
    if not sources:
        return []
    network = member.model.network
    source_ids = [ids[: network.longest] for ids in member.encode_sources(sources)]
    target_ids = [ids[: network.longest] for ids in member.encode_targets(translations)]
    texts = EncodedText.from_ids(source_ids), EncodedText.from_ids(target_ids)

    def attend(rows: Indices) -> list[NDArray[np.float32]]:
        source, target = (torch.from_numpy(text.padded(rows)).to(network.device) for text in texts)
        previous = F.pad(target[:, :-1], (1, 0), value=BOS).where(target != PAD, PAD)
        layers = member.decoder.attention(member.encoder(source), previous)
        weights = _telling_layers(layers).mean(0)[..., member.encoder.prefix_length :]
        return list(weights.float().cpu().numpy())

    lengths = np.maximum(texts[0].lengths, texts[1].lengths)
    with searching(network.device, precision, network.fits_fp16):
        found = rows_in_batches(
            attend, np.arange(len(sources)), lengths, _WEIGHT_OF_A_ROW, network.device
        )
    source_pieces, target_pieces = member.model.source_vocabulary.pieces, member.vocabulary.pieces
    return [
        Alignment(
            found[row][: len(target), : len(source)],
            subword_ranges([target_pieces[subword] for subword in target], translations[row]),
            subword_ranges([source_pieces[subword] for subword in source], sources[row]),
        )
        for row, (source, target) in enumerate(zip(source_ids, target_ids, strict=True))
    ]


def losses_without(
    parts: Sequence[Sequence[Range]],
    sources: Sequence[str],
    translations: Sequence[str],
    score: ScoreTexts,
) -> list[Losses]:
    """Score each translation against its source, and against that without each of its `parts`."""
    nothing = 0, 0
    cuts = [
        (row, part) for row, ranges in enumerate(parts) if ranges for part in (nothing, *ranges)
    ]
    shortened = [sources[row][:start] + sources[row][end:] for row, (start, end) in cuts]
    scored = score(shortened, [translations[row] for row, _ in cuts]) if cuts else []
    scores = dict(zip(cuts, scored, strict=True))
    return [
        {part: scores[row, nothing] - scores[row, part] for part in ranges}
        for row, ranges in enumerate(parts)
    ]


def _telling_layers(layers: Tensor) -> Tensor:
    """Return the layers of [L, B, T, S] attention that show where each subword comes from.

    The upper ones look at the source of the subword that they predict. The lowest still look at
    that of the one that they have just read, so theirs is taken a step later.
    """
    return torch.cat([layers[: len(layers) // 3].roll(-1, dims=2), layers[len(layers) // 2 :]])


def subword_ranges(pieces: Sequence[str], text: str) -> list[Range]:
    """Return where each subword stands in the raw text that it was made from.

    Tokenisers change case, quotes and spaces, so the two are matched as well as they can be. A
    subword that matches nothing gets the character after the last that did.
    """
    pieces = [piece.replace(WORD_START, "") for piece in pieces]
    spelt = ["\ufffd" if _SPECIAL_PIECE.fullmatch(piece) else _folded(piece) for piece in pieces]
    unspaced = [place for place, character in enumerate(text) if not character.isspace()]
    matches = _matches("".join(spelt), _folded("".join(text.split())))
    places = {letter: unspaced[match] for letter, match in matches}
    ranges, end = [], 0
    for first, last in pairwise(accumulate(map(len, spelt), initial=0)):
        if found := [places[letter] for letter in range(first, last) if letter in places]:
            ranges.append((found[0], end := found[-1] + 1))
        else:
            start = len(text) - len(text[end:].lstrip())
            ranges.append((start, start + 1))
    return ranges


def _matches(first: str, second: str) -> Iterable[tuple[int, int]]:
    """Return the places of the characters that the two texts have in common."""
    if first == second:  # as they mostly are, and the matcher is slow
        return enumerate(range(len(first)))
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return ((i + step, j + step) for i, j, size in blocks for step in range(size))


def _folded(text: str) -> str:
    """Return the text in small letters, with as many characters as it had."""
    return "".join(character.lower()[0] for character in text)


def _overlaps(rows: Sequence[Range], columns: Sequence[Range]) -> NDArray[np.float64]:
    """Return the share of each row's overlap with the columns that each column has."""
    first, second = (np.array(ranges).reshape(-1, 2) for ranges in (rows, columns))
    ends, starts = np.minimum(first[:, 1:], second[:, 1]), np.maximum(first[:, :1], second[:, 0])
    lengths = (ends - starts).clip(min=0)
    shares: NDArray[np.float64] = lengths / lengths.sum(1, keepdims=True).clip(min=1)
    return shares
