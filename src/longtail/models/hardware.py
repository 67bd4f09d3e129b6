"""Where a model runs, and in which precision.

Snakemake counts GPUs but does not hand them out, so each job on a machine claims its own here.
"""

import ctypes
import logging
import os
import platform
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import product
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from longtail.errors import LongtailError
from longtail.models.layers import processor_has
from longtail.models.settings import Device, Precision
from longtail.store.results import processor_name

log = logging.getLogger(__name__)


_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # the numbers of these options in glibc's malloc.h

_OTHER_BUILD = "install PyTorch's cu126 build, or set the device to cpu"
# Snakemake runs a job in a step of its own, which has only the second.
_SLURM_GPU_VARIABLES = ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS")

_SECONDS_BETWEEN_TRIES = 0.5


def prepare(wanted: Device, threads: int | None = None) -> torch.device:
    """Set the process up for running models, and return the device to run them on."""
    if threads:
        torch.set_num_threads(threads)
    if platform.libc_ver()[0] == "glibc":
        # Keep freed memory, or every large tensor is mapped and zeroed afresh at every step.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
    uses_cuda = wanted != "cpu" and start_cuda(required=wanted == "cuda")
    return torch.device("cuda" if uses_cuda else "cpu")


def keep_few_kernels() -> None:
    """Bound the memory of a process that translates a stream. Call it before any model runs.

    oneDNN keeps a kernel of 300 kB for each shape of product, in two caches of 1,024. A search
    meets new shapes whenever sentences end, and needs only the latest.
    """
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "64")


