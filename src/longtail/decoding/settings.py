"""How translations are searched for."""

from typing import Literal

from pydantic import Field

from longtail.settings import Settings

SearchPrecision = Literal["auto", "fp32", "bf16", "fp16", "int8"]


class Search(Settings):
    beam: int = Field(ge=1, le=1000)
    length_penalty: float = Field(ge=0, le=10)  # the score is sum(log p) / length ** this
    precision: SearchPrecision = "auto"


GREEDY = Search(beam=1, length_penalty=0)

# What each architecture's paper used.
PAPER_SEARCH = {
    "transformer": Search(beam=4, length_penalty=0.6),
    "cgru": Search(beam=6, length_penalty=1.0),
    "pretrained": Search(beam=4, length_penalty=1.0),  # the penalty is transformers' default
}
