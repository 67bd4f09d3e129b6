"""All that a program can rely on in the installed longtail: names, arguments, flags and keys."""

import ast
import importlib
import inspect
import pkgutil
import typing
from pathlib import Path

import typer.main
from pydantic import BaseModel

import longtail
from longtail.cli import app
from longtail.study.schema import Study


def parameters(function):
    """`name=` has a default, and `*name` is given by keyword only. None if it is no function."""
    if isinstance(function, type) and issubclass(function, BaseModel):
        fields = function.model_fields.items()
        return [f"*{f.alias or name}{'' if f.is_required() else '='}" for name, f in fields]
    try:
        found = inspect.signature(getattr(function, "py_func", function)).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        f"{'*' if p.kind == p.KEYWORD_ONLY else ''}{p.name}{'' if p.default is p.empty else '='}"
        for p in found
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]


def _defined_names(statements):
    for node in statements:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.Assign):
            targets = (name for target in node.targets for name in ast.walk(target))
            yield from ((name.id, node) for name in targets if isinstance(name, ast.Name))
        elif isinstance(node, ast.AnnAssign) and node.value:
            yield node.target.id, node


def python_names():
    found = {}
    for info in pkgutil.walk_packages(longtail.__path__, "longtail."):
        if "._" in info.name:
            continue
        module = importlib.import_module(info.name)
        for name, node in _defined_names(ast.parse(Path(module.__file__).read_text()).body):
            if name.startswith("_") or name == "log":
                continue
            own = getattr(module, name)
            is_callable = isinstance(node, ast.FunctionDef | ast.ClassDef)
            found[f"{info.name}:{name}"] = parameters(own) if is_callable else None
            members = node.body if isinstance(node, ast.ClassDef) else []
            for member in (m.name for m in members if isinstance(m, ast.FunctionDef)):
                if not member.startswith("_"):
                    found[f"{info.name}:{name}.{member}"] = parameters(getattr(own, member))
    return found


def flags():
    commands = typer.main.get_command(app).commands.items()
    return {
        f"longtail {name}": [flag for p in command.params for flag in (*p.opts, *p.secondary_opts)]
        for name, command in commands
    }


def study_keys(kind=Study, prefix=""):
    """Dotted keys, and after `=` each word that a key takes."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            key = f"{prefix}.{field.alias or name}".lstrip(".")
            yield key
            yield from study_keys(field.annotation, key)
    elif typing.get_origin(kind) is typing.Literal:
        yield from (f"{prefix}={word}" for word in typing.get_args(kind))
    else:
        for inner in typing.get_args(kind):
            yield from study_keys(inner, prefix)


def public_interface():
    return python_names() | flags() | {"study keys": sorted(set(study_keys()))}
