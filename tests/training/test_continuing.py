"""A training under a new budget goes on from the old one, and ends as a clean one would."""

import shutil
import signal
from pathlib import Path

import pytest
import torch
from small_study import run, truncate, write_small_study

from longtail.errors import LongtailError
from longtail.models import hardware
from longtail.steps import _training, train
from longtail.steps.job import Resources
from longtail.training import trainer
from longtail.training.records import TrainingRecord
from longtail.training.resuming import find_start

# At this rate the dev loss soon stops falling, so patience and plateaus matter.
RESTLESS = {"learning_rate": 0.3, "validate_every": 2, "validation_metric": "loss", "warmup": 1}


@pytest.fixture
def job_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)

    def job(**training):
        study = write_small_study(tmp_path, adaptive={"training": training, "systems": None})
        return run(study, until="train")

    return job


def trained(job, name="model"):
    """Train, and return the record and the three models' weights."""
    train.run(job, Path(name), Resources())
    record = TrainingRecord.load(Path(name, "training.json")).model_copy(update={"seconds": 0})
    return record, [path.read_bytes() for path in sorted(Path(name).glob("*/weights.safetensors"))]


def trained_alone(job):
    return trained(job.model_copy(update={"workspace": Path("alone").absolute()}), "clean")


def announced(job):
    return find_start(train.workspace_of(job), train.update_counter(job)).message


def run_out_of_memory(job, monkeypatch, after):
    update, calls = trainer.Trainer.update, iter(range(after))

    def failing(self, *arguments):
        if next(calls, None) is None:
            raise torch.OutOfMemoryError
        return update(self, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(trainer.Trainer, "update", failing)
        with pytest.raises(LongtailError, match="halve 'batch_tokens' and double 'accumulate'"):
            train.run(job, Path("model"), Resources())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"steps": 20}, {"steps": 45}),
        ({"steps": 25}, {"steps": 28}),  # the validation at 25 must be forgotten
        ({"epochs": 1, "validate_every": None}, {"epochs": 2}),
        ({"epochs": 1}, {"epochs": None, "steps": 70}),
        ({"steps": 9, "schedule": "plateau", **RESTLESS}, {"steps": 24}),
        ({"steps": 60, "patience": 1, **RESTLESS}, {"patience": 4}),
        ({"steps": 80, "patience": 1, "schedule": "linear", **RESTLESS}, {"patience": None}),
    ],
    ids=str,
)
def test_a_larger_budget_goes_on_to_the_same_bits(job_for, trainings, before, after):
    first, _ = trained(job_for(**before))
    longer = job_for(**before | after)
    assert announced(longer) == f"goes on from update {first.step} of the earlier training"
    assert trained(longer) == trained_alone(longer)
    assert [update for _, update in trainings] == [1, first.step + 1, 1]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"steps": 20}, {"steps": 45}),  # the budget ended its stable phase between validations
        ({"steps": 26}, {"steps": 40}),  # or at one
        ({"steps": 90, "patience": 1, **RESTLESS}, {"patience": 4}),
    ],
    ids=str,
)
def test_a_larger_budget_goes_on_from_before_the_decay(job_for, trainings, before, after):
    before = before | {"schedule": "warmup-stable-decay"}
    first, _ = trained(job_for(**before))
    assert 0 < first.decay_after < first.step
    longer = job_for(**before | after)
    assert announced(longer) == f"goes on from update {first.decay_after} of the earlier training"
    assert trained(longer) == trained_alone(longer)
    assert [update for _, update in trainings] == [1, first.decay_after + 1, 1]


def test_a_training_that_converged_within_its_budget_needs_no_larger_one(job_for, trainings):
    settings = {"schedule": "warmup-stable-decay", "patience": 1, **RESTLESS}
    trained(job_for(steps=90, **settings))
    larger = job_for(steps=200, **settings)
    assert announced(larger).startswith("is trained already")
    assert trained(larger) == trained_alone(larger)
    # What was taken over can still be given more patience, though the first has been deleted.
    shutil.rmtree(train.workspace_of(job_for(steps=90, **settings)).folder)
    assert announced(job_for(steps=200, **settings | {"patience": 3})).startswith("goes on")


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ({"steps": 30, "schedule": "linear"}, {"steps": 40}, "its linear schedule had begun"),
        ({"steps": 30}, {"steps": 25}, "it has gone past update 25"),
        ({"steps": 30, **RESTLESS}, {"patience": 1}, "the new patience would have ended it"),
        ({"steps": 30}, {"batch_tokens": 200, "accumulate": 2}, "finished with other batches"),
        ({"steps": 30}, {"precision": "bf16"}, "it has 'precision: fp32'"),
    ],
    ids=str,
)
def test_a_training_that_cannot_go_on_says_why(job_for, before, after, reason):
    trained(job_for(**before))
    changed = job_for(**before | after)
    assert announced(changed).startswith("starts afresh; ")
    assert reason in announced(changed)
    assert trained(changed) == trained_alone(changed)


def test_a_limit_that_was_never_reached_changes_nothing(job_for, trainings):
    expected = trained(job_for(steps=60, patience=1, **RESTLESS))
    assert trained(job_for(steps=900, patience=1, **RESTLESS)) == expected
    assert len(trainings) == 1


def test_following_the_memory_advice_goes_on_and_records_both_settings(
    job_for, monkeypatch, trainings
):
    run_out_of_memory(job_for(), monkeypatch, after=30)
    assert "other batches" in announced(job_for(batch_tokens=200))
    record, _ = trained(job_for(batch_tokens=200, accumulate=2))
    assert trainings[-1][1] == 21
    assert record.step == 50
    assert list(map(str, record.earlier_batches)) == ["1 × 400 tokens until update 20"]


def test_automatic_precision_is_chosen_once(job_for, monkeypatch, trainings):
    job = job_for(precision="auto")

    def machine_prefers(dtype):
        monkeypatch.setattr(hardware, "_has_fast_bf16", lambda: dtype == torch.bfloat16)

    machine_prefers(torch.float32)
    expected = trained_alone(job)
    run_out_of_memory(job, monkeypatch, after=30)
    machine_prefers(torch.bfloat16)
    assert trained(job) == expected
    assert expected[0].precision == "fp32"

    trainings.clear()
    assert trained(job_for(precision="fp32")) == expected
    assert trainings == []


def test_a_training_whose_every_copy_is_damaged_starts_again(job_for):
    job = job_for()
    expected = trained(job)
    for weights in job.workspace.rglob("weights.safetensors"):
        truncate(weights)
    assert announced(job) == "starts afresh; its saved work is damaged"
    assert trained(job) == expected


def test_epochs_that_end_inside_the_warm_up_are_refused(job_for):
    with pytest.raises(LongtailError, match=r"1 epochs of this corpus are \d+ updates, so the"):
        trained(job_for(epochs=1, warmup=4000))


def test_validation_keeps_to_the_precision_of_the_training(job_for, monkeypatch):
    searches, translate = [], _training.translate_encoded

    def watched(model, sources, search):
        searches.append(search.precision)
        return translate(model, sources, search)

    monkeypatch.setattr(_training, "translate_encoded", watched)
    for precision in ("fp32", "bf16"):
        trained(job_for(steps=1, warmup=1, precision=precision))
    assert searches == ["fp32", "bf16"]
