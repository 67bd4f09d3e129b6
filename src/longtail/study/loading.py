"""Reading and writing study files, with errors that name the file, the line and the key."""

import re
import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from longtail.data.lines import read_lines
from longtail.errors import LongtailError
from longtail.study.faults import PlanError
from longtail.study.plan import Plan
from longtail.study.recipes import overlay
from longtail.study.schema import Study

_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_NUMBERS = "tag:yaml.org,2002:int", "tag:yaml.org,2002:float"


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to read: YAML would turn the language `no` to False."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag in (_NULL, _MERGE)]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(None, None, f"'{name}' is set twice", key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    """Writes the text that `_Loader` made of a number as it was typed, without quotes."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        tag = self.resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
        return self.represent_scalar(tag, text) if tag in _NUMBERS else self.represent_str(text)


_Dumper.add_representer(str, _Dumper.represent_text)


def study_text(keys: Mapping[str, Any]) -> str:
    """Return a study's keys as the text of a study file."""
    return yaml.dump(
        keys, None, _Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100
    )


def load_study(paths: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Study:
    """Read a study. Later files, then `overrides`, are laid over the first, which names it."""
    merged: dict[str, Any] = {"name": _name_after(paths[0]) if paths else "study"}
    trees = {}
    for path in paths:
        trees[path], content = _parse(path)
        merged = overlay(merged, content)
    try:
        study = Study.model_validate(overlay(merged, overrides or {}))
        if study.metrics or any(map(study.custom_systems, study.corpora)):
            Plan(study)  # only planning can check what these name
    except ValidationError as failure:
        # A corpus's own section would repeat the faults of the one that it is laid over.
        places = {error["loc"] for error in failure.errors()}
        errors = [e for e in failure.errors() if not (e["loc"][2:] and e["loc"][2:] in places)]
    except PlanError as failure:
        errors = failure.details
    else:
        return study
    messages = (_describe(error, trees) for error in errors)
    raise LongtailError("\n".join(dict.fromkeys(messages)))


def _name_after(path: Path) -> str:
    """Return a study's default name, such as Etude-1 for "Étude 1.yaml"."""
    unaccented = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", path.stem))
    return re.sub(r"[\s()]+", "-", unaccented).strip("-")


def _parse(path: Path) -> tuple[yaml.Node, dict[str, Any]]:
    text = "\n".join(read_lines(path))
    # Text pasted from a web page has no-break spaces, which YAML takes for part of a key.
    text = re.sub(r"(?m)(?:^|(?<=[:,-]))[ \xa0]+", lambda spaces: " " * len(spaces[0]), text)
    try:
        tree, content = yaml.compose(text, _Loader), yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise LongtailError(f"{path}, line {line}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise LongtailError(f"{path}: {error}") from None
    if tree is None or not isinstance(content, dict):
        raise LongtailError(f"{path}: expected keys such as 'corpora:'")
    return tree, content


def _describe(error: ErrorDetails, trees: Mapping[Path, yaml.Node]) -> str:
    # pydantic puts the chosen member of a union among the keys.
    members = {"transformer", "cgru", "pretrained"} if "model" in error["loc"] else set()
    keys = [key for key in error["loc"] if key not in members and str(key)[:1] not in "<["]
    if error["type"] == "unknown_key":
        keys.append(error["ctx"]["key"])
    found = {path: _follow(tree, keys) for path, tree in reversed(list(trees.items()))}
    found = found or {Path("config"): ([], 0)}  # a study that another Snakefile gives has no file
    path = max(found, key=lambda path: len(found[path][0]))
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "missing":
        message = "this key is required"
    elif error["type"] != "value_error" and isinstance(error["input"], str):
        message += f", not '{error['input']}'"
    if not keys:
        return f"{path}: {message}"
    followed, line = found[path]
    name = ".".join(key for key in keys if isinstance(key, str))
    return f"{path}{f', line {line}' if followed else ''}: {name}: {message}"


def _follow(node: yaml.Node, keys: Sequence[str | int]) -> tuple[list[str | int], int]:
    """Return those of the nested keys that a file has, and the line of the last."""
    followed: list[str | int] = []
    line = 0
    for key in keys:
        if isinstance(key, int):  # a lone value stands for a list of one
            if isinstance(node, yaml.SequenceNode) and key < len(node.value):
                node = node.value[key]
                line = node.start_mark.line + 1
        else:
            pairs = node.value if isinstance(node, yaml.MappingNode) else []
            if not (matches := [pair for pair in pairs if pair[0].value == key]):
                break
            line, node = matches[0][0].start_mark.line + 1, matches[0][1]
        followed.append(key)
    return followed, line
