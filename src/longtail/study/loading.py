"""Reading a study file, with errors that name the file, the line and the key."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from longtail.errors import LongtailError
from longtail.lines import read_lines
from longtail.study.schema import Study

_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"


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


def load_study(paths: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Study:
    """Later files, then `overrides`, are laid over the first, which also gives the default name."""
    merged: dict[str, Any] = {"name": paths[0].stem}
    trees = {}
    for path in paths:
        trees[path], content = _parse(path)
        merged = _merge(merged, content)
    try:
        return Study.model_validate(_merge(merged, overrides or {}))
    except ValidationError as failure:
        messages = (_describe(error, trees) for error in failure.errors())
        raise LongtailError("\n".join(dict.fromkeys(messages))) from None


def _parse(path: Path) -> tuple[yaml.Node, dict[str, Any]]:
    text = "\n".join(read_lines(path))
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


def _merge(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merge(base[key], value) if nested else value
    return merged


def _describe(error: ErrorDetails, trees: Mapping[Path, yaml.Node]) -> str:
    # pydantic puts the chosen member of a union among the keys.
    members = {"transformer", "cgru"} if "model" in error["loc"] else set()
    keys = [str(key) for key in error["loc"] if key not in members and str(key)[:1] not in "<["]
    if error["type"] == "unknown_key":
        keys.append(error["ctx"]["key"])
    found = {path: _follow(tree, keys) for path, tree in reversed(list(trees.items()))}
    path = max(found, key=lambda path: found[path][0])
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "missing":
        message = "this key is required"
    elif error["type"] != "value_error" and isinstance(error["input"], str):
        message += f", not '{error['input']}'"
    if not keys:
        return f"{path}: {message}"
    depth, line = found[path]
    return f"{path}{f', line {line}' if depth else ''}: {'.'.join(keys)}: {message}"


def _follow(node: yaml.Node, keys: Sequence[str]) -> tuple[int, int]:
    """How many of the nested keys a file has, and the line of the last."""
    line = 0
    for depth, key in enumerate(keys):
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        if not (matches := [pair for pair in pairs if pair[0].value == key]):
            return depth, line
        line, node = matches[0][0].start_mark.line + 1, matches[0][1]
    return len(keys), line
