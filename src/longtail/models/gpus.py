"""A GPU of its own for each job on a machine. Snakemake counts GPUs but does not hand them out."""

import getpass
import logging
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from longtail.errors import LongtailError

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_TRIES = 0.5


def visible_gpus() -> list[str]:
    """Their UUIDs. Under Slurm, every job's first card has the number 0."""
    return [str(torch.cuda.get_device_properties(i).uuid) for i in range(torch.cuda.device_count())]


@contextmanager
def claim(cards: Sequence[str], count: int) -> Iterator[list[int]]:
    """The indices of `count` free cards, waiting if need be. A lock ends with its process."""
    if count > len(cards):
        raise LongtailError(f"'gpus' is {count}, but this machine shows {len(cards)}")
    folder = Path(tempfile.gettempdir(), f"longtail-gpus-{getpass.getuser()}")
    folder.mkdir(exist_ok=True)
    waited = False
    while True:
        # All or none, or two jobs that each hold some could wait for ever.
        with ExitStack() as held:
            free: list[int] = []
            with FileLock(folder / "choosing"):
                for index, card in enumerate(cards):
                    with suppress(Timeout):
                        if len(free) < count:
                            held.enter_context(FileLock(folder / card, timeout=0))
                            free.append(index)
                if len(free) < count:
                    held.close()
            if len(free) == count:
                yield free
                return
        if not waited:
            log.info("waiting for %d free GPU(s)", count)
        waited = True
        time.sleep(_SECONDS_BETWEEN_TRIES)
