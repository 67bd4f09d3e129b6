import os
from pathlib import Path

import pytest
import torch
from generated import ARCHITECTURES
from hypothesis import settings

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
