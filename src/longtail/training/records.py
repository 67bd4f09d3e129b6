"""What a training says about itself, while it runs and afterwards. Needs no torch."""

from datetime import timedelta

from pydantic import BaseModel, Field

from longtail.stored import Stored

RECORD_FILE = "training.json"
PROGRESS_FILE = "progress.json"
HEARTBEAT_FILE = "heartbeat"
SECONDS_BETWEEN_HEARTBEATS = 5


class Progress(Stored):
    step: int
    total_steps: int
    loss: float
    tokens_per_second: float
    seconds_left: float
    dev_bleu: float | None

    def __str__(self) -> str:
        bleu = "" if self.dev_bleu is None else f"  dev BLEU {self.dev_bleu:.1f}"
        return (
            f"step {self.step}/{self.total_steps}  loss {self.loss:.3f}{bleu}  "
            f"{self.tokens_per_second:,.0f} tokens/s  "
            f"{timedelta(seconds=round(self.seconds_left))} left"
        )


class Validation(BaseModel):
    step: int
    tokens: int  # target tokens trained on so far, over all decoders
    learning_rate: float
    loss: dict[str, float]  # by decoder; unweighted and unsmoothed
    bleu: dict[str, float]  # by decoder; greedy search


class WeightSummary(BaseModel):
    temperature: float | None = None
    delta: float  # Eq. 7
    smallest: float
    largest: float


class TrainingRecord(Stored):
    parameters: int
    device: str = ""
    dtype: str = ""
    step: int = 0  # also the position in the data
    tokens: int = 0
    seconds: float = 0.0
    finished: bool = False
    best_step: int = 0
    plateaus: int = 0  # validations without a new best
    validations: list[Validation] = Field(default_factory=list)
    weightings: dict[str, WeightSummary] = Field(default_factory=dict)  # by decoder
