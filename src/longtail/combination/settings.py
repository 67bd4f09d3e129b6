"""How MEMT searches and is tuned."""

from pydantic import Field, NonNegativeInt

from longtail.settings import Settings


class Memt(Settings):
    """The settings of MEMT's search, its tuning and its language model."""

    beam: int = Field(100, ge=1, le=5000)
    radius: int = Field(7, ge=1, le=1000)  # how many words a system may lag behind
    nbest: int = Field(100, ge=1, le=5000)
    rounds: int = Field(10, ge=1, le=100)  # of tuning
    seed: NonNegativeInt = 1
    language_model: str = "trained"  # or none, or the path of an ARPA file
    order: int = Field(4, ge=1, le=9)  # the n-gram order of a trained language model
