"""A change to what beam search is told at each step. This module does not import torch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from longtail.methods.method import Method

if TYPE_CHECKING:
    from torch import Tensor

    from longtail.decoding.scorers import SearchStep
    from longtail.lexicon.terms import Term
    from longtail.training.corpus import TrainingCorpus


class Decoding(Method):
    """A subclass overrides `adjust`, `terms` or both.

    Shapes: N open hypotheses, and V subwords in the target vocabulary.
    """

    KIND: ClassVar[str] = "decoding"

    def prepare(self, corpus: TrainingCorpus) -> None:
        """Work out what the search will need, from the data that the model was trained on."""

    def adjust(self, log_probs: Tensor, step: SearchStep) -> Tensor:
        """Return the scores [N, V] of the next subword. The search adds them up as they are."""
        raise NotImplementedError

    def terms(self, source: str) -> Sequence[Term]:
        """Return what the translation of a raw line is rewarded for having, or must have."""
        raise NotImplementedError

    def review(self, sources: Sequence[str], translations: Sequence[str]) -> None:
        """Look over the raw lines of a finished set, for example to log what was missed."""
