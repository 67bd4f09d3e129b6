"""Word-level distillation (Kim and Rush 2016): a student learns its teacher's predictions."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field, PositiveFloat

from longtail.methods.kinds import Objective

if TYPE_CHECKING:
    from torch import Tensor

    from longtail.training.corpus import TrainingCorpus
    from longtail.training.loss import DecoderBatch


class Distillation(Objective):
    """The loss is (1 - alpha) CE + alpha T^2 KL(teacher || student), both at the temperature T.

    The factor T^2 keeps the size of the gradient (Hinton et al. 2015).
    """

    teacher: str  # a system or a model folder; in the training, it is the checkpoint's folder
    alpha: float = Field(0.5, ge=0, le=1)
    temperature: PositiveFloat = 1.0

    def prepare(self, corpus: TrainingCorpus) -> None:
        from longtail.decoding.translator import Translator

        self.teacher_model = Translator.load([Path(self.teacher)], "all", "cpu")
        self.teacher_model.network_for(corpus)  # refuses other subwords before the first update

    def loss(self, batch: DecoderBatch) -> Tensor:
        return batch.taught_loss(
            batch.forward(model=self.teacher_model),
            likelihood=1 - self.alpha,
            divergence=self.alpha * self.temperature**2,
            temperature=self.temperature,
        )
