"""The time left that a training reports, against a clock whose future is known."""

from types import SimpleNamespace

import pytest
import torch

from longtail.training import loop
from longtail.training.ranks import Ranks
from longtail.training.records import TrainingRecord
from longtail.training.settings import Training

SETTINGS = Training(steps=1000, batch_tokens=100, learning_rate=1e-3, warmup=10)


@pytest.fixture
def seconds_left(monkeypatch):
    """Gives the estimate after updates of these durations, with a validation after every 20th."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(loop, "time", clock)

    def seconds_left(durations, validation=0, **earlier):
        record = TrainingRecord(parameters=1, **earlier)
        meter = loop.Meter(record, SETTINGS, Ranks())
        for seconds in durations:
            record.step += 1
            clock.now += seconds
            meter.add(torch.tensor(1.0), SimpleNamespace(tokens={"target": 100}))
            if meter.is_due():
                progress = meter.read()
            if record.step % 20 == 0:
                clock.now += validation
                meter.pause_ended()
        assert progress.step == record.step
        return progress.seconds_left

    return seconds_left


@pytest.mark.parametrize(("pace", "updates"), [(2, 10), (0.25, 16)])
def test_compiling_the_kernels_does_not_count_as_a_slow_pace(seconds_left, pace, updates):
    durations = [25, pace, 5, 3] + [pace] * (updates - 4)
    assert seconds_left(durations) == pace * (1000 - updates)


def test_a_resumed_training_has_its_old_pace_until_it_has_measured_the_new_one(seconds_left):
    earlier = {"step": 500, "seconds": 500 * 8}
    assert seconds_left([30], **earlier) == pytest.approx(8 * 499, rel=0.01)
    assert seconds_left([30] + [2] * 9, **earlier) == 2 * 490


def test_validations_count(seconds_left):
    assert seconds_left([1] * 400, validation=10) == 600 + 30 * 10
