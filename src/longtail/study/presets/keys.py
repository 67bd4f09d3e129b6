"""A preset's settings, written out as the keys of a system."""

from typing import Any

from longtail.settings import Settings
from longtail.study.searches import PresetSearch
from longtail.training.settings import ALTERNATIVES, Training


def keys_of(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude_none=True)


def own_search_keys(search: PresetSearch) -> dict[str, Any]:
    """A fine-tuned system chooses its own length penalty. A fixed one it simply inherits."""
    return {"search": keys_of(search)} if search.is_grid else {}


def fine_tuning_keys(fine_tuning: Training, training: Training) -> dict[str, Any]:
    """Fine-tuning inherits from the training, so it spells out what its dump leaves out."""
    inherited = keys_of(training).keys() - {key for pair in ALTERNATIVES for key in pair}
    keys = keys_of(fine_tuning)
    return keys | {key: getattr(fine_tuning, key) for key in sorted(inherited - keys.keys())}
