import os
from pathlib import Path

import pytest
import torch
from generated import ARCHITECTURES
from hypothesis import settings
from running import watch_trainings
from small_study import copy_study

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# The tests' tensors are tiny, and the tests themselves run in parallel.
torch.set_num_threads(1)


@pytest.fixture(params=ARCHITECTURES)
def architecture(request):
    return ARCHITECTURES[request.param]


@pytest.fixture
def public_data():
    if not (folder := os.environ.get("LONGTAIL_TEST_DATA")):
        pytest.skip("LONGTAIL_TEST_DATA is unset")
    return Path(folder)


@pytest.fixture
def trainings(monkeypatch):
    """The fingerprint and first update of each training that this process makes updates for."""
    return watch_trainings(monkeypatch)


@pytest.fixture
def study(original, tmp_path, monkeypatch):
    """A copy to edit, in the current folder, of the study that the fixture `original` has run."""
    copy = copy_study(original, tmp_path / "étude")
    monkeypatch.chdir(copy.parent)
    return copy
