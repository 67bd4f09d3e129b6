"""Train a model, or find it trained already, and link the result into the rule's output."""

import logging
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from longtail.data.files import processor_files, reference_files
from longtail.data.vocabulary import vocabulary_file
from longtail.errors import LongtailError
from longtail.methods.kinds import Augmentation, Objective
from longtail.methods.naming import NamedMethod, find_class
from longtail.models.files import model_files
from longtail.models.settings import Architecture
from longtail.settings import Side
from longtail.steps.encode import PARTS_FILE
from longtail.steps.job import Inputs, Job, Keys, Reads, Resources, choices_for
from longtail.store.fingerprints import Fingerprint
from longtail.store.results import Provenance, Result, digest
from longtail.study.folders import checkpoint_folder, data_folders, encoded_files, lexicon_file
from longtail.study.layout import Seed, fill_in
from longtail.study.plan import Plan
from longtail.training.resuming import UpdatesPerEpoch, begin
from longtail.training.settings import Loss, Selection, Training
from longtail.training.workspace import Workspace, link_tree

log = logging.getLogger(__name__)


class TrainJob(Job):
    TITLE = "Training {1} ({0}, seed {2})"
    STAGE = "Training"
    PLACES = (
        *("workspace", "store", "corpus", "texts", "source", "targets"),
        *("start", "weights", "lexicon", "teacher"),
    )

    workspace: Path
    corpus: Path
    texts: dict[Side, Path]
    source: Path
    targets: dict[str, Path]
    architecture: Architecture
    training: Training
    seed: int
    start: Path | None = None  # a checkpoint
    weights: Path | None = None
    loss: Loss = Loss()
    selection: Selection = "all"
    store: Path | None = None  # holds the workspaces of the whole study
    objective: NamedMethod | None = None  # set if it has code that runs during the training
    objective_version: int | None = None  # of any other objective, once it has been raised
    augmentations: tuple[NamedMethod, ...] | None = None
    lexicon: Path | None = None  # if one of them uses it
    part_weights: tuple[float, ...] | None = None
    teacher: Path | None = None  # a checkpoint, which takes the place of its name in `objective`

    @classmethod
    def results(cls, plan: Plan) -> dict[Keys, Path]:
        return {run: plan.layout.model(*run) for run in plan.trainings}

    @classmethod
    def of(cls, plan: Plan, corpus: str, model: str, seed: Seed) -> Self:
        planned, layout, start = plan.experiments[corpus].models[model], plan.layout, None
        if planned.start:
            checkpoint = "best" if planned.checkpoint == "best" else "last"
            start = layout.model(corpus, planned.start, planned.seed_of_start(int(seed))) / (
                planned.start_checkpoint or checkpoint
            )
        elif planned.start_folder:
            start = fill_in(planned.start_folder, corpus=corpus, seed=seed)
        objective, teacher = planned.objective, None
        if objective and planned.teacher:
            taught_by = seed if planned.teacher_seed is None else planned.teacher_seed
            teacher = checkpoint_folder(plan, corpus, planned.teacher, taught_by)
            objective = _with_teacher(objective, "")
        dataset = planned.datasets.get(int(seed), planned.dataset)
        data = data_folders(plan, corpus, planned.source, planned.targets.values(), dataset)
        augmentations = (find_class(Augmentation, named.use) for named in planned.augmentations)
        uses_lexicon = any(augmentation.USES_LEXICON for augmentation in augmentations)
        is_raised = planned.objective_version > 1 and not planned.objective
        return cls(
            workspace=layout.state(corpus, model, seed),
            corpus=layout.corpus(corpus),
            texts=data.texts,
            source=data.source,
            targets=data.targets,
            architecture=planned.architecture,
            training=planned.training,
            seed=int(seed),
            start=start,
            weights=layout.weights(corpus, model) if planned.has_token_weights else None,
            loss=planned.loss,
            selection=planned.selection,
            store=layout.store,
            objective=objective,
            objective_version=planned.objective_version if is_raised else None,
            augmentations=planned.augmentations or None,
            lexicon=lexicon_file(plan, corpus, model) if uses_lexicon else None,
            part_weights=planned.part_weights,
            teacher=teacher,
            choices=choices_for(plan, corpus, model),
        )

    @property
    def parts_file(self) -> Path:
        return self.source.parent / PARTS_FILE

    def build_objective(self) -> Objective:
        assert self.objective
        named = _with_teacher(self.objective, str(self.teacher)) if self.teacher else self.objective
        return named.build(Objective)

    @property
    def inputs(self) -> Inputs:
        return {
            "corpus": [self.corpus],
            "texts": list(self.texts.values()),
            "pairs": [self.source, *self.targets.values()],
            "parent": [self.start.parent] if self.start else [],
            "teacher": [self.teacher] if self.teacher else [],
            "weights": [self.weights] if self.weights else [],
            "lexicon": [self.lexicon] if self.lexicon else [],
        }

    @property
    def reads(self) -> Reads:
        """A training reads nothing of the test sets."""

        def pairs(name: str) -> list[Path]:
            targets = encoded_files(f"{name}.target", self.targets.values())
            return [*encoded_files(f"{name}.source", [self.source]), *targets]

        vocabularies = (self.source, *self.targets.values())
        reads = {
            "training data": pairs("train"),
            "dev data": [*pairs("dev"), *reference_files(self.corpus, "dev")],
            "vocabularies": [vocabulary_file(folder) for folder in vocabularies],
            "casing": [path for folder in self.texts.values() for path in processor_files(folder)],
        }
        if self.start:
            reads["starting checkpoint"] = model_files(self.start)
        if self.weights:
            reads["token weights"] = [self.weights]
        if self.lexicon:
            reads["lexicon"] = [self.lexicon]
        if self.teacher:
            reads["teacher"] = model_files(self.teacher)
        if self.part_weights:
            reads["sizes of the parts"] = [self.parts_file]
        for augmentation in self.augmentations or ():
            reads |= augmentation.reads(Augmentation)
        return reads | (self.objective.reads(Objective) if self.objective else {})

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"decoders": list(self.targets)}

    def fingerprint(self) -> Fingerprint:
        """Stored trainings are found by these hashes, so the way they are made must not change."""
        data = {role: digest(files) for role, files in self.reads.items()}
        return Fingerprint(settings=self.settings, data=data)


