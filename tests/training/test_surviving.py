"""Trainings that are killed, run out of room, or find another's state."""

import errno
import os
import random
import signal
import threading
import time

import pytest
import torch
from forking import Forked
from generated import write_study
from running import run_here, wait_until
from safetensors.torch import load_file

from longtail.errors import LongtailError
from longtail.steps import train
from longtail.steps.job import Resources
from longtail.study.loading import load_study
from longtail.study.plan import Plan
from longtail.training import checkpoints
from longtail.training.trainer import Trainer
from longtail.training.workspace import Workspace

MODELS = {
    "transformer": {"dropout": 0.1},
    "cgru": {"architecture": "cgru", "embedding": 16, "encoder_width": 8, "decoder_width": 16},
}
# Dies with half of its third state written.
DIES_WHILE_SAVING = """
import itertools, os
from longtail.cli import main
from longtail.training import checkpoints
save, calls = checkpoints.save_file, itertools.count(1)
def torn(tensors, path, metadata):
    save(tensors, path, metadata)
    if next(calls) == 3:
        os.truncate(path, 1000)
        os.kill(os.getpid(), 9)
checkpoints.save_file = torn
main()
"""


@pytest.fixture
def job_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)

    def job(model="transformer", **training):
        study = write_study(tmp_path, bmtl=None, adaptive={"training": training})
        return run_here(Plan(load_study([study], {"adaptive": {"model": MODELS[model]}})), "train")

    return job


def weights(folder):
    return {
        name: (folder / name / "weights.safetensors").read_bytes()
        for name in ("best", "last", "average")
    }


def start(job, output, module="longtail", gpus=1):
    options = f'{{"save_minutes": 0.002, "gpus": {gpus}, "device": "cpu"}}'
    return Forked(module, "step", "train", job.json_text, output, "--options", options)


def interrupt(job, output, number, delay, **options):
    """Soon after a new state has been saved. Returns the log."""
    saved = Workspace(job.workspace, job.fingerprint()).folder / "state.safetensors"
    started, process = time.time(), start(job, output, **options)
    wait_until(lambda: any(f.stat().st_mtime > started for f in saved.parent.glob(saved.name)))
    time.sleep(delay)
    os.kill(process.pid, number)
    result = process.wait()
    assert result.returncode, "the training ended too soon"
    return result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_a_killed_training_ends_bit_identical(job_for, tmp_path, monkeypatch, model):
    job = job_for(model, steps=500, validate_every=70, precision="auto", accumulate=2)
    apart = job.model_copy(update={"workspace": tmp_path / "other"})
    train.run(apart, tmp_path / "whole", Resources(device="cpu"))

    (tmp_path / "dies_while_saving.py").write_text(DIES_WHILE_SAVING)
    monkeypatch.syspath_prepend(tmp_path)
    assert start(job, "cut", "dies_while_saving").wait().returncode == -signal.SIGKILL
    draws = random.Random(0)
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGTERM):
        log = interrupt(job, "cut", number, draws.uniform(0, 0.2))
        assert "resuming after step" in log
        assert ("stopped at step" in log) == (number == signal.SIGTERM)
    assert start(job, "cut").wait().returncode == 0
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")


@pytest.mark.slow
def test_two_ranks_resume_bit_identically(job_for, tmp_path):
    job = job_for(steps=300, validate_every=100)
    apart = job.model_copy(update={"workspace": tmp_path / "other"})
    assert start(apart, "whole", gpus=2).wait().returncode == 0
    assert "stopped at step" in interrupt(job, "cut", signal.SIGTERM, 0, gpus=2)
    assert "resuming after step" in start(job, "cut", gpus=2).wait().stderr
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")


