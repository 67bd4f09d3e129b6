"""A study's named systems, checked and added to an experiment."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError
from typing import Any, TypeVar

from longtail.methods.kinds import Augmentation, Combination, Decoding, Metric, Objective
from longtail.methods.naming import is_built_in, metric_key
from longtail.metrics.names import LENGTH_RATIO, STANDARD_METRICS
from longtail.settings import as_list
from longtail.study import forms
from longtail.study.building import Builder
from longtail.study.experiment import Experiment, System
from longtail.study.faults import at
from longtail.study.grids import grid_points
from longtail.study.lookups import Lookups
from longtail.study.recipes import overlay
from longtail.study.sources import names_in, unknown_system, without_decoder

SystemKeys = Mapping[str, Mapping[str, Any]]  # each system's keys, as the study file has them

_ORIGINS = ("from", "models", "combine")  # the keys that name what a system is made of
# The kinds of method, by their sections.
_KINDS = {
    "objective": Objective,
    "augmentation": Augmentation,
    "decoding": Decoding,
    "": Combination,
}
# scores.tsv uses these names for other things.
_TAKEN_METRIC_NAMES = re.compile(
    r"ttr|hdd|mtld|parameters|delta|alpha|(min|max)_weight|(gain|p|sign|word)(_.*)?|.*_(half|decile\d+)"
)


_Node = TypeVar("_Node")


def add_systems(
    experiments: Sequence[Experiment],
    systems: SystemKeys,
    metrics: Sequence[Any] = (),
    lookups: Lookups | None = None,
) -> dict[str, list[str]]:
    """Add each system to a corpus's forward or reverse experiment, and return the rows of each."""
    return _Planner(experiments, systems, lookups or Lookups()).plan(metrics)


