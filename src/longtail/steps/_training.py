"""The half of `train.py` that needs torch: a job put together, and run until it ends or is stopped.

It is a file apart because planning imports every step, and must not wait for torch.
"""

import logging
import math
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.chrf import CHRF
from torch import nn

from longtail.data.encoded import EncodedText
from longtail.data.files import read_references
from longtail.data.tokenisers import TextProcessor
from longtail.data.vocabulary import Vocabulary
from longtail.decoding.search import translate_encoded
from longtail.decoding.settings import GREEDY
from longtail.errors import LongtailError
from longtail.kernels.loss import Terms
from longtail.methods.kinds import Augmentation, Objective
from longtail.metrics.sacre import missing_if_empty
from longtail.metrics.scorer import sacre_bleu
from longtail.models.folder import TranslationModel, build_network, load_weights
from longtail.models.model import Model
from longtail.models.settings import Precision, PretrainedSettings
from longtail.steps.encode import PartSizes
from longtail.steps.job import Resources
from longtail.steps.train import TrainJob
from longtail.store.results import PROVENANCE_FILE, Provenance
from longtail.training.batches import Augmenter, Mixture, ParallelData, Rewrite, select
from longtail.training.checkpoints import Checkpoints
from longtail.training.corpus import TrainingCorpus
from longtail.training.loop import Hooks, fit
from longtail.training.loss import DecoderLoss
from longtail.training.monitor import Monitor
from longtail.training.ranks import ALONE, Ranks, joined
from longtail.training.records import PRECISIONS, TrainingRecord
from longtail.training.rehearsal import compile_if_possible, longest_batch, measure_room
from longtail.training.settings import Training
from longtail.training.trainer import Trainer, focal_weights
from longtail.training.weights import WEIGHTS_FILE, DecoderWeights, TokenWeights
from longtail.training.workspace import Workspace, saved_state

log = logging.getLogger(__name__)

_LAST_SECONDS = 60
_SECONDS_BETWEEN_LAST_SAVES = 15


def train(job: TrainJob, workspace: Workspace, resources: Resources) -> None:
    size = "batch_tokens" if job.training.batch_tokens else "batch_sentences"
    place = " for the fine-tuning" if job.start else ""
    advice = (
        f"halve '{size}' and double 'accumulate'{place}, which keeps the size of an update. "
        "The training will go on from its saved state"
    )
    if resources.merge_batches and job.training.accumulate > 1:
        advice += ". On a GPU, first try 'merge_batches: false'"
    with (
        resources.held_device(advice) as device,
        joined(device) as ranks,
    ):
        settings = _resolved(job.training, workspace)
        model, trainer, data, dev, weights = assemble(job, settings, device, resources, ranks)
        checkpoints = Checkpoints(workspace, model, trainer)
        log.info("%d parameters, %s on %s", model.network.count_parameters(), trainer.dtype, device)
        resumed, must_stop = checkpoints.resume(), _stop_on_signals()
        if not resumed:
            _check_warm_up(job.training, data)
        tensorboard = workspace.folder / "tensorboard" if resources.tensorboard else None
        with closing(Monitor(job.workspace, tensorboard, active=ranks.leads)) as monitor:

            def save(record: TrainingRecord) -> None:
                checkpoints.save_state(record)
                monitor.saved(record)

            hooks = Hooks(
                score_dev=_validator(job, model, dev.source, trainer.settings.precision),
                save_checkpoint=checkpoints.save_model,
                save_state=save,
                report=monitor.report,
                must_stop=must_stop,
                seconds_between_saves=save_interval(60 * resources.save_minutes),
            )
            record = fit(trainer, data, dev, job.seed, hooks, resumed)
            if not (record.finished and ranks.leads):
                log.info("stopped at step %d", record.step)
                return
            record.weightings = {name: table.summary for name, table in weights.items()}
            if job.loss.focal_gamma:
                record.weightings = focal_weights(trainer, data)
            gpu = {"gpu": torch.cuda.get_device_name(device)} if device.type == "cuda" else {}
            provenance = Provenance.of(
                job.model_dump(mode="json"),
                workspace.fingerprint.data,
                threads=resources.threads,
                ranks=ranks.count,
                **gpu,
            )
            checkpoints.finish(record, {PROVENANCE_FILE: provenance})


