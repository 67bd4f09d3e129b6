"""The keys of a study that say how it runs. Changing them reruns nothing."""

from pydantic import Field, PositiveFloat

from longtail.corpus.parts import UserPath
from longtail.models.settings import Device
from longtail.settings import Settings


class RunOptions(Settings):
    device: Device = "auto"
    gpus: int = Field(1, ge=1, le=64)  # for each training
    compile: bool = True  # on a GPU, training goes through torch.compile
    merge_batches: bool = True  # on a GPU, an update's batches are joined where memory allows
    save_minutes: PositiveFloat = 10
    tensorboard: bool = False
    local_copies: UserPath | None = None
