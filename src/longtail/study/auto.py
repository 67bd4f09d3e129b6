"""`recipe: auto`, which sizes the subwords, the model and the training to the corpus.

The size is that of the cleaned training text in bytes, which needs no notion of a word. Nothing
here depends on the machine, so a study means the same everywhere.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel

from longtail.training.settings import Training

LENGTH_PENALTIES = [1, 1.5, 2]  # the best on dev is reported

_MEGABYTE = 10**6
_BYTES_PER_TARGET_SUBWORD = 8  # of both sides' text, roughly
_FEWEST_UPDATES_BETWEEN_VALIDATIONS = 50
_MOST_VALIDATIONS = 100
_VALIDATIONS_OF_A_FIXED_BUDGET = 25  # a guess at as many as convergence takes


class Scale(NamedTuple):
    """The settings for corpora up to one size."""

    megabytes: float
    merges: int
    encoder_layers: int
    decoder_layers: int
    width: int
    feed_forward: int
    dropout: float
    word_dropout: float
    update_tokens: int
    learning_rate: float  # Muon's
    weight_decay: float
    passes_between_validations: float
    lexical_module: bool = False


SCALES = (
    Scale(1, 2000, 2, 2, 128, 256, 0.2, 0.1, 1024, 2.5e-3, 0.1, 2.5, lexical_module=True),
    Scale(3, 4000, 2, 2, 128, 256, 0.15, 0.0, 2048, 5e-3, 0.4, 2.5, lexical_module=True),
    Scale(8, 4000, 4, 3, 256, 512, 0.3, 0.1, 2048, 3e-3, 0.2, 2),
    Scale(64, 8000, 4, 3, 256, 768, 0.2, 0.0, 4096, 3e-3, 0.1, 1.5),
    Scale(512, 16_000, 6, 6, 512, 2048, 0.1, 0.0, 16_384, 2e-3, 0.1, 1),
    Scale(math.inf, 32_000, 6, 6, 512, 2048, 0.1, 0.0, 32_768, 1.5e-3, 0.1, 0.5),
)


class Sizing(BaseModel):
    """What the recipe chooses for one model, before the system's own keys are laid over it."""

    merges: int
    model: dict[str, Any]
    training: dict[str, Any]


def sizing(corpus_bytes: int, architecture: str, given_training: Any) -> Sizing:
    return Sizing(
        merges=scale_of(corpus_bytes).merges,
        model=model_keys(corpus_bytes, architecture),
        training=training_keys(corpus_bytes, given_training),
    )


def scale_of(corpus_bytes: int) -> Scale:
    return next(scale for scale in SCALES if corpus_bytes <= scale.megabytes * _MEGABYTE)


def model_keys(corpus_bytes: int, architecture: str) -> dict[str, Any]:
    scale = scale_of(corpus_bytes)
    if architecture == "cgru":
        return {
            "architecture": "cgru",
            "embedding": scale.width,
            "encoder_layers": min(2, scale.encoder_layers // 2),
            "encoder_width": scale.width,
            "decoder_width": 2 * scale.width,
            "dropout": scale.dropout,
        }
    return {
        "architecture": "transformer",
        "encoder_layers": scale.encoder_layers,
        "decoder_layers": scale.decoder_layers,
        "width": scale.width,
        "feed_forward": scale.feed_forward,
        "heads": max(4, scale.width // 64),
        "norm": "pre",
        "dropout": scale.dropout,
        "fixnorm": True,
        "lexical_module": scale.lexical_module,
    }


def training_keys(corpus_bytes: int, given: Any) -> dict[str, Any]:
    """Return the training's defaults, which suit the optimizer and schedule that are `given`."""
    scale, given = scale_of(corpus_bytes), given if isinstance(given, Mapping) else {}
    updates_per_pass = corpus_bytes / _BYTES_PER_TARGET_SUBWORD / scale.update_tokens
    unit = _FEWEST_UPDATES_BETWEEN_VALIDATIONS
    interval = unit * max(1, round(updates_per_pass * scale.passes_between_validations / unit))
    batch_tokens = min(scale.update_tokens, 4096)
    keys = {
        "steps": _MOST_VALIDATIONS * interval,
        "batch_tokens": batch_tokens,
        "accumulate": scale.update_tokens // batch_tokens,
        "optimizer": "muon",
        "learning_rate": scale.learning_rate,
        "weight_decay": scale.weight_decay,
        "schedule": "warmup-stable-decay",
        "warmup": max(50, interval // 10),
        "label_smoothing": 0.1,
        "word_dropout": scale.word_dropout,
        "validate_every": interval,
        "validation_metric": "chrf",
        "patience": 4,
    }
    if given.get("optimizer") == "adam":  # it needs a gentler start than Muon
        keys |= {"learning_rate": scale.learning_rate / 3, "warmup": max(400, interval)}
    if given.get("schedule") == "linear":  # stopping early would leave out its decay
        keys |= {"steps": _VALIDATIONS_OF_A_FIXED_BUDGET * interval, "patience": None}
    return keys


def fine_tuning_keys(training: Training) -> dict[str, Any]:
    """Return a fine-tuning's defaults, which are laid over the `training` of its model."""
    budget = {"steps": training.validate_every} if training.validate_every else {"epochs": 1}
    gentle = {"learning_rate": training.learning_rate / 10, "schedule": "linear", "warmup": 0}
    return budget | gentle | {"patience": None}
