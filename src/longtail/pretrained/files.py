"""The files of a Hugging Face model: which of them we read, and which models we take."""

import json
from collections.abc import Iterable
from pathlib import Path

from longtail.errors import LongtailError
from longtail.stored import Stored

CONFIG_FILE = "config.json"
ORIGIN_FILE = "longtail-origin.json"

# These are the files besides the weights. None of them holds code.
DESCRIPTIONS = (
    *(CONFIG_FILE, "generation_config.json", "tokenizer*.json", "special_tokens_map.json"),
    *("added_tokens.json", "*vocab.json", "*.model", "*.spm"),
)
SAFE_WEIGHTS = ("model*.safetensors", "model.safetensors.index.json")
PICKLED_WEIGHTS = ("pytorch_model*.bin", "pytorch_model.bin.index.json")

_FAMILIES = {"marian": "Marian", "m2m_100": "M2M100, NLLB", "mbart": "mBART", "t5": "T5"}


class Origin(Stored):
    """Where a download came from."""

    name: str
    commit: str


def matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return sorted({path for own in patterns for path in folder.glob(own) if path.is_file()})


def files_read(folder: Path) -> list[Path]:
    """Return all that converting the model reads."""
    weights = matching(folder, SAFE_WEIGHTS) or matching(folder, PICKLED_WEIGHTS)
    return [*matching(folder, (*DESCRIPTIONS, ORIGIN_FILE)), *weights]


def check_family(folder: Path, name: str) -> None:
    """Refuse a model that we cannot run. `name` is what the user calls it."""
    if not (folder / CONFIG_FILE).is_file():
        hint = "; for one of longtail's own, use 'models' or 'from'"
        hint = hint if (folder / "model.json").is_file() else ""
        raise LongtailError(f"{name} is not a Hugging Face model: it has no {CONFIG_FILE}{hint}")
    try:
        config = dict(json.loads((folder / CONFIG_FILE).read_bytes()))
    except (ValueError, TypeError) as error:
        raise LongtailError(f"{name}: its {CONFIG_FILE} cannot be read: {error}") from None
    kind = config.get("model_type")
    if kind in _FAMILIES:
        return
    if "auto_map" in config:
        fault = "comes with code of its own, which longtail never runs"
    elif config.get("is_encoder_decoder"):
        fault = f"is of the family '{kind}'"
    else:
        fault = f"is a decoder-only or encoder-only model ({kind}), and has no encoder and decoder"
    raise LongtailError(f"{name} {fault}. These families work: {', '.join(_FAMILIES.values())}")


def check_weights(folder: Path, name: str, allow_pickle: bool) -> None:
    if matching(folder, SAFE_WEIGHTS) or (allow_pickle and matching(folder, PICKLED_WEIGHTS)):
        return
    if allow_pickle:
        raise LongtailError(f"{name} has no weights for PyTorch")
    raise LongtailError(
        f"{name} has no weights as safetensors. If it has a pytorch_model.bin, and you trust its "
        "authors, set 'allow_pickle: true'"
    )
