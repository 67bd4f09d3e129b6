import pytest
from small_study import copy_study, run, write_small_study


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    study = write_small_study(tmp_path_factory.mktemp("original"))
    run(study, until=None)
    return study


@pytest.fixture
def study(original, tmp_path, monkeypatch):
    """A finished study to edit, in the current folder."""
    copy = copy_study(original, tmp_path / "étude")
    monkeypatch.chdir(copy.parent)
    return copy
