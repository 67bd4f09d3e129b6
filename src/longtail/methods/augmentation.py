"""A change to each training pair, drawn anew whenever it is used. This does not import torch."""

from __future__ import annotations

from random import Random
from typing import TYPE_CHECKING, ClassVar

from longtail.methods.method import Method

if TYPE_CHECKING:
    from longtail.training.corpus import TrainingCorpus


class Augmentation(Method):
    """Each decoder of a model gets its own instance, and the first one's source is used."""

    KIND: ClassVar[str] = "augmentation"
    SHOWS_HINTS: ClassVar[bool] = False  # whether a search should show the model hints too

    def prepare(self, corpus: TrainingCorpus) -> None:
        """Work out what the pairs will need. This is called again when a training resumes."""

    def rewrite(
        self, source: list[int], target: list[int], random: Random
    ) -> tuple[list[int], list[int]]:
        """Return the subword ids to train on, without EOS.

        Draw from `random` alone, and carry nothing over between calls. Then a training resumes
        exactly.
        """
        raise NotImplementedError
