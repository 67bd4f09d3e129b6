"""Keeps the import paths of earlier releases working, after their names have moved.

Each old module lists the modules that now hold its names. One that still exists is given the
names that it lacks, and one that is gone is made up on import.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

MOVED = {
    "cli.texts": ["cli.reading", "cli.scoring"],
    "corpus.folder": ["corpus.files"],
    "decoding.translator": ["decoding.batching"],
    "settings": ["languages"],
    "steps.jobs": ["study.jobs"],
    "study.adaptive": ["study.presets.adaptive"],
    "study.bmtl": ["study.presets.bmtl"],
    "study.claims": ["analysis.claims"],
    "study.gathering": ["analysis.gathering"],
    "study.measured": ["analysis.measured"],
    "study.scores": ["analysis.scores"],
    "study.session": ["running.session"],
    "study.status": ["running.status", "running.started", "training.monitor"],
    "study.summary": ["analysis.summary", "analysis.examples"],
    "text.processor": ["text.folder"],
    "training.objective": ["training.loss"],
    "training.state": ["training.saved"],
}
RENAMED = {"training.objective": {"Objective": "DecoderLoss"}}


class _Finder(MetaPathFinder):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, name = fullname.partition(".")
        if package != "longtail" or name not in MOVED:
            return None
        spec = PathFinder.find_spec(fullname, path) or ModuleSpec(fullname, None)
        spec.loader = _Forwarder(spec.loader, MOVED[name], RENAMED.get(name, {}))
        return spec


class _Forwarder(Loader):
    def __init__(
        self, own_loader: Loader | None, homes: list[str], renamed: dict[str, str]
    ) -> None:
        self._own_loader, self._homes, self._renamed = own_loader, homes, renamed

    def exec_module(self, module: ModuleType) -> None:
        if self._own_loader:
            self._own_loader.exec_module(module)
        vars(module)["__getattr__"] = lambda name: self._find(module, name)

    def _find(self, module: ModuleType, name: str) -> Any:
        if name == "__all__" or not name.startswith("__"):
            homes = [importlib.import_module(f"longtail.{home}") for home in self._homes]
            names = {
                key: value for own in (*homes[::-1], module) for key, value in vars(own).items()
            }
            names |= {old: names[new] for old, new in self._renamed.items()}
            names["__all__"] = [key for key in names if not key.startswith("_")]
            if name in names:
                return names[name]
        raise AttributeError(f"module '{module.__name__}' has no attribute '{name}'")


def forward_old_paths() -> None:
    sys.meta_path.insert(0, _Finder())
