"""What a step runs on. Changing these reruns nothing."""

from dataclasses import dataclass

from longtail.models.settings import Device


@dataclass(frozen=True)
class Resources:
    threads: int = 1
    device: Device = "auto"