def _with_teacher(objective: NamedMethod, teacher: str) -> NamedMethod:
    return objective.model_copy(update={"settings": objective.settings | {"teacher": teacher}})


def run(job: TrainJob, output: Path, resources: Resources) -> None:
    workspace = workspace_of(job)
    if "LOCAL_RANK" in os.environ and "TORCHELASTIC_RUN_ID" in os.environ:
        _train_here(job, workspace, resources)
        return
    with workspace.held():
        start = begin(workspace, update_counter(job))
        log.info("this model %s (in %s)", start.message, workspace.folder)
        if start.kind == "finished":
            _claim_finished(job, workspace)
        elif resources.gpus > 1:
            _train_under_torchrun(job, output, resources)
        else:
            _train_here(job, workspace, resources)
        if not workspace.finished.exists():
            raise LongtailError(
                "stopped by a signal; the same command will go on from the saved state"
            )
        link_tree(workspace.finished, output)


def workspace_of(job: TrainJob) -> Workspace:
    return Workspace(job.workspace, job.fingerprint(), job.store)


def update_counter(job: TrainJob) -> UpdatesPerEpoch:
    """Return a function that cuts the job's data into batches. Only calling it imports torch."""

    def count_updates(settings: Training) -> int:
        from longtail.steps._training import load_data

        return load_data(job, "train").updates_per_epoch(settings)

    return count_updates


def _claim_finished(job: TrainJob, workspace: Workspace) -> None:
    """Give this job's fingerprint to models that were stored without one, or under another."""
    result, fingerprint = Result.in_folder(workspace.finished), workspace.fingerprint
    settings, provenance = job.model_dump(mode="json"), result.provenance()
    if provenance and provenance.fingerprint == fingerprint:
        return
    provenance = provenance or Provenance.of(settings, fingerprint.data)
    result.seal(provenance.model_copy(update={"settings": settings}), fingerprint)


def _train_here(job: TrainJob, workspace: Workspace, resources: Resources) -> None:
    from longtail.steps._training import train

    train(job, workspace, resources)


def _train_under_torchrun(job: TrainJob, output: Path, resources: Resources) -> None:
    from longtail.models.hardware import CLAIMED, claim, prepare, visible_gpus

    threads = max(1, resources.threads // resources.gpus)
    options = resources.model_dump_json(exclude={"threads"})
    launch = ["torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    step = ["longtail", "step", "train", job.json_text, str(output), "--options", options]
    command = [sys.executable, "-m", *launch, f"--nproc-per-node={resources.gpus}", "-m", *step]
    with ExitStack() as stack:
        environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
        if prepare(resources.device).type == "cuda":
            claimed = claim(visible_gpus(), resources.gpus, resources.jobs_per_gpu)
            gpus = stack.enter_context(claimed)
            environment[CLAIMED] = " ".join(map(str, gpus))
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
