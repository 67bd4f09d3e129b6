"""The `search` of a preset, in which the length penalty may be a list to choose from on dev."""

from typing import Annotated, Any

from pydantic import TypeAdapter, field_validator, model_validator

from longtail.decoding.settings import Search
from longtail.settings import OneOrMore

_LengthPenalty = Annotated[float, Search.model_fields["length_penalty"]]


class PresetSearch(Search):
    length_penalty: float | tuple[float, ...]  # type: ignore[assignment]

    @model_validator(mode="before")
    @classmethod
    def _take_a_plain_search(cls, given: Any) -> Any:
        return dict(given) if isinstance(given, Search) else given

    @field_validator("length_penalty", mode="before")
    @classmethod
    def _check_each(cls, given: Any) -> Any:
        """Check a list as a list and a number as a number, so that a fault gets one message."""
        kind: Any = OneOrMore[_LengthPenalty] if isinstance(given, list | tuple) else _LengthPenalty
        return TypeAdapter(kind).validate_python(given)

    @property
    def is_grid(self) -> bool:
        return isinstance(self.length_penalty, tuple)