def _resolved(training: Training, workspace: Workspace) -> Training:
    """Keep to the precision that `auto` first chose, on whatever machine the training goes on."""
    if training.precision == "auto" and (saved := saved_state(workspace, training.average_last)):
        return training.model_copy(update={"precision": PRECISIONS[saved[1].dtype]})
    return training


def _check_warm_up(training: Training, data: ParallelData) -> None:
    """Only the data can tell how many updates a budget in epochs has."""
    if not training.epochs:
        return
    if (updates := training.budget(data.updates_per_epoch(training))) < training.warmup:
        raise LongtailError(
            f"{training.epochs:,} epochs of this corpus are {updates:,} updates, so the training "
            f"would end inside its warm-up of {training.warmup:,} and never reach its learning "
            "rate. Lower 'warmup', or size the training to the corpus with 'recipe: auto'"
        )


def _stop_on_signals() -> Callable[[], bool]:
    """SIGTERM and Ctrl-C let the update end, and the state be saved."""
    received = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, frame: received.append(number))
    return lambda: bool(received)


def _validator(
    job: TrainJob, model: TranslationModel, dev: EncodedText, precision: Precision
) -> Callable[[], dict[str, dict[str, float]]]:
    sources, text = list(dev), model.target_text
    references, lowercase = read_references(job.corpus, "dev"), text.casing == "lowercase"
    metrics: dict[str, Metric] = {"bleu": sacre_bleu(references, text.language, lowercase)}
    if job.training.validation_metric == "chrf":
        metrics["chrf"] = CHRF(lowercase=lowercase, references=missing_if_empty(references))
    search = GREEDY.model_copy(update={"precision": precision})

    def score_dev() -> dict[str, dict[str, float]]:
        outputs = translate_encoded(model, sources, search).items()
        return {
            name: {decoder: metric.corpus_score(lines, None).score for decoder, lines in outputs}
            for name, metric in metrics.items()
        }

    return score_dev


def save_interval(usual: float) -> Callable[[], float]:
    """Return a function that says how many seconds may now pass between two saves.

    They come faster near a Slurm job's time limit. Saving on SIGTERM is not enough there: srun gets
    it too, and answers by killing its task at once.
    """
    hurry_at, short = _end_of_job() - _LAST_SECONDS, min(usual, _SECONDS_BETWEEN_LAST_SAVES)
    return lambda: usual if time.time() < hurry_at else short


def _end_of_job() -> float:
    """Return the Unix time at which Slurm will end this job, or infinity if that is unknown."""
    if job := os.environ.get("SLURM_JOB_ID"):
        # Without squeue or without a limit, the usual saves remain.
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            command = ["squeue", "--noheader", "--jobs", job, "--format", "%e"]
            in_seconds = os.environ | {"SLURM_TIME_FORMAT": "%s"}
            return float(subprocess.check_output(command, env=in_seconds, timeout=30))
    return math.inf


class Assembly(NamedTuple):
    model: TranslationModel
    trainer: Trainer
    data: ParallelData
    dev: ParallelData
    token_weights: Mapping[str, TokenWeights]  # by decoder


def assemble(
    job: TrainJob,
    settings: Training,
    device: torch.device,
    resources: Resources,
    ranks: Ranks = ALONE,
) -> Assembly:
    """Return a training as it stands before its first update."""
    torch.manual_seed(job.seed)
    data, dev = load_data(job, "train"), load_data(job, "dev")
    model = build_model(job)
    if job.augmentations:
        augmenter, model.reads_hints = augmenter_of(job, model)
        data = replace(data, augmenter=augmenter)
    network = model.network.to(device)
    weights = DecoderWeights.load(job.weights / WEIGHTS_FILE).decoders if job.weights else {}
    trainer = Trainer(network, decoder_losses(job, network, weights), settings, ranks)
    if device.type == "cuda":
        data = _tuned_for_gpu(trainer, data, resources)
    return Assembly(model, trainer, data, dev, weights)


def _pairs(job: TrainJob, name: str) -> ParallelData:
    targets = {key: EncodedText.load(path, f"{name}.target") for key, path in job.targets.items()}
    return ParallelData(EncodedText.load(job.source, f"{name}.source"), targets)


def load_data(job: TrainJob, name: str) -> ParallelData:
    data = _pairs(job, name)
    if name != "train":
        return data
    if job.part_weights:
        data = replace(
            data, mixture=Mixture(PartSizes.load(job.parts_file).pairs, job.part_weights)
        )
    return replace(data, selected=select(next(iter(data.targets.values())), job.selection))


