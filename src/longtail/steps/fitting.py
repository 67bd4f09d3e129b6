"""A training job put together: its data, model and objectives, and the hooks of its loop."""

import logging
import signal
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from longtail.corpus.files import read_references
from longtail.decoding.settings import GREEDY
from longtail.decoding.translator import translate_encoded
from longtail.errors import LongtailError
from longtail.evaluation.metrics import sacre_bleu
from longtail.models.folder import TranslationModel, build_network, load_weights
from longtail.models.hardware import choose_dtype
from longtail.models.settings import Precision
from longtail.provenance import PROVENANCE_FILE, Provenance
from longtail.steps.augmentations import augmenter_of
from longtail.steps.deadline import save_interval
from longtail.steps.devices import own_device
from longtail.steps.objectives import decoder_losses
from longtail.steps.resources import Resources
from longtail.study.jobs import TrainJob
from longtail.subwords.encoded import EncodedText
from longtail.subwords.vocabulary import Vocabulary
from longtail.text.processor import TextProcessor
from longtail.training.batches import ParallelData
from longtail.training.checkpoints import Checkpoints
from longtail.training.focal import focal_weights
from longtail.training.loop import Hooks, fit
from longtail.training.monitor import Monitor
from longtail.training.ranks import joined
from longtail.training.records import PRECISIONS, TrainingRecord
from longtail.training.rehearsal import compile_if_possible, longest_batch, measure_room
from longtail.training.saved import saved_state
from longtail.training.selection import select
from longtail.training.settings import Training
from longtail.training.trainer import Trainer
from longtail.training.weights import WEIGHTS_FILE, DecoderWeights
from longtail.training.workspace import Workspace

log = logging.getLogger(__name__)


def train(job: TrainJob, workspace: Workspace, resources: Resources) -> None:
    size = "batch_tokens" if job.training.batch_tokens else "batch_sentences"
    place = " for the fine-tuning" if job.start else ""
    advice = (
        f"halve '{size}' and double 'accumulate'{place}, which keeps the size of an update. "
        "The training will go on from its saved state"
    )
    if resources.merge_batches and job.training.accumulate > 1:
        advice += ". On a GPU, first try 'merge_batches: false'"
    with own_device(resources, advice) as device, joined(device) as ranks:
        torch.manual_seed(job.seed)
        data, dev = load_data(job, "train"), load_data(job, "dev")
        model = _build_model(job, data)
        if job.augmentations:
            augmenter, model.reads_hints = augmenter_of(job, model)
            data = replace(data, augmenter=augmenter)
        network = model.network.to(device)
        weights = DecoderWeights.load(job.weights / WEIGHTS_FILE).decoders if job.weights else {}
        objectives = decoder_losses(job, network, weights)
        trainer = Trainer(network, objectives, _resolved(job.training, workspace, device), ranks)
        checkpoints = Checkpoints(workspace, model, trainer)
        log.info("%d parameters, %s on %s", network.count_parameters(), trainer.dtype, device)
        _warn_of_long_warm_up(job.training, data)
        if device.type == "cuda":
            data = _spare_the_host(trainer, data, resources)
        resumed, must_stop = checkpoints.resume(), _stop_on_signals()
        tensorboard = workspace.folder / "tensorboard" if resources.tensorboard else None
        with Monitor(job.workspace, tensorboard, active=ranks.leads) as monitor:

            def save(record: TrainingRecord) -> None:
                checkpoints.save_state(record)
                monitor.saved(record)

            hooks = Hooks(
                dev_bleu=_validator(job, model, dev.source, trainer.settings.precision),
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
            record.weightings = {name: own.summary for name, own in weights.items()}
            if job.loss.focal_gamma:
                record.weightings = focal_weights(trainer, data)
            card = {"gpu": torch.cuda.get_device_name(device)} if device.type == "cuda" else {}
            provenance = Provenance.of(
                job.model_dump(mode="json"),
                workspace.identity.data,
                threads=resources.threads,
                ranks=ranks.count,
                **card,
            )
            checkpoints.finish(record, {PROVENANCE_FILE: provenance})


def _spare_the_host(trainer: Trainer, data: ParallelData, resources: Resources) -> ParallelData:
    """A card does small operations faster than Python can start them, so make fewer and larger."""
    batch = longest_batch(trainer, data)
    if resources.compile:
        compile_if_possible(trainer, batch)
    if resources.merge_batches and trainer.settings.accumulate > trainer.ranks.count:
        return replace(data, room=measure_room(trainer, batch))
    return data


def _resolved(training: Training, workspace: Workspace, device: torch.device) -> Training:
    """Keep to the precision that `auto` first chose, on whatever machine the training goes on."""
    if training.precision != "auto":
        return training
    saved = saved_state(workspace, training.average_last)
    dtype = saved[1].dtype if saved else str(choose_dtype("auto", device)).removeprefix("torch.")
    return training.model_copy(update={"precision": PRECISIONS[dtype]})


def _warn_of_long_warm_up(training: Training, data: ParallelData) -> None:
    """A budget in steps has had its warning already, when the study was planned."""
    if training.epochs:
        steps = training.epochs * data.updates_per_epoch(training)
        if steps < training.warmup:
            message = "warning: this training will end after %d updates, inside its warm-up of %d"
            log.warning(message, steps, training.warmup)


def _stop_on_signals() -> Callable[[], bool]:
    """SIGTERM and Ctrl-C let the update end, and the state be saved."""
    received = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, frame: received.append(number))
    return lambda: bool(received)


def load_data(job: TrainJob, name: str) -> ParallelData:
    targets = {key: EncodedText.load(path, f"{name}.target") for key, path in job.targets.items()}
    selected = select(next(iter(targets.values())), job.selection) if name == "train" else None
    return ParallelData(EncodedText.load(job.source, f"{name}.source"), targets, selected)


def _build_model(job: TrainJob, data: ParallelData) -> TranslationModel:
    source = Vocabulary.load(job.source)
    targets = {name: Vocabulary.load(folder) for name, folder in job.targets.items()}
    network = build_network(job.architecture, source, targets)
    if job.start:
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


def _check_vocabularies(start: Path, source: Vocabulary, targets: dict[str, Vocabulary]) -> None:
    """Another seed's model folder may have other subwords, whose ids would mean other things."""
    used = {start / "source": source} | {start / "target" / n: own for n, own in targets.items()}
    for folder, vocabulary in used.items():
        if Vocabulary.load(folder).serialised != vocabulary.serialised:
            raise LongtailError(f"{folder} has another vocabulary than the model of the first seed")


def _validator(
    job: TrainJob, model: TranslationModel, dev: EncodedText, precision: Precision
) -> Callable[[], dict[str, float]]:
    sources, text = list(dev), model.target_text
    bleu = sacre_bleu(read_references(job.corpus, "dev"), text.language, text.casing == "lowercase")
    search = GREEDY
    if job.training.precision == "auto":
        search = GREEDY.model_copy(update={"precision": precision})

    def dev_bleu() -> dict[str, float]:
        outputs = translate_encoded(model, sources, search)
        return {name: bleu.corpus_score(lines, None).score for name, lines in outputs.items()}

    return dev_bleu
