import pytest
from small_study import run, write_small_study


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    study = write_small_study(tmp_path_factory.mktemp("original"))
    run(study, until=None)
    return study
