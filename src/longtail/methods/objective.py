"""What a model is trained to minimise. This module does not import torch."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from longtail.methods.method import Method
from longtail.training.settings import Loss

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from torch import Tensor

    from longtail.models.interface import Decoder
    from longtail.training.corpus import TrainingCorpus
    from longtail.training.loss import DecoderBatch


class Objective(Method):
    """Label-smoothed cross-entropy, until a subclass overrides one or more of the methods below.

    Each decoder of a model gets its own instance. Shapes: B sentences, T target positions and V
    subwords in the target vocabulary.
    """

    KIND: ClassVar[str] = "objective"
    # Settings that the objective needs of the model, as in {"output_bias": True}.
    MODEL: ClassVar[dict[str, Any]] = {}

    def token_weights(self, corpus: TrainingCorpus) -> ArrayLike | Tensor:
        """Return a weight [V] for each subword. This is called once, before the training."""
        raise NotImplementedError

    def weights(self, batch: DecoderBatch) -> Tensor:
        """Return a weight [B, T] for each target position. No gradient flows through it.

        Both kinds of weight multiply the gold token's term, and both keep the fused loss.
        """
        raise NotImplementedError

    def loss(self, batch: DecoderBatch) -> Tensor:
        """Return the loss [B, T] of each target position, in plain PyTorch. Padding is ignored."""
        raise NotImplementedError

    def prepare(self, corpus: TrainingCorpus) -> None:
        """Work out what the batches will need. This is called again when a training resumes.

        A torch module that it leaves on `self` is trained, saved and restored with the model.
        """

    def initialise(self, decoder: Decoder, corpus: TrainingCorpus) -> None:
        """Change the decoder's weights before the first update."""

    def fused_terms(self) -> Loss:
        """Switch on terms that the fused loss can compute itself, such as a focal factor."""
        return Loss()

    def solved_settings(self, corpus: TrainingCorpus) -> dict[str, float]:
        """Return the settings behind `token_weights` that the report should show, such as T."""
        return {}

    @classmethod
    def runs_in_training(cls) -> bool:
        """Otherwise its token weights and fused terms are all that a training needs of it."""
        return cls.defines("weights", "loss", "prepare", "initialise")
