"""A pretrained model's tokeniser, with its ids put in our order."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from longtail.errors import LongtailError
from longtail.pretrained.bundle import Bundle
from longtail.settings import SIDES
from longtail.subwords.vocabulary import (
    BOS,
    EOS,
    PAD,
    PRETRAINED_FILE,
    SPECIAL_TOKENS,
    UNK,
    WORD_START,
    Vocabulary,
)

# Both sides of most models have the same bundle, whose tokeniser takes seconds to load.
_bundle_of = lru_cache(maxsize=2)(Bundle)


class PretrainedVocabulary(Vocabulary):
    """Turns raw text into ids and back.

    Our ids start with PAD, UNK, BOS and EOS, and go on with the model's other ids in their order.
    BOS is one more than the model has. It is never predicted, and starts out as a copy of UNK.
    """

    def __init__(self, serialised: bytes) -> None:
        self.serialised, self.bundle = serialised, _bundle_of(serialised)
        self.longest = self.bundle.usage.longest
        self._tokeniser = tokeniser = self.bundle.tokeniser
        self._is_target = self.bundle.side == "target"

        has_own = self._is_target and tokeniser.separate_vocabs
        ids: dict[str, int] = tokeniser.target_encoder if has_own else tokeniser.get_vocab()
        self._texts = {number: text for text, number in ids.items()}
        unknown = tokeniser.unk_token
        texts = {PAD: tokeniser.pad_token, UNK: unknown, BOS: unknown, EOS: tokeniser.eos_token}
        special = [ids[texts[own]] for own in range(SPECIAL_TOKENS)]
        size = self.bundle.usage.sizes[SIDES.index(self.bundle.side)]
        self.their_ids = [*special, *(own for own in range(size) if own not in special)]
        self.our_ids = {theirs: ours for ours, theirs in enumerate(self.their_ids) if ours != BOS}

    def __len__(self) -> int:
        return len(self.their_ids)

    @cached_property
    def pieces(self) -> list[str]:
        """A model may have rows that its tokeniser has no text for."""
        pieces = [self._texts.get(own, f"<unused {own}>") for own in self.their_ids]
        pieces[BOS] = "<hint>"
        return pieces

    @property
    def learnt_ids(self) -> list[int]:
        raise LongtailError("this method needs BPE merges, which a pretrained model does not give")

    @property
    def breaks_words(self) -> list[bool]:
        """Punctuation does too, as nothing has set it apart from the word before it."""
        return [not piece[0].isalnum() and not _is_mark(piece[0]) for piece in self.pieces]

    def encode(self, lines: Sequence[str], threads: int = 1) -> list[list[int]]:
        if not lines:
            return []
        keyword = "text_target" if self._is_target else "text"
        found = self._tokeniser(**{keyword: list(lines)}, add_special_tokens=False, verbose=False)
        # A text that spells out a special token, such as </s>, must not end or pad its sentence.
        ours = ([self.our_ids.get(own, UNK) for own in ids] for ids in found.input_ids)
        return [[own if own >= SPECIAL_TOKENS else UNK for own in ids] for ids in ours]

    def decode(self, ids: Sequence[int]) -> str:
        theirs = [self.their_ids[own] for own in ids if self.their_ids[own] in self._texts]
        return " ".join(self._tokeniser.decode(theirs, skip_special_tokens=True).split())

    def decode_after_a_word(self, ids: Sequence[int]) -> str:
        is_joined = bool(ids) and not self.pieces[ids[0]].startswith(WORD_START)
        return self.decode(ids) if is_joined else f" {self.decode(ids)}"

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / PRETRAINED_FILE).write_bytes(self.serialised)


def _is_mark(character: str) -> bool:
    """Return whether it belongs to the letter before it, as an accent or a vowel sign does."""
    return unicodedata.category(character).startswith("M")