def build_model(job: TrainJob) -> TranslationModel:
    data = _pairs(job, "train")
    source = Vocabulary.load(job.source)
    targets = {name: Vocabulary.load(folder) for name, folder in job.targets.items()}
    network = build_network(job.architecture, source, targets)
    if job.start and _has_other_characters(job, source):
        from longtail.pretrained.growing import copy_weights  # an optional extra

        copy_weights(TranslationModel.load(job.start), network, source)
    elif job.start:
        _check_vocabularies(job.start, source, targets)
        load_weights(network, job.start, may_add_bias=True)
    return TranslationModel(
        network,
        TextProcessor.load(job.texts["source"]),
        TextProcessor.load(job.texts["target"]),
        source,
        targets,
        {name: len(text.tokens) / len(data.source.tokens) for name, text in data.targets.items()},
    )


def _has_other_characters(job: TrainJob, source: Vocabulary) -> bool:
    """Return whether it fine-tunes a pretrained model whose vocabulary gains tokens."""
    if not (job.start and isinstance(job.architecture, PretrainedSettings)):
        return False
    from longtail.pretrained.growing import differ_in_characters  # an optional extra

    return differ_in_characters([Vocabulary.load(job.start / "source"), source])


def _check_vocabularies(start: Path, source: Vocabulary, targets: dict[str, Vocabulary]) -> None:
    """Another seed's model folder may have other subwords, whose ids would mean other things."""
    used = {start / "source": source} | {
        start / "target" / n: vocab for n, vocab in targets.items()
    }
    for folder, vocabulary in used.items():
        if Vocabulary.load(folder).serialised != vocabulary.serialised:
            raise LongtailError(f"{folder} has another vocabulary than the model of the first seed")


def _tuned_for_gpu(trainer: Trainer, data: ParallelData, resources: Resources) -> ParallelData:
    """A GPU does small operations faster than Python can start them, so make fewer and larger."""
    batch = longest_batch(trainer, data)
    if resources.compile:
        compile_if_possible(trainer, batch)
    if resources.merge_batches and trainer.settings.accumulate > trainer.ranks.count:
        return replace(data, room=measure_room(trainer, batch, resources.jobs_per_gpu))
    return data


def augmenter_of(job: TrainJob, model: TranslationModel) -> tuple[Augmenter, bool]:
    """Return what rewrites the pairs, and whether it teaches the model to read hints."""
    rewrites: dict[str, list[Rewrite]] = {}
    shows_hints = False
    for decoder, target in job.targets.items():
        corpus = TrainingCorpus.load(job.source, target, "cpu", model.languages, job.lexicon)
        methods = [named.build(Augmentation) for named in job.augmentations or ()]
        for method in methods:
            method.prepare(corpus)
            shows_hints = shows_hints or method.SHOWS_HINTS
        rewrites[decoder] = [method.rewrite for method in methods]
    return Augmenter(rewrites, job.seed), shows_hints


def decoder_losses(
    job: TrainJob, network: Model, weights: Mapping[str, TokenWeights]
) -> dict[str, DecoderLoss]:
    given, losses = job.loss, {}
    terms = Terms(
        job.training.label_smoothing, given.focal_gamma, given.focal_offset, given.entropy_alpha
    )
    for number, name in enumerate(job.targets):
        table = torch.tensor(weights[name].weights, device=network.device) if weights else None
        share = given.shares[number] if given.shares else 1.0
        losses[name] = DecoderLoss(terms, table, given.weight_dropout, share)
        if job.objective:
            corpus = TrainingCorpus.load(job.source, job.targets[name], network.device)
            objective = job.build_objective()
            objective.prepare(corpus)
            with torch.no_grad():  # a saved state, if there is one, will replace what this sets
                objective.initialise(network.decoders[name], corpus)
            losses[name] = _with_objective(losses[name], objective, corpus)
    return losses


def _with_objective(loss: DecoderLoss, objective: Objective, corpus: TrainingCorpus) -> DecoderLoss:
    helpers = nn.ModuleDict()
    for name, value in objective.kept().items():
        if isinstance(value, nn.Module):
            helpers[f"own_{name}"] = value
        elif isinstance(value, nn.Parameter):
            helpers[f"own_{name}"] = nn.ParameterList([value])
    return replace(
        loss,
        position_weights=objective.weights if objective.defines("weights") else None,
        position_losses=objective.loss if objective.defines("loss") else None,
        corpus=corpus,
        helpers=helpers,
    )
