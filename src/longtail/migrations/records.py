"""Records in earlier formats, with the defaults of their time written out."""

import json
import re
from typing import Any

Keys = dict[str, Any]

# A training's fingerprint of format 1 left out the settings that had these values.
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


def fingerprint_of_format_1(record: Keys) -> Keys:
    given, defaults = record["settings"], _FORMAT_1_DEFAULTS
    filled = {
        "architecture": defaults[given["architecture"]["architecture"]] | given["architecture"],
        "training": defaults["training"] | given["training"],
        "loss": defaults["loss"] | given.get("loss", {}),
        "selection": given.get("selection", "all"),
    }
    return record | {"settings": given | filled}


def starts_of_format_2(record: Keys) -> Keys:
    """Return a state/plan.json of format 2 or lower, which holds the latest start alone."""
    return {"starts": [record | {"study": study_of_format_4(record["study"])}]}


def summary_of_format_4(record: Keys) -> Keys:
    """Return a study.json of format 4 or lower, with its intervals set aside for `effects.py`."""
    corpora = {}
    for name, corpus in record["corpora"].items():
        old = {key: corpus.get(key, []) for key in ("findings", "contrasts")}
        corpora[name] = corpus | {"findings": [], "contrasts": [], "old_effects": old}
    return record | {"study": study_of_format_4(record["study"]), "corpora": corpora}


def summary_of_format_5(record: Keys) -> Keys:
    """Return a study.json of format 5 or lower, where models' descriptions had another key."""
    answers = record.get("answers", {})
    return record | {"answers": answers | {"descriptions": answers.get("cards", {})}}


def summary_of_format_6(record: Keys) -> Keys:
    """Return a study.json of format 6 or lower, where the lexicon's default was stronger."""
    defaults = {"method_defaults": {"lexicon": {"strength": 14.0}}}
    return record | {"answers": record["answers"] | defaults}


def study_of_format_4(study: Keys) -> Keys:
    """Return a study from a study.json of format 4 or lower, so that it means what it did."""
    inherited = study.get("systems") or {}
    corpora = {
        name: _old_corpus(_with_old_systems(corpus, inherited))
        for name, corpus in study["corpora"].items()
    }
    return _with_old_systems(study, {}) | {"corpora": corpora}


def _old_corpus(corpus: Keys) -> Keys:
    """Moses tokenised, a message gave one pair, and a split kept apart only equal sources."""
    corpus = {"tokeniser": "moses"} | corpus
    if any("split" in part for part in (corpus["dev"], *corpus["test"].values())):
        corpus = _with_defaults(corpus, "cleaning", {"leaks": "same-source"})
    if re.search(r'"(gettext|wheels)"|\.[pm]o\b', json.dumps(corpus)):
        corpus = {"plurals": "first"} | corpus
    return corpus


def _with_old_systems(section: Keys, inherited: Keys) -> Keys:
    """`inherited` holds the study's systems, which a corpus's systems are laid over."""
    if not section.get("systems"):
        return section
    systems = {
        name: keys if name in inherited else _old_system(keys)
        for name, keys in section["systems"].items()
    }
    return section | {"systems": systems}


def _old_system(keys: Keys) -> Keys:
    """Searches took whole lines. A training had the paper's recipe, whatever its budget."""
    if keys.keys() & {"like", "combine", "translations"}:
        return keys
    keys = _with_defaults(keys, "search", {"split": False, "protect": False})
    if "models" in keys:
        return keys
    if "pretrained" in keys:
        return {"prefix": ""} | keys
    if "from" in keys:
        return {"add_characters": False} | _with_defaults(keys, "training", {"warmup": 1000})
    keys = _with_defaults(keys, "training", {"warmup": 4000})
    return {"recipe": "transformer-base", "checkpoint": "last"} | keys


def _with_defaults(keys: Keys, section: str, defaults: Keys) -> Keys:
    given = keys.get(section) or {}
    is_grid = isinstance(given, list)
    return keys | {section: [defaults | point for point in given] if is_grid else defaults | given}