class _Planner:
    def __init__(
        self, experiments: Sequence[Experiment], systems: SystemKeys, lookups: Lookups
    ) -> None:
        self._experiment, self._reverse = experiments
        self._given, self._lookups = systems, lookups
        self._homes: dict[str, Experiment] = {}  # the experiment of each system
        self._rows: dict[str, list[str]] = {}
        self._first_metric = "bleu"

    def plan(self, metrics: Sequence[Any]) -> dict[str, list[str]]:
        with at("metrics"):
            names = [self._add_metric(metric) for metric in metrics]
        self._experiment.listed_metrics += names
        self._first_metric = names[0] if names else "bleu"

        whole = {}
        for name in self._given:
            with at(*self._place(name)):
                whole[name] = self._with_like(name, [])
        ordered = self._in_order(whole)
        for name in ordered:
            with at(*self._place(name)):
                self._homes[name] = self._home_of(whole[name])
        for name in ordered:
            with at(*self._place(name)):
                self._add(name, self._with_control_checked(name, whole[name]))
        for name in whole:
            with at(*self._place(name), "against"):
                for row in self._rows[name]:
                    self._set_control(name, row)
        for name in self._experiment.outside:
            with at(*self._place(name), "translations"):
                self._check_that_dev_can_be_named(name)

        # The tables list the systems in the order of the study file.
        for name in whole:
            for row in self._rows[name]:
                self._homes[name].systems[row] = self._homes[name].systems.pop(row)
        return self._rows

    def _place(self, name: str) -> tuple[str, ...]:
        is_under_corpus = name in (self._experiment.corpus.systems or {})
        return (
            ("corpora", self._experiment.name, "systems", name)
            if is_under_corpus
            else ("systems", name)
        )

    def _with_like(self, name: str, waiting: list[str]) -> dict[str, Any]:
        keys = dict(self._given[name])
        if (like := keys.get("like")) is None:
            return keys
        if like in waiting:
            raise ValueError(f"'like' goes round in a circle: {', '.join([*waiting, name])}")
        if not isinstance(like, str) or like not in self._given:
            with at("like"):
                raise ValueError(unknown_system(str(like), list(self._given)))
        other = self._with_like(like, [*waiting, name])
        if other.get("against") == name:
            del other["against"]
        for section in ("objective", "augmentation", "decoding"):
            if isinstance(other.get(section), str):  # so that settings can be laid over the name
                other[section] = {"use": other[section]}
        use = other.get("use", forms.DEFAULT_COMBINATION)
        if "combine" in other and keys.get("use", use) != use:  # its settings are not this one's
            other = {key: other[key] for key in other if key in forms.Combined.model_fields}
        merged: dict[str, Any] = overlay(other, keys)
        return merged

    def _in_order(self, whole: SystemKeys) -> list[str]:
        """Put each system after those that it builds on."""
        try:
            return after_their_needs(whole, lambda name: self._needs(whole[name]))
        except CycleError as error:
            chain = error.args[0]
            with at(*self._place(chain[-1])):
                raise ValueError(f"builds on itself: {' needs '.join(chain)}") from None

    def _needs(self, keys: Mapping[str, Any]) -> Iterable[str]:
        choose = keys.get("choose")
        chooses_by_control = isinstance(choose, Mapping) and choose.get("max_loss")
        yield from self._named_under(keys, *_ORIGINS, *(["against"] if chooses_by_control else []))
        for section, key in (("train", "with"), ("objective", "teacher")):
            for inner in as_list(keys.get(section)):
                yield from self._named_under(inner, key) if isinstance(inner, Mapping) else ()

    def _named_under(self, keys: Mapping[str, Any], *wanted: str) -> list[str]:
        """Return the systems that these keys name, as a whole or by one of their decoders."""
        names = (name for key in wanted for name in names_in(keys.get(key)))
        owners = (name if name in self._given else without_decoder(name) for name in names)
        return [owner for owner in owners if owner in self._given]

    def _home_of(self, keys: Mapping[str, Any]) -> Experiment:
        """A system translates in the direction of those that it is made of, if it has any."""
        is_reverse = forms.AnySystem.model_validate({"reverse": keys.get("reverse")}).reverse
        for origin in self._named_under(keys, *_ORIGINS):
            if is_reverse is None:
                is_reverse = self._homes[origin] is self._reverse
            elif is_reverse != (self._homes[origin] is self._reverse):
                raise ValueError(f"cannot build on '{origin}', which translates the other way")
        if is_reverse and keys.get("translations"):
            raise ValueError("'translations' takes no 'reverse'; score them with `longtail score`")
        return self._reverse if is_reverse else self._experiment

    def _with_control_checked(self, name: str, keys: Mapping[str, Any]) -> Mapping[str, Any]:
        """Refuse a control in the other direction, or drop it if it only came through `like`."""
        for control in self._named_under(keys, "against"):
            if self._homes[control] is self._homes[name]:
                continue
            if "against" not in self._given[name]:
                return {**keys, "against": None}
            with at("against"):
                raise ValueError(
                    f"'{control}' translates {'-'.join(self._homes[control].corpus.languages)} and "
                    f"'{name}' the other way, so their scores cannot be compared"
                )
        return keys

    def _add(self, name: str, keys: Mapping[str, Any]) -> None:
        experiment = self._homes[name]
        common = {key: keys[key] for key in keys if key in forms.AnySystem.model_fields}
        system = forms.AnySystem.model_validate(common)
        with at("metric"):
            metric = self._metric_named(system.metric) if system.metric else self._first_metric
        with at("choose"):
            by = self._metric_named(system.choose.by) if system.choose.by else None
            max_loss = {self._metric_named(m): loss for m, loss in system.choose.max_loss.items()}
            if max_loss and not system.against:
                raise ValueError("'max_loss' is measured from the control, so it needs 'against'")

        points: dict[str, dict[str, dict[str, str]]] = {}  # by row, and then by candidate
        with_lengths = _with_length_grid(keys, self._lookups.answers.length_penalties)
        for point in grid_points(with_lengths, self._list_settings):
            outputs = Builder(self._homes, self._lookups, self._rows, name, point).build()
            if points and set(points) != {name + row for row in outputs}:
                raise ValueError("all the points of a grid must have the same decoders")
            for row, output in outputs.items():
                points.setdefault(name + row, {})[output] = point.chosen
        for row, grid in points.items():
            if len(grid) > 1 and LENGTH_RATIO in (by or metric, *max_loss):
                raise ValueError(
                    "length-ratio cannot decide a grid, as longer is not better; "
                    "put another metric first"
                )
            if row in experiment.systems or (row in experiment.outputs and row not in grid):
                raise ValueError(f"the name '{row}' is taken; choose another")
            if taken := grid.keys() & experiment.systems.keys():
                raise ValueError(f"a point of its grid is named '{taken.pop()}', as a system is")
            experiment.systems[row] = System(
                tuple(grid), metric, system.against, by, max_loss, grid
            )
        self._rows[name] = list(points)

    def _set_control(self, name: str, row: str) -> None:
        """Where a system has several decoders, each is compared with the control's like one."""
        systems = self._homes[name].systems
        if not (against := systems[row].against):
            return
        control = next(filter(systems.get, (against + row.removeprefix(name), against)), None)
        if not control and against in self._rows:
            raise ValueError(f"name one of {', '.join(self._rows[against])}")
        if not control:
            raise ValueError(unknown_system(against, list(systems)))
        if control == row:
            raise ValueError("a system cannot be its own control")
        systems[row] = replace(systems[row], against=control)
        if not self._homes[name].shared_seeds(row):
            raise ValueError(f"'{name}' and '{against}' have no seed in common")

    def _check_that_dev_can_be_named(self, name: str) -> None:
        user = self._experiment.use_of_dev(name)
        if user and "{set}" not in self._experiment.outside[name]:
            raise ValueError(
                f"needs {{set}} in its path, since '{user}' is tuned on its translation of 'dev'"
            )

    def _list_settings(self, section: str, use: str) -> list[str]:
        if section not in _KINDS:
            return []
        with at(*filter(None, [section]), "use"):
            return self._lookups.list_settings(_KINDS[section], use)

    def _metric_named(self, text: str) -> str:
        name = metric_key(text)
        return name if name in self._experiment.metrics else self._add_metric(text)

    def _add_metric(self, given: Any) -> str:
        keys = dict(given) if isinstance(given, Mapping) else {"use": given}
        name = metric_key(str(keys.pop("name", None) or keys.get("use")))
        if name in STANDARD_METRICS and keys.keys() == {"use"} and is_built_in(str(keys["use"])):
            return name
        named = self._lookups.method(Metric, keys)[0]
        is_taken = name in STANDARD_METRICS or _TAKEN_METRIC_NAMES.fullmatch(name)
        if is_taken or self._experiment.metrics.setdefault(name, named) != named:
            raise ValueError(f"the name '{name}' is taken; give {named.use} another, with 'name'")
        return name


def _with_length_grid(keys: Mapping[str, Any], penalties: list[float]) -> Mapping[str, Any]:
    """`recipe: auto` chooses the length penalty on dev, unless the system gives one."""
    search = keys.get("search") or {}
    if not (forms.is_auto(keys) and isinstance(search, Mapping)):
        return keys
    return {**keys, "search": {"length_penalty": penalties, **search}}


def after_their_needs(
    nodes: Iterable[_Node], needs: Callable[[_Node], Iterable[_Node]]
) -> list[_Node]:
    """Return the nodes and all that they need, each after its needs.

    Unlike graphlib's, this order moves nothing that need not move. A cycle's error holds its chain.
    """
    ordered: dict[_Node, None] = {}

    def visit(node: _Node, waiting: list[_Node]) -> None:
        if node in waiting:
            raise CycleError([*waiting, node])
        if node not in ordered:
            for needed in needs(node):
                visit(needed, [*waiting, node])
            ordered[node] = None

    for node in nodes:
        visit(node, [])
    return list(ordered)
