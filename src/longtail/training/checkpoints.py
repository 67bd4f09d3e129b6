"""What a training saves as it goes, and the three models that it ends with."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from longtail.models.folder import TranslationModel, load_weights
from longtail.models.model import Model
from longtail.stored import Stored
from longtail.training.records import RECORD_FILE, TrainingRecord
from longtail.training.state import load_state, remove_state, save_state
from longtail.training.trainer import Trainer
from longtail.training.workspace import Workspace, link_tree

log = logging.getLogger(__name__)


class Checkpoints:
    def __init__(self, workspace: Workspace, model: TranslationModel, trainer: Trainer) -> None:
        self._workspace, self._model, self._trainer = workspace, model, trainer
        self._needed_before: set[int] = set()  # by the state before the newest

    def resume(self) -> TrainingRecord | None:
        folder, ranks = self._workspace.folder, self._trainer.ranks
        if not (state := ranks.from_leader(lambda: load_state(folder))):
            return None
        record, tensors = state
        self._trainer.restore(tensors)
        self._needed_before = self._needed(record)
        log.info("resuming after step %d", record.step)
        return record

    def save_model(self, step: int) -> None:
        self._model.save(self._workspace.checkpoint(step))

    def save_state(self, record: TrainingRecord) -> None:
        save_state(self._workspace.folder, record, self._trainer.tensors())
        self._workspace.prune(self._needed(record) | self._needed_before)
        self._needed_before = self._needed(record)

    def finish(self, record: TrainingRecord, beside: Mapping[str, Stored]) -> None:
        """Leave best/, last/ and average/ in the workspace's finished folder, and nothing else."""
        workspace = self._workspace
        partial = workspace.folder / "finished.partial"
        shutil.rmtree(partial, ignore_errors=True)
        link_tree(workspace.checkpoint(record.best_step), partial / "best")
        link_tree(workspace.checkpoint(record.step), partial / "last")
        load_average(self._model.network, list(map(workspace.checkpoint, self._averaged(record))))
        self._model.save(partial / "average")
        for name, stored in {RECORD_FILE: record, **beside}.items():
            stored.save(partial / name)
        partial.rename(workspace.finished)
        remove_state(workspace.folder)
        workspace.prune(keep=())

    def _averaged(self, record: TrainingRecord) -> list[int]:
        return [v.step for v in record.validations[-self._trainer.settings.average_last :]]

    def _needed(self, record: TrainingRecord) -> set[int]:
        return {record.best_step, *self._averaged(record)}


@torch.no_grad()
def load_average(network: Model, folders: Sequence[Path]) -> None:
    totals = [torch.zeros_like(parameter) for parameter in network.parameters()]
    for folder in folders:
        load_weights(network, folder)
        for total, parameter in zip(totals, network.parameters(), strict=True):
            total += parameter
    for total, parameter in zip(totals, network.parameters(), strict=True):
        parameter.copy_(total / len(folders))
