"""Train a model from scratch, or fine-tune one."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

import torch

from longtail.corpus.folder import raw_text
from longtail.decoding.settings import GREEDY
from longtail.decoding.translator import translate_encoded
from longtail.evaluation.metrics import sacre_bleu
from longtail.kernels.loss import Terms
from longtail.lines import read_lines
from longtail.models.folder import TranslationModel, build_network, load_weights
from longtail.models.hardware import prepare
from longtail.steps.jobs import TrainJob
from longtail.steps.resources import Resources
from longtail.subwords.encoded import EncodedText
from longtail.subwords.vocabulary import Vocabulary
from longtail.text import TextProcessor
from longtail.training.batches import ParallelData
from longtail.training.objective import Objective
from longtail.training.records import PROGRESS_FILE, RECORD_FILE, Progress
from longtail.training.trainer import Hooks, Trainer
from longtail.training.weights import delta, frequency_weights

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOG_LINES = 10


def run(job: TrainJob, output: Path, resources: Resources) -> None:
    device = prepare(resources.device, resources.threads)
    torch.manual_seed(job.seed)
    data, dev = _load_data(job, "train"), _load_data(job, "dev")
    model = _build_model(job, data)
    network = model.network.to(device)

    terms = Terms(job.training.label_smoothing)
    objectives, deltas = {}, {}
    for name, vocabulary in model.target_vocabularies.items():
        objectives[name] = Objective(terms)
        if weighting := job.weighting:
            counts = data.targets[name].counts(len(vocabulary))
            weights = frequency_weights(counts, weighting.form, weighting.temperature)
            deltas[name] = delta(counts, weights)
            objectives[name] = Objective(
                terms,
                torch.tensor(weights, dtype=torch.float32, device=network.device),
                weighting.weight_dropout,
            )

    trainer = Trainer(network, objectives, job.training)
    log.info("%d parameters, %s on %s", network.count_parameters(), trainer.dtype, network.device)
    hooks = Hooks(
        dev_bleu=_validator(model, dev.source, raw_text(job.corpus, "dev", "target")),
        save=lambda checkpoint: model.save(output / checkpoint),
        report=_reporter(output / PROGRESS_FILE),
    )
    record = trainer.fit(data, dev, job.seed, hooks)
    record.deltas = deltas
    record.save(output / RECORD_FILE)
    (output / PROGRESS_FILE).unlink()


def _load_data(job: TrainJob, name: str) -> ParallelData:
    targets = {key: EncodedText.load(path, f"{name}.target") for key, path in job.targets.items()}
    return ParallelData(EncodedText.load(job.source, f"{name}.source"), targets)


def _build_model(job: TrainJob, data: ParallelData) -> TranslationModel:
    source = Vocabulary.load(job.source)
    targets = {name: Vocabulary.load(folder) for name, folder in job.targets.items()}
    network = build_network(job.architecture, source, targets)
    if job.start:
        load_weights(network, job.start)
    return TranslationModel(
        network,
        TextProcessor.load(job.texts["source"]),
        TextProcessor.load(job.texts["target"]),
        source,
        targets,
        {name: len(text.tokens) / len(data.source.tokens) for name, text in data.targets.items()},
    )


def _validator(
    model: TranslationModel, dev: EncodedText, reference: Path
) -> Callable[[], dict[str, float]]:
    sources = list(dev)
    text = model.target_text
    bleu = sacre_bleu([list(read_lines(reference))], text.language, text.casing == "lowercase")

    def dev_bleu() -> dict[str, float]:
        outputs = translate_encoded(model, sources, GREEDY)
        return {name: bleu.corpus_score(lines, None).score for name, lines in outputs.items()}

    return dev_bleu


def _reporter(path: Path) -> Callable[[Progress], None]:
    """The file feeds the live display, which is drawn by the Snakemake process."""
    next_line = 0.0

    def report(progress: Progress) -> None:
        nonlocal next_line
        progress.save(path)
        if time.monotonic() >= next_line or progress.step == progress.total_steps:
            log.info("%s", progress)
            next_line = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES

    return report
