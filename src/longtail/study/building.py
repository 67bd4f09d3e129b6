"""One point of a system, turned into the model, search or other job that translates for it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from longtail.data.settings import Bpe
from longtail.decoding.settings import PAPER_SEARCH
from longtail.methods.kinds import Augmentation, Decoding, Objective
from longtail.methods.kinds import Combination as CombinationMethod
from longtail.methods.naming import NamedMethod
from longtail.methods.objectives._frequency import FrequencyWeights
from longtail.methods.objectives.distillation import Distillation
from longtail.models.settings import PretrainedSettings
from longtail.settings import Side
from longtail.study import forms, recipes
from longtail.study.experiment import (
    Combination,
    Experiment,
    Member,
    PlannedModel,
    PlannedSearch,
    PlannedVocabulary,
    StoredVocabulary,
)
from longtail.study.faults import at
from longtail.study.forms import Pretrained
from longtail.study.grids import Point
from longtail.study.lookups import Lookups
from longtail.study.recipes import overlay, overlay_training
from longtail.study.sources import Sources, names_in
from longtail.study.training_data import PlannedPart, TrainingData

# A system has one row in the tables, or one for each decoder. These are the outputs of one point,
# by what the row's name adds to the system's: nothing, or such as "-bpe1000".
Outputs = dict[str, str]

_MAY_CHANGE_IN_FINE_TUNING = {
    *("dropout", "attention_dropout", "activation_dropout"),
    *("output_bias", "lexical_module"),  # these may be added
}


class Builder:
    """Adds one point to an experiment. The systems that it names must be there already."""

    def __init__(
        self,
        homes: Mapping[str, Experiment],
        lookups: Lookups,
        rows: Mapping[str, list[str]],
        system: str,
        point: Point,
    ) -> None:
        """`homes` holds each system's experiment, which is the forward or the reverse one."""
        self._lookups = lookups
        self._experiment = experiment = homes[system]
        self._keys: dict[str, Any] = point.keys
        self._name, self._model_name = point.name(system), point.name(system, with_search=False)
        self._sources = Sources(
            experiment, lookups, rows, self._keys.get("seeds"), self._keys.get("search")
        )
        self._data = TrainingData(experiment, homes, lookups, rows, self._sources, self._model_name)

    def build(self) -> Outputs:
        builders = {
            forms.FromScratch: self._from_scratch,
            forms.FineTuned: self._fine_tuned,
            forms.Searched: self._searched,
            forms.AsPublished: self._as_published,
            forms.Combined: self._combined,
            forms.Outside: self._outside,
        }
        outputs = builders[forms.form_of(self._keys)]()
        for name in (self._name, self._model_name, *outputs.values()):
            self._experiment.awaits[name] = tuple(dict.fromkeys(self._sources.awaits))
        return outputs

    def _from_scratch(self) -> Outputs:
        model = self._keys.get("model")
        is_cgru = isinstance(model, Mapping) and str(model.get("architecture")) == "cgru"
        architecture = "cgru" if is_cgru else "transformer"
        defaults: dict[str, Any] = {
            "model": {"architecture": "transformer"},
            "training": recipes.ADAPTIVE_TRAINING,
            "search": dict(PAPER_SEARCH[architecture]),
        }
        merges = None
        if forms.is_auto(self._keys):
            sized = self._sources.sizing(self._model_name, architecture, self._keys.get("training"))
            merges = sized.merges
            defaults |= {"model": sized.model, "training": sized.training}
            defaults["search"]["bar_loops"] = True
        system = forms.FromScratch.model_validate(self._over(defaults))
        if isinstance(system.model, PretrainedSettings):
            raise ValueError("to start from a pretrained model, name it with the key 'pretrained'")
        bpe = system.bpe

        def vocabulary(side: Side, size: int | None) -> Bpe:
            if size or not merges or "size" in bpe.model_fields_set:
                return Bpe.of(side, size or bpe.size, bpe.unit, bpe.joint)
            return Bpe.of(side, merges, "merges", bpe.joint).model_copy(update={"auto": True})

        targets = [vocabulary("target", size) for size in bpe.decoders or [None]]
        by_row = {f"-{target.decoder}" if bpe.decoders else "": target for target in targets}
        parts = self._data.parts(system.train)
        planned = self._planned_model(system, vocabulary("source", bpe.source), by_row, parts)
        if parts:
            # The vocabulary stays the control's. The reversible tokeniser's spells any character.
            dataset = self._data.new_dataset(planned.source, targets)
            dataset = replace(dataset, adds_characters=self._experiment.corpus.tokeniser == "moses")
            planned = self._data.trained_on(planned, dataset, parts)
        return self._add_model(replace(planned, recipe=system.recipe))

    def _fine_tuned(self) -> Outputs:
        with at("from"):
            searches = self._sources.searches_of(str(self._keys["from"]), to_train=True)
        inherited = next(iter(searches.values()))
        origin = inherited.members[0]
        parent = self._experiment.models[origin.model] if origin.model else None
        folder = None
        if parent:
            architecture = parent.architecture
        else:
            assert isinstance(origin.source, StoredVocabulary)
            folder = origin.source.folder
            architecture = self._sources.description(folder).architecture
        training = dict(parent.training) if parent else recipes.ADAPTIVE_TRAINING
        changes: Mapping[str, Any] = recipes.FINE_TUNING
        if parent and parent.recipe == "auto":
            changes = self._lookups.fine_tuning(
                self._experiment.name, self._model_name, parent.training
            )
        defaults = self._inherited(inherited) | {
            "model": dict(architecture),
            "training": overlay(training, changes),
        }
        system = forms.FineTuned.model_validate(self._over(defaults))
        if not (system.checkpoint or system.training.patience):
            system = system.model_copy(update={"checkpoint": origin.checkpoint})
        changed = {key for key, value in system.model if value != getattr(architecture, key, None)}
        fixed = changed - _MAY_CHANGE_IN_FINE_TUNING
        if getattr(architecture, "lexical_module", False):
            fixed |= changed & {"lexical_module"}
        if fixed:
            with at("model"):
                raise ValueError(f"'{min(fixed)}' cannot differ from that of '{system.origin}'")

        targets = {row: search.members[0].target for row, search in searches.items()}
        start_seed = self._sources.branch_into(system.seeds) if parent else None
        parts = self._data.parts(system.train)
        model = self._planned_model(system, origin.source, targets, parts)
        model = replace(model, start=origin.model, start_seed=start_seed, start_folder=folder)
        if parent:
            model = replace(model, recipe=parent.recipe)
        from_best = origin.checkpoint == "best"
        if parent and from_best != (model.checkpoint == "best"):
            model = replace(model, start_checkpoint="best" if from_best else "last")
        dataset = self._data.new_dataset(origin.source, targets.values())
        if isinstance(architecture, PretrainedSettings):
            dataset = replace(dataset, adds_characters=system.add_characters)
        grown = parent.dataset if parent and self._data.has_added_characters(parent) else None
        if parts or grown or isinstance(origin.source, StoredVocabulary):
            model = self._data.trained_on(model, dataset, parts, grown)
        return self._add_model(model)

    def _planned_model(
        self,
        system: forms.Trained,
        source: PlannedVocabulary,
        targets: Mapping[str, PlannedVocabulary],
        parts: list[PlannedPart],
    ) -> PlannedModel:
        if system.loss_weights and len(system.loss_weights) != len(targets):
            raise ValueError(f"'loss_weights' needs one for each of {len(targets)} decoders")
        named, objective = None, Objective()
        if system.objective:
            with at("objective"):
                named, objective = self._lookups.method(Objective, system.objective)
        fields = type(system.model).model_fields
        needed = {key: value for key, value in objective.MODEL.items() if key in fields}
        weights = [part.keys.weight for part in parts]
        model = PlannedModel(
            architecture=system.model.model_copy(update=needed),
            training=system.training,
            source=source,
            targets={self._model_name + row: target for row, target in targets.items()},
            # A training that stops early has gone past its best checkpoint.
            checkpoint=system.checkpoint or ("best" if system.training.patience else "last"),
            search=system.search,
            seeds=(),  # a teacher may have a say in them
            weighting=objective.weighting if isinstance(objective, FrequencyWeights) else None,
            loss=objective.fused_terms().model_copy(update={"shares": system.loss_weights}),
            selection=system.selection,
            token_weights=named if objective.defines("token_weights") else None,
            objective=named if objective.runs_in_training() else None,
            objective_version=objective.VERSION,
            decoding=self._decoding(system.decoding),
            augmentations=self._augmentations(system.augmentation),
            part_weights=tuple(weight or 1.0 for weight in weights) if any(weights) else None,
        )
        if isinstance(objective, Distillation):
            with at("objective", "teacher"):
                model = self._data.with_teacher(model, objective.teacher)
        seeds, teachers = self._seeds_of(system), self._data.teachers
        once = [name for name, is_shared in teachers.items() if is_shared and seeds[1:]]
        return replace(model, seeds=seeds, taught_by=tuple(teachers), taught_once=tuple(once))

    def _augmentations(self, keys: Mapping[str, Any] | str | None) -> tuple[NamedMethod, ...]:
        if not keys:
            return ()
        with at("augmentation"):
            if not isinstance(keys, Mapping | str):
                raise ValueError("'then' takes one more augmentation, as in {use: bpe-dropout}")
            first = {"use": keys} if isinstance(keys, str) else dict(keys)
            following = first.pop("then", None)
            named, _ = self._lookups.method(Augmentation, first)
        return named, *self._augmentations(following)

    def _add_model(self, model: PlannedModel) -> Outputs:
        rows = {name.removeprefix(self._model_name): bpe for name, bpe in model.targets.items()}
        if self._name == self._model_name:
            self._experiment.add_model(self._name, model)
            return {row: self._name + row for row in rows}

        # The grid is over searches too, and those share one model.
        earlier = self._experiment.models.get(self._model_name)
        if not earlier or _as_trained(earlier) != _as_trained(model):
            self._experiment.add_model(self._model_name, model, translates=False)
        for row, target in rows.items():
            member = Member(model.source, target, self._model_name, model.checkpoint, model.dataset)
            search = PlannedSearch((member,), model.search, model.decoding, model.seeds)
            self._experiment.add_search(self._name + row, search, self._model_name + row)
        return {row: self._name + row for row in rows}

    def _searched(self) -> Outputs:
        with at("models"):
            names = names_in(self._keys["models"])
            found = [search for name in names for search in self._sources.each_search(name)]
            if not (members := [member for search in found for member in search.members]):
                raise ValueError("needs one or more systems or model folders")
        defaults = self._inherited(found[0])
        if len(found) > 1:
            defaults.pop("decoding", None)
        system = forms.Searched.model_validate(self._over(defaults))
        if system.checkpoint:
            members = [replace(member, checkpoint=system.checkpoint) for member in members]
        return self._add_search(members, system)

    def _as_published(self) -> Outputs:
        defaults = {"search": dict(PAPER_SEARCH["pretrained"])}
        system = forms.AsPublished.model_validate(self._over(defaults))
        model = Pretrained(**{key: getattr(system, key) for key in Pretrained.model_fields})
        known = self._experiment.pretrained
        name = next((name for name in known if known[name] == model), self._model_name)
        known[name] = model
        with at("pretrained"):
            folder = self._lookups.converted_folder(self._experiment.name, name, model)
        [search] = self._sources.each_search(str(folder))
        return self._add_search(list(search.members), system)

    def _add_search(
        self, members: list[Member], system: forms.Searched | forms.AsPublished
    ) -> Outputs:
        first, decoding = members[0], self._decoding(system.decoding)
        if decoding and not first.model:  # a way of decoding may look at the training data
            dataset = self._data.new_dataset(first.source, [first.target])
            members[0] = replace(first, dataset=self._data.name_of(dataset))
        search = PlannedSearch(tuple(members), system.search, decoding, self._seeds_of(system))
        self._experiment.add_search(self._name, search)
        return {"": self._name}

    def _combined(self) -> Outputs:
        common = {key: self._keys[key] for key in self._keys if key in forms.Combined.model_fields}
        system = forms.Combined.model_validate(common)
        with at("combine"):
            inputs = tuple(
                self._sources.winner(self._sources.one_row(name)) for name in system.combine
            )
        settings = {key: value for key, value in self._keys.items() if key not in common}
        named, method = self._lookups.method(CombinationMethod, settings | {"use": system.use})
        wanted = method.wanted_language_model()
        language_model = str(wanted) if isinstance(wanted, Path) else wanted
        planned = Combination(named.use, inputs, named, language_model, method.needs_dev())
        self._experiment.add_combination(self._name, planned, self._seeds_of(system))
        return {"": self._name}

    def _outside(self) -> Outputs:
        system = forms.Outside.model_validate(self._keys)
        if "{set}" not in system.translations and len(self._experiment.corpus.test) > 1:
            with at("translations"):
                raise ValueError("needs {set} in its path, for each test set's name")
        self._experiment.add_outside(self._name, system.translations, self._seeds_of(system))
        if not system.check:
            self._experiment.unchecked.add(self._name)
        return {"": self._name}

    def _over(self, defaults: Mapping[str, Any]) -> Any:
        """Lay the system's keys over defaults. A key with nothing under it keeps its default."""
        given = {k: v for k, v in self._keys.items() if v is not None or k == "decoding"}
        merged = overlay(defaults, given)
        if "training" in defaults:
            merged["training"] = overlay_training(defaults["training"], given.get("training"))
        return merged

    def _inherited(self, search: PlannedSearch) -> dict[str, Any]:
        keys: dict[str, Any] = {"search": dict(search.search)}
        if search.decoding:
            keys["decoding"] = {"use": search.decoding.use, **search.decoding.settings}
        return keys

    def _decoding(self, keys: Mapping[str, Any] | None) -> NamedMethod | None:
        with at("decoding"):
            return self._lookups.method(Decoding, keys)[0] if keys else None

    def _seeds_of(self, system: forms.AnySystem) -> tuple[int, ...]:
        with at("seeds"):
            if stray := set(system.seeds or ()) - set(self._sources.seeds):
                raise ValueError(
                    f"{stray.pop()} is not a seed of the study and of all that this builds on"
                )
            if not self._sources.seeds:
                raise ValueError("the systems that this one builds on have no seed in common")
        return system.seeds or self._sources.seeds


def _as_trained(model: PlannedModel) -> dict[str, Any]:
    """Return all of a model but how it translates."""
    ignored = ("search", "decoding", "checkpoint", "start_checkpoint")
    return {key: value for key, value in vars(model).items() if key not in ignored}
