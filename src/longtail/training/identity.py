"""What tells one training from another: its settings, and the content of its data."""

from typing import Any, ClassVar

from longtail.fingerprint import Fingerprint
from longtail.stored import Stored

IDENTITY_FILE = "identity.json"

# Format 1 left out the settings that had these values. They never follow today's defaults.
_FORMAT_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "training": {
        "accumulate": 1,
        "schedule": "inverse-sqrt",
        "warmup": 0,
        "plateau_decay": 0.9,
        "adam_betas": [0.9, 0.98],
        "label_smoothing": 0.0,
        "validation_metric": "bleu",
        "average_last": 5,
        "precision": "auto",
    },
    "loss": {
        "weight_dropout": 0.0,
        "focal_gamma": 0.0,
        "focal_offset": 0.0,
        "entropy_alpha": 0.0,
        "shares": [],
    },
    "transformer": {
        "encoder_layers": 6,
        "decoder_layers": 6,
        "width": 512,
        "feed_forward": 2048,
        "heads": 8,
        "norm": "post",
        "dropout": 0.1,
        "attention_dropout": 0.0,
        "activation_dropout": 0.0,
        "tie_embeddings": "all",
    },
    "cgru": {
        "embedding": 512,
        "encoder_layers": 2,
        "encoder_width": 512,
        "decoder_width": 1024,
        "dropout": 0.1,
        "tie_embeddings": "output",
    },
}


class Identity(Stored):
    """A training's fingerprint, as its workspace stores it."""

    FORMAT: ClassVar[int] = 2

    settings: dict[str, Any]
    data: dict[str, str]  # the hash of each input, by its role

    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint(settings=self.settings, data=self.data)

    @classmethod
    def upgraded(cls, record: dict[str, Any]) -> dict[str, Any]:
        if record["format"] > 1:
            return record
        given, defaults = record["settings"], _FORMAT_1_DEFAULTS
        filled = {
            "architecture": defaults[given["architecture"]["architecture"]] | given["architecture"],
            "training": defaults["training"] | given["training"],
            "loss": defaults["loss"] | given.get("loss", {}),
            "selection": given.get("selection", "all"),
        }
        return record | {"settings": given | filled}
