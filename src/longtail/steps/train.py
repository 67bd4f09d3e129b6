"""Train a model, or find it trained already, and link the result into the rule's output."""

import logging
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from longtail.corpus.folder import reference_files
from longtail.errors import LongtailError
from longtail.provenance import digest
from longtail.steps.jobs import TrainJob
from longtail.steps.resources import Resources
from longtail.subwords.vocabulary import VOCABULARY_FILE
from longtail.text.processor import processor_files
from longtail.training.workspace import Identity, Workspace, link_tree

log = logging.getLogger(__name__)


def run(job: TrainJob, output: Path, resources: Resources) -> None:
    workspace = Workspace(job.workspace, identity_of(job))
    if "LOCAL_RANK" in os.environ and "TORCHELASTIC_RUN_ID" in os.environ:
        _train_here(job, workspace, resources)
        return
    with workspace.held():
        if workspace.finished.exists():
            log.info("these settings and data were trained already, in %s", workspace.folder)
        elif resources.gpus > 1:
            _train_under_torchrun(job, output, resources)
        else:
            _train_here(job, workspace, resources)
    if not workspace.finished.exists():
        raise LongtailError("stopped by a signal; the same command will go on from the saved state")
    link_tree(workspace.finished, output)


def identity_of(job: TrainJob) -> Identity:
    """Content and not paths, and nothing of the test sets."""

    def encoded(name: str) -> list[Path]:
        sides = [(job.source, "source"), *((folder, "target") for folder in job.targets.values())]
        return [path for folder, side in sides for path in sorted(folder.glob(f"{name}.{side}.*"))]

    data = {
        "training data": encoded("train"),
        "dev data": [*encoded("dev"), *reference_files(job.corpus, "dev")],
        "vocabularies": [path / VOCABULARY_FILE for path in (job.source, *job.targets.values())],
        "casing": [path for folder in job.texts.values() for path in processor_files(folder)],
        "starting checkpoint": [job.start] if job.start else [],
        "token weights": [job.weights] if job.weights else [],
    }
    paths = {"workspace", "corpus", "texts", "source", "targets", "start", "weights"}
    settings = job.model_dump(mode="json", exclude=paths, exclude_defaults=True)
    return Identity(
        settings=settings | {"decoders": list(job.targets), "version": job.VERSION},
        data={role: digest(files) for role, files in data.items() if files},
    )


def _train_here(job: TrainJob, workspace: Workspace, resources: Resources) -> None:
    from longtail.steps.fitting import train

    train(job, workspace, resources)


def _train_under_torchrun(job: TrainJob, output: Path, resources: Resources) -> None:
    from longtail.models.gpus import claim, visible_gpus
    from longtail.models.hardware import prepare
    from longtail.steps.devices import CLAIMED

    threads = max(1, resources.threads // resources.gpus)
    options = resources.model_dump_json(exclude={"threads"})
    launch = ["torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    step = ["longtail", "step", "train", job.json_text, str(output), "--options", options]
    command = [sys.executable, "-m", *launch, f"--nproc-per-node={resources.gpus}", "-m", *step]
    with ExitStack() as stack:
        environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
        if prepare(resources.device).type == "cuda":
            cards = stack.enter_context(claim(visible_gpus(), resources.gpus))
            environment[CLAIMED] = " ".join(map(str, cards))
        process = subprocess.Popen([*command, f"--threads={threads}"], env=environment)
        received: list[int] = []

        def pass_on(number: int, frame: object) -> None:
            if not received:  # a second signal would cut torchrun's wait for the save short
                process.send_signal(number)
            received.append(number)

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, pass_on)
        if process.wait() and not received:
            raise LongtailError("a rank of the training failed; its message is above")