def test_a_full_disk_and_a_torn_file_leave_a_good_state(job_for, tmp_path, monkeypatch, caplog):
    job, save = job_for(steps=20, validate_every=4, average_last=2), checkpoints.save_file
    train.run(
        job.model_copy(update={"workspace": tmp_path / "other"}), tmp_path / "whole", Resources()
    )

    def fills_up(tensors, path, metadata):
        save(tensors, path, metadata)
        if '"step": 16' in metadata["record"]:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "save_file", fills_up)
        with pytest.raises(LongtailError, match=r"No space left.*Make room and run again"):
            train.run(job, tmp_path / "cut", Resources())
    [newest] = job.workspace.glob("*/state.safetensors")
    newest.write_bytes(newest.read_bytes()[:-100] + bytes(100))
    with caplog.at_level("INFO"):
        train.run(job, tmp_path / "cut", Resources(tensorboard=True))
    assert "is damaged" in caplog.text
    assert "resuming after step 8" in caplog.text
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")
    kept = {"finished", "identity.json", "tensorboard", "state.safetensors", "step20"}
    assert kept <= {path.name for path in newest.parent.iterdir()}
    assert not (newest.parent / "state.previous.safetensors").exists()


def test_other_settings_or_data_start_afresh_and_lose_nothing(job_for, tmp_path, caplog):
    def log_of(job):
        caplog.clear()
        with caplog.at_level("INFO"):
            train.run(job, tmp_path / "model", Resources())
        return caplog.text

    first = job_for(steps=2)
    log_of(first)
    faster = job_for(steps=2, learning_rate=0.5)
    assert "starts afresh" in log_of(faster)
    assert "trained already" in log_of(first)
    text = tmp_path / "my data/train.de"
    text.write_text(text.read_text().replace("m", "h"))
    run_here(Plan(load_study([tmp_path / "tiny.yaml"])), until="train")
    assert "starts afresh" in log_of(first)
    assert len(list(first.workspace.glob("*/finished/last/weights.safetensors"))) == 3


def test_a_second_process_waits_for_the_first(job_for, tmp_path, caplog):
    job, got_in = job_for(), threading.Event()
    first, second = (Workspace(job.workspace, job.fingerprint()) for _ in range(2))

    def enter():
        with second.held():
            got_in.set()

    with first.held():
        threading.Thread(target=enter).start()
        wait_until(lambda: "waiting for it" in caplog.text)
        assert not got_in.is_set()
    assert got_in.wait(10)


def test_the_average_is_of_the_last_validated_checkpoints(job_for, tmp_path):
    for steps in (3, 6):
        job = job_for(steps=steps, validate_every=3, schedule="inverse-sqrt")
        train.run(job, tmp_path / str(steps), Resources())
    early, late, average = (
        load_file(tmp_path / name / "weights.safetensors")
        for name in ("3/last", "6/last", "6/average")
    )
    torch.testing.assert_close(average, {name: (early[name] + late[name]) / 2 for name in late})


@pytest.mark.parametrize(
    "fault",
    [
        torch.AcceleratorError("CUDA error: unspecified launch failure\nSearch for it"),
        RuntimeError("CUDA driver error: unspecified launch failure"),
    ],
)
def test_after_a_fault_of_the_gpu_a_training_goes_on_from_its_saved_state(
    fault, job_for, tmp_path, monkeypatch, caplog
):
    job, update = job_for(steps=6, validate_every=3), Trainer.update

    def fail_at_the_fifth(trainer, *arguments):
        if trainer.step == 5:
            raise fault
        return update(trainer, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "update", fail_at_the_fifth)
        with pytest.raises(LongtailError, match=r"launch failure\. Run again"):
            train.run(job, tmp_path / "model", Resources())
    with caplog.at_level("INFO"):
        train.run(job, tmp_path / "model", Resources())
    assert "resuming after step 3" in caplog.messages


def test_running_out_of_memory_names_the_setting(job_for, tmp_path, monkeypatch):
    monkeypatch.setattr(Trainer, "update", lambda *arguments: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(LongtailError, match=r"out of memory on .*halve 'batch_tokens'"):
        train.run(job_for(), tmp_path / "model", Resources())