def return_freed_memory() -> None:
    """Give back what `prepare` has had kept, whose gaps would add up over a long stream."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def is_out_of_memory(error: BaseException) -> bool:
    # PyTorch's CPU allocator has no exception of its own.
    is_memory_error = isinstance(error, torch.OutOfMemoryError | MemoryError)
    return is_memory_error or "allocate memory" in str(error)


def _is_gpu_fault(error: BaseException) -> bool:
    # A compiled kernel reports one as a plain RuntimeError.
    return isinstance(error, torch.AcceleratorError) or "CUDA driver error" in str(error)


def choose_dtype(wanted: Precision, device: torch.device, fits_fp16: bool = True) -> torch.dtype:
    """Return the type for matrix products. Weights and optimiser state are always fp32.

    `fits_fp16` is the model's attribute of that name.
    """
    if wanted != "auto":
        return _DTYPES[wanted]
    if device.type == "cuda":
        if torch.cuda.is_bf16_supported(including_emulation=False):
            return torch.bfloat16
        return torch.float16 if fits_fp16 else torch.float32
    return torch.bfloat16 if _has_fast_bf16() else torch.float32


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    """Return a context in which matrix products run in `dtype`. For fp32, autocast is off."""
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)


def start_cuda(required: bool) -> bool:
    """Make CUDA ready and return True, or return False if the work should go to the CPU."""
    if torch.cuda.is_available():
        _check_generation()
        # cuDNN's attention plans each new shape for some 30 ms, and our shapes seldom repeat.
        torch.backends.cuda.enable_cudnn_sdp(False)
        return True

    slurm_holds_a_gpu = any(map(os.environ.get, _SLURM_GPU_VARIABLES))
    # The count comes from the driver, so it includes GPUs that PyTorch cannot start.
    if not (slurm_holds_a_gpu or torch.cuda.device_count()):
        if required:
            raise LongtailError("the device is set to cuda, but PyTorch finds no CUDA device")
        return False

    if torch.version.cuda:
        problem = (
            f"there is a GPU, but this PyTorch is built for CUDA {torch.version.cuda} and cannot "
            f"start it. If `nvidia-smi` shows an older CUDA, {_OTHER_BUILD}"
        )
    else:
        problem = (
            "there is a GPU, but this PyTorch is built without CUDA. "
            "Install a build with CUDA, or set the device to cpu"
        )
    if required or (slurm_holds_a_gpu and torch.version.cuda):
        raise LongtailError(problem)
    log.warning("warning: running on the CPU: %s", problem)
    return False


def visible_gpus() -> list[str]:
    """Return the UUIDs of the GPUs that this process can use.

    Their numbers would not tell them apart: under Slurm, every job's first GPU is number 0.
    """
    return [str(torch.cuda.get_device_properties(i).uuid) for i in range(torch.cuda.device_count())]


@contextmanager
def claim(gpus: Sequence[str], count: int, jobs_per_gpu: int = 1) -> Iterator[list[int]]:
    """Lock a place on each of `count` GPUs and yield their indices, waiting until enough are free.

    A lock ends with its process, so a killed job leaves no GPU claimed.
    """
    if count > len(gpus):
        raise LongtailError(f"'gpus' is {count}, but this machine shows {len(gpus)}")
    # In a container, the user may have a number and no name.
    folder = Path(tempfile.gettempdir(), f"longtail-gpus-{os.getuid()}")
    folder.mkdir(exist_ok=True)
    waited = False
    while True:
        # A job takes all its GPUs or none, since two jobs that each held some could wait for ever.
        with ExitStack() as held:
            free: list[int] = []
            with FileLock(folder / "choosing"):
                # Every GPU's first place goes before any second, which spreads the jobs.
                for place, (index, gpu) in product(range(jobs_per_gpu), enumerate(gpus)):
                    with suppress(Timeout):
                        if len(free) < count and index not in free:
                            held.enter_context(FileLock(folder / f"{gpu}.{place}", timeout=0))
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


def _check_generation() -> None:
    """Refuse a GPU that is older than any that this PyTorch has kernels for."""
    built_for = [
        int(name.removeprefix("sm_").rstrip("af"))
        for name in torch.cuda.get_arch_list()
        if name.startswith("sm_")
    ]
    major, minor = torch.cuda.get_device_capability()
    if built_for and 10 * major + minor < min(built_for):
        raise LongtailError(
            f"this PyTorch has no kernels for the {torch.cuda.get_device_name()}, "
            f"whose compute capability is {major}.{minor}: {_OTHER_BUILD}"
        )


def _has_fast_bf16() -> bool:
    # Intel's bf16 is slower than its fp32 without AMX, which virtual machines often hide.
    if "intel" in processor_name().lower() and not processor_has("amx_tile"):
        return False
    return processor_has("avx512_bf16")


CLAIMED = "LONGTAIL_CLAIMED_GPUS"  # tells the ranks which GPUs their parent holds


@contextmanager
def held_device(
    wanted: Device, threads: int, jobs_per_gpu: int, advice: str
) -> Iterator[torch.device]:
    """Yield the device that a step runs on, and explain a lack of memory or a fault of the GPU.

    `advice` says what to change if memory runs out.
    """
    device = prepare(wanted, threads)
    with _claimed_gpu(device, jobs_per_gpu) as claimed:
        try:
            yield claimed
        except (RuntimeError, MemoryError) as error:
            if is_out_of_memory(error):
                raise LongtailError(f"out of memory on {claimed}: {advice}") from None
            if _is_gpu_fault(error):
                log.exception("the GPU failed, at this point or before it")
                raise LongtailError(
                    f"{str(error).splitlines()[0]}. Run again, or give Snakemake '--retries 5': "
                    "a training goes on from its saved state"
                ) from None
            raise


@contextmanager
def _claimed_gpu(device: torch.device, jobs_per_gpu: int) -> Iterator[torch.device]:
    """Yield this rank's GPU among those that its parent holds, or else claim one.

    A device that is not a GPU is yielded as it is.
    """
    if device.type != "cuda":
        yield device
    elif claimed := os.environ.get(CLAIMED):
        yield _selected(int(claimed.split()[int(os.environ["LOCAL_RANK"])]))
    else:
        with claim(visible_gpus(), 1, jobs_per_gpu) as [index]:
            yield _selected(index)


def _selected(index: int) -> torch.device:
    torch.cuda.set_device(index)
    return torch.device("cuda", index)
