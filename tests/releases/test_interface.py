"""A program written against a release keeps working. record_release.py made each list."""

import importlib
import json
from functools import reduce
from pathlib import Path

import pytest
from interface import flags, parameters, study_keys

LISTS = {path.parent.name: path for path in Path(__file__).parent.glob("*/interface.json")}


@pytest.fixture(params=LISTS)
def released(request):
    return json.loads(LISTS[request.param].read_text())


def breaks(old, new):
    """Name the ways of calling that worked with the old parameters and fail with the new."""
    positional = [[p.rstrip("=") for p in own if not p.startswith("*")] for own in (old, new)]
    if positional[1][: len(positional[0])] != positional[0]:
        yield f"takes {positional[1]}, not {positional[0]}"
    yield from {p.strip("*=") for p in old} - {p.strip("*=") for p in new}
    required = [{p.strip("*") for p in own if not p.endswith("=")} for own in (old, new)]
    yield from (f"now requires {name}" for name in required[1] - required[0])


def test_the_check_sees_each_kind_of_break():
    assert not list(breaks(["a", "b=", "*c"], ["a", "b=", "d=", "*c="]))
    for new in (["b=", "a", "*c"], ["a", "b", "*c"], ["a", "b="], ["a", "b=", "*c", "*d"]):
        assert list(breaks(["a", "b=", "*c"], new))


def test_every_function_and_class_is_there_and_takes_the_same_arguments(released):
    broken = {}
    for name, old in released.items():
        if ":" in name:
            module, _, path = name.partition(":")
            found = reduce(getattr, path.split("."), importlib.import_module(module))
            if old is not None and (faults := list(breaks(old, parameters(found)))):
                broken[name] = faults
    assert broken == {}


def test_every_command_takes_the_same_flags(released):
    today = flags()
    for command, old in released.items():
        if command.startswith("longtail "):
            assert set(old) <= set(today[command]), command


def test_every_study_key_is_still_known(released):
    assert set(released["study keys"]) - set(study_keys()) == set()
