"""The base of all settings, and the value types that they share."""

import difflib
import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    model_validator,
)
from pydantic_core import PydanticCustomError


class Settings(BaseModel):
    """Immutable and strict: a key that is not known is refused, with the nearest known one."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, serialize_by_alias=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if given is None:  # a YAML key with nothing under it
            return {}
        if not isinstance(given, dict):
            return given
        known = {(f.alias or name).lower(): f.alias or name for name, f in cls.model_fields.items()}
        for key in given:
            if key in known.values():
                continue
            near = difflib.get_close_matches(str(key).lower(), known, n=1)
            keys = ", ".join(known.values()) or "none"
            hint = f"did you mean '{known[near[0]]}'?" if near else f"the keys here are: {keys}"
            raise PydanticCustomError(
                "unknown_key", "unknown key; {hint}", {"key": str(key), "hint": hint}
            )
        return given


def language_code(text: str) -> str:
    if not re.fullmatch(r"[a-z]{2,3}", code := text.strip().lower()):
        raise ValueError(f"'{text}' is not a language code such as en or de")
    return code


def _expand_thousands(value: Any) -> Any:
    if isinstance(value, str) and (match := re.fullmatch(r"(\d+(?:\.\d{1,3})?) ?[kK]", value)):
        return round(float(match[1]) * 1000)
    return value


def _check_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", text):
        raise ValueError(
            f"'{text}' cannot name a folder: use up to 64 ASCII letters, digits, '-', '_' "
            "and '.', starting with a letter or digit"
        )
    return text


Count = Annotated[PositiveInt, BeforeValidator(_expand_thousands)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Language = Annotated[str, AfterValidator(language_code)]
Name = Annotated[str, AfterValidator(_check_name)]
Side = Literal["source", "target"]
SIDES: tuple[Side, Side] = ("source", "target")
