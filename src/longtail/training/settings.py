"""How a model is trained."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from longtail.models.settings import Precision
from longtail.settings import Count, Fraction, Settings

WeightForm = Literal["exponential", "chi-square"]

# Exactly one key of each pair is set.
ALTERNATIVES = (("steps", "epochs"), ("batch_tokens", "batch_sentences"))


class Training(Settings):
    steps: Count | None = None
    epochs: PositiveInt | None = None
    batch_tokens: Count | None = None
    batch_sentences: Count | None = None
    accumulate: PositiveInt = 1
    learning_rate: PositiveFloat
    schedule: Literal["inverse-sqrt", "linear", "plateau"] = "inverse-sqrt"
    warmup: NonNegativeInt = 0
    plateau_decay: float = Field(0.9, gt=0, le=1)
    adam_betas: tuple[Fraction, Fraction] = (0.9, 0.98)
    clip_norm: PositiveFloat | None = None
    label_smoothing: Fraction = 0.0
    validate_every: Count | None = None  # steps; once an epoch if unset
    validation_metric: Literal["bleu", "loss"] = "bleu"
    patience: PositiveInt | None = None
    precision: Precision = "auto"

    @model_validator(mode="after")
    def _check(self) -> Self:
        for first, second in ALTERNATIVES:
            if (getattr(self, first) is None) == (getattr(self, second) is None):
                raise ValueError(f"set exactly one of '{first}' and '{second}'")
        if self.schedule == "inverse-sqrt" and not self.warmup:
            raise ValueError("the inverse-sqrt schedule needs a 'warmup' of at least 1")
        return self


class Weighting(Settings):
    form: WeightForm
    temperature: PositiveFloat
    weight_dropout: Fraction = 0.0
