"""How widely MEMT searches."""

from pydantic import Field

from longtail.settings import Settings


class Memt(Settings):
    beam: int = Field(20, ge=1, le=5000)
    radius: int = Field(7, ge=1)  # in words
