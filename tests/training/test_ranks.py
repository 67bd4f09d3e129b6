import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.distributed as dist
from generated import ARCHITECTURES, SIZES, random_model, task, trainer_for

from longtail.errors import LongtailError
from longtail.models.hardware import claim
from longtail.training.optimisers import hidden_matrices
from longtail.training.ranks import ALONE, Ranks, joined
from longtail.training.rehearsal import longest_batch
from longtail.training.trainer import Trainer

# Whole batches of unequal size, one batch to divide, and too few sentences to go round.
UPDATES = [[np.arange(3), np.arange(3, 12)], [np.arange(7)], [np.arange(1)]]


def gradients(ranks):
    found = []
    for settings in ARCHITECTURES.values():
        alone = trainer_for(random_model(settings, **SIZES))
        trainer = Trainer(alone.model, alone.objectives, alone.settings, ranks)
        for batches in UPDATES:
            trainer.model.zero_grad()
            trainer.backward(task(12, seed=0).update(batches, torch.device("cpu"), ranks))
            found.append([parameter.grad.clone() for parameter in trainer.model.parameters()])
    return found


def matrices_after_muon(ranks):
    model = random_model(ARCHITECTURES["cgru"].model_copy(update={"dropout": 0.0}), **SIZES)
    alone = trainer_for(model, optimizer="muon")
    trainer = Trainer(model, alone.objectives, alone.settings, ranks)
    for batches in UPDATES:
        trainer.rehearse(longest_batch(trainer, task(12, seed=0)))  # which no other rank may see
        trainer.update(task(12, seed=0).update(batches, torch.device("cpu"), ranks), 1e-2)
    return [matrix.detach() for matrix in hidden_matrices(model)]


def save_gradients(rank, folder):
    dist.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
    torch.save(gradients(Ranks(rank, 2)), folder / str(rank))
    torch.save(matrices_after_muon(Ranks(rank, 2)), folder / f"muon{rank}")
    dist.destroy_process_group()


def test_two_ranks_give_one_processs_gradients_and_muon_updates(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, Path(__file__).parents[:2])))
    program = (
        "import sys, pathlib, test_ranks as t; t.save_gradients({}, pathlib.Path(sys.argv[1]))"
    )
    ranks = [subprocess.Popen([sys.executable, "-c", program.format(n), tmp_path]) for n in (0, 1)]
    assert [process.wait() for process in ranks] == [0, 0]
    for rank in "01":
        torch.testing.assert_close(
            torch.load(tmp_path / rank), gradients(ALONE), atol=1e-4, rtol=1e-3
        )
    first, second = (torch.load(tmp_path / f"muon{rank}") for rank in "01")
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    torch.testing.assert_close(first, matrices_after_muon(ALONE), atol=1e-4, rtol=1e-3)


def test_a_rank_that_fails_does_not_wait_for_the_others(monkeypatch):
    calls = []
    monkeypatch.setattr(dist, "is_torchelastic_launched", lambda: True)
    monkeypatch.setattr(dist, "init_process_group", lambda *_, **__: None)
    monkeypatch.setattr(dist, "destroy_process_group", lambda: calls.append("waited"))
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(LongtailError, match="diverged"), joined(torch.device("cpu")):
        raise LongtailError("diverged")
    assert not calls
    with joined(torch.device("cpu")) as ranks:
        assert ranks == Ranks(1, 2)
    assert calls == ["waited"]


def test_each_job_gets_gpus_of_its_own_and_waits_for_them(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    gpus, got = ["a", "b", "c"], []

    def wants_two():
        with claim(gpus, 2) as claimed:
            got.append(claimed)

    with claim(gpus, 1) as first, claim(gpus, 1) as second:
        (waiting := threading.Thread(target=wants_two)).start()
        waiting.join(0.2)
        assert (first, second, got) == ([0], [1], [])
    waiting.join()
    assert len(got[0]) == 2
    with pytest.raises(LongtailError, match="this machine shows 3"), claim(gpus, 4):
        pass


def test_jobs_that_may_share_gpus_are_spread_over_them(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    gpus, got = ["a", "b"], []

    def wants_both():
        with claim(gpus, 2, jobs_per_gpu=2) as claimed:
            got.append(sorted(claimed))

    with ExitStack() as jobs:
        first_three = [jobs.enter_context(claim(gpus, 1, jobs_per_gpu=2)) for _ in range(3)]
        (waiting := threading.Thread(target=wants_both)).start()
        waiting.join(0.2)
        assert (first_three, got) == ([[0], [1], [0]], [])
    waiting.join()
    assert got == [[0, 1]]
