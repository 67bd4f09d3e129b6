"""What a system learns from: the parts of its `train`, their translations, and its teacher."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from longtail.data.parts import Part, TrainingPart
from longtail.data.settings import Bpe
from longtail.decoding.settings import Search
from longtail.settings import as_list
from longtail.store.fingerprints import text_digest
from longtail.study import forms
from longtail.study.experiment import (
    DataPart,
    Dataset,
    Experiment,
    Member,
    PlannedModel,
    PlannedSearch,
    PlannedVocabulary,
    StoredVocabulary,
    Synthesis,
    SyntheticPairs,
)
from longtail.study.faults import at
from longtail.study.lookups import Lookups
from longtail.study.recipes import overlay
from longtail.study.sources import Sources, unknown_system, without_decoder


class PlannedPart(NamedTuple):
    """A part of `train`, which may have other translations for each seed."""

    keys: forms.PartKeys
    files: Part | None = None
    synthetic: Mapping[int, SyntheticPairs] = {}

    def for_seed(self, seed: int) -> DataPart:
        shared = next(iter(self.synthetic.values()), None)
        return DataPart(self.files, self.synthetic.get(seed, shared), self.keys.tag)


class TrainingData:
    """Adds the datasets of one model to its experiment, and the translations that they need."""

    def __init__(
        self,
        experiment: Experiment,
        homes: Mapping[str, Experiment],
        lookups: Lookups,
        rows: Mapping[str, list[str]],
        sources: Sources,
        model_name: str,
    ) -> None:
        """`sources` are the model's own, which learn here what else it depends on."""
        self._experiment, self._homes, self._lookups, self._rows = experiment, homes, lookups, rows
        self._sources, self._model_name = sources, model_name
        # The systems that translate for this one or teach it, and whether one training does it all.
        self.teachers: dict[str, bool] = {}

    def parts(self, train: Any) -> list[PlannedPart]:
        """Return the parts of `train`, or none if it is just the corpus."""
        parts: list[PlannedPart] = []
        with at("train"):
            if train == []:
                raise ValueError("the list is empty")
            for number, keys in enumerate(as_list(train)):
                with at(number):
                    if (part := self._part(keys)) in parts:
                        raise ValueError("this part is listed twice; give it a 'weight' instead")
                    parts.append(part)
        is_the_corpus = len(parts) == 1 and parts[0].for_seed(0) == DataPart()
        return [] if is_the_corpus else parts

    def _part(self, given: Any) -> PlannedPart:
        keys = {given: None} if given == forms.CORPUS else given
        if not isinstance(keys, Mapping):
            raise ValueError(f"expected '{forms.CORPUS}', or keys such as 'tsv' or 'translate'")
        if forms.CORPUS in keys:
            return PlannedPart(forms.CorpusPart.model_validate(keys))
        if "translate" in keys or "with" in keys:
            return self._translated_part(forms.TranslatedPart.model_validate(keys))
        common = {key: keys[key] for key in keys if key in forms.PartKeys.model_fields}
        files = TypeAdapter(TrainingPart).validate_python(
            {key: keys[key] for key in keys if key not in common}
        )
        return PlannedPart(forms.PartKeys.model_validate(common), files)

    def _translated_part(self, part: forms.TranslatedPart) -> PlannedPart:
        """Plan the translation in the experiment of the system that makes it."""
        home = self._home_of(part.system)
        with at("with"):
            if not home:
                raise ValueError(unknown_system(part.system, list(self._homes)))
            sources = Sources(home, self._lookups, self._rows, None, part.search)
            found = sources.each_search(part.system)
        with at("search"):
            inherited = dict(found[0].search)
            search = Search.model_validate(overlay(inherited, part.search))
        with at("translate"):
            if not home.corpus.cleaning.allows("wrong-language"):
                self._lookups.check_language(part.text, home.corpus.languages[0])
        members = tuple(member for one in found for member in one.members)
        seeds = self._seeds_that_teach(part.system, members, sources.seeds)
        decoding = found[0].decoding if len(found) == 1 else None

        # These names must not change when a grid is decided, so they follow from the keys as typed.
        file = part.file and Path(part.file.member or part.file.path or part.file.url or "").name
        text = _named_after(file or forms.CORPUS, part.text.model_dump(mode="json"))
        name = _named_after(
            f"{part.system}-{file or forms.CORPUS}", [text, part.search, part.shards]
        )
        planned = PlannedSearch(members, search, decoding, seeds)
        home.monolingual[text] = part.text
        home.synthetic[name] = Synthesis(text, part.system, planned, part.shards)
        home.awaits[name] = tuple(dict.fromkeys(sources.awaits))
        by_seed = {seed: SyntheticPairs(home.name, name, seed) for seed in seeds}
        return PlannedPart(part, synthetic=by_seed)

    def with_teacher(self, model: PlannedModel, name: str) -> PlannedModel:
        """Return the model with the teacher of its word-level distillation."""
        if (self._home_of(name) or self._experiment) is not self._experiment:
            raise ValueError(f"'{name}' translates the other way")
        seed = self._sources.first_seed
        sources = Sources(self._experiment, self._lookups, self._rows, seed, will_search=False)
        searches = sources.searches_of(name).values()
        if any(len(search.members) > 1 for search in searches):
            raise ValueError(f"'{name}' is an ensemble, which can teach only by its translations")
        members = [search.members[0] for search in searches]
        taught = {members[0].source, *(member.target for member in members)}
        learnt = {model.source, *model.targets.values()}
        # A model folder's subwords are compared when the training starts.
        if all(isinstance(bpe, Bpe) for bpe in taught | learnt) and not learnt <= taught:
            raise ValueError(f"'{name}' has other subwords; give both systems the same 'bpe'")
        self._sources.awaits += sources.awaits
        seeds = self._seeds_that_teach(name, members, sources.seeds)
        return replace(model, teacher=members[0], teacher_seed=None if seeds[1:] else seeds[0])

    def _seeds_that_teach(
        self, system: str, members: Sequence[Member], seeds: tuple[int, ...]
    ) -> tuple[int, ...]:
        """Each seed learns from the same seed of the other system, unless that has only one."""
        folders = [m.target.folder for m in members if isinstance(m.target, StoredVocabulary)]
        is_trained = any(member.model for member in members)
        if not (is_trained or any("{seed}" in folder for folder in folders)):
            seeds = seeds[:1]
        if len(seeds) > 1:
            self._sources.seeds = tuple(seed for seed in self._sources.seeds if seed in seeds)
        self.teachers[system] = is_trained and len(seeds) == 1
        return seeds

    def _home_of(self, row: str) -> Experiment | None:
        return self._homes.get(row) or self._homes.get(without_decoder(row))

    def trained_on(
        self,
        model: PlannedModel,
        empty: Dataset,
        parts: list[PlannedPart],
        grown: str | None = None,
    ) -> PlannedModel:
        """Give the model a dataset of these parts: one for each seed, if their translations differ.

        `grown` is a parent's dataset that has added characters to the vocabularies.
        """

        def dataset_for(seed: int) -> Dataset:
            dataset = replace(empty, parts=tuple(part.for_seed(seed) for part in parts) or None)
            earlier = self._experiment.datasets[grown] if grown else None
            is_same = earlier and replace(earlier, extends=None) == dataset
            return earlier if earlier and is_same else replace(dataset, extends=grown)

        if not any(len(part.synthetic) > 1 for part in parts):
            return replace(model, dataset=self.name_of(dataset_for(model.seeds[0])))
        names = {seed: self.name_of(dataset_for(seed), f".seed{seed}") for seed in model.seeds}
        return replace(model, dataset=names[model.seeds[0]], datasets=names)

    def new_dataset(
        self, source: PlannedVocabulary, targets: Iterable[PlannedVocabulary]
    ) -> Dataset:
        return Dataset(source, tuple(targets), None, self._sources.first_seed)

    def has_added_characters(self, model: PlannedModel) -> bool:
        dataset = self._experiment.datasets[model.dataset] if model.dataset else None
        return bool(dataset and (dataset.adds_characters or dataset.extends))

    def name_of(self, wanted: Dataset, suffix: str = "") -> str:
        """Return the name of a dataset, which systems on the same pairs and subwords share."""
        datasets, awaits = self._experiment.datasets, self._experiment.awaits
        for name, dataset in datasets.items():
            # Which datasets are alike may change when a grid is decided, and their names must not.
            if dataset == wanted and not (self._sources.awaits or awaits[name]):
                return name
        name = self._model_name + suffix
        datasets[name], awaits[name] = wanted, tuple(dict.fromkeys(self._sources.awaits))
        return name


def _named_after(label: str, settings: Any) -> str:
    """Return a folder's name that people can read, and that other settings do not share."""
    key = text_digest(json.dumps(settings, sort_keys=True, default=str))[:8]
    return f"{re.sub(r'[^A-Za-z0-9_.+-]', '_', label).lstrip('.')[:100]}-{key}"
