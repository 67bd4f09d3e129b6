"""All that makes a result, and how two such descriptions differ."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

from longtail.digests import text_digest

_LONGEST_SHOWN_VALUE = 40  # characters


class Fingerprint(BaseModel):
    """A result is fresh if the fingerprint that it recorded equals the one that its job has now."""

    model_config = ConfigDict(defer_build=True)

    settings: dict[str, Any]  # with every default filled in, and the method's version
    data: dict[str, str]  # the hash of each input, by its role

    @property
    def key(self) -> str:
        """A short name for the fingerprint, which suits a folder."""
        return text_digest(json.dumps([self.settings, self.data], sort_keys=True))[:16]

    def matches(self, other: "Fingerprint") -> bool:
        return self.settings == other.settings and self.data == other.data

    def changes(self, new: "Fingerprint") -> list[str]:
        """Say in words what differs in `new`, as in "the training data changed"."""
        roles = sorted(self.data.keys() | new.data.keys())
        changed = [role for role in roles if self.data.get(role) != new.data.get(role)]
        return [*self.setting_changes(new.settings), *(f"the {role} changed" for role in changed)]

    def setting_changes(self, new: Mapping[str, Any]) -> list[str]:
        changes = []
        for key, values in changed_settings(self.settings, new).items():
            before, after = ("unset" if value is None else str(value) for value in values)
            is_short = max(len(before), len(after)) <= _LONGEST_SHOWN_VALUE
            changes.append(
                f"{key} changed from {before} to {after}" if is_short else f"{key} changed"
            )
        return changes


def changed_settings(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Return the old and new value of each setting that differs, by its dotted name."""
    before, after = dict(_flattened(old)), dict(_flattened(new))
    pairs = {key: (before.get(key), after.get(key)) for key in sorted(before.keys() | after.keys())}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping) and value:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
