"""How a step runs. Changing these reruns nothing."""

from pydantic import Field, PositiveFloat, PositiveInt

from longtail.corpus.parts import UserPath
from longtail.models.settings import Device
from longtail.settings import Settings

OPTIONS_VARIABLE = "LONGTAIL_OPTIONS"


class RunOptions(Settings):
    """The keys of a study that have no effect on what is computed."""

    device: Device = "auto"
    gpus: int = Field(1, ge=1, le=64)  # for each training
    save_minutes: PositiveFloat = 10
    tensorboard: bool = False
    local_copies: UserPath | None = None


class Resources(RunOptions):
    threads: PositiveInt = 1
