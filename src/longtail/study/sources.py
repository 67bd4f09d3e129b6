"""What a system builds on: the earlier systems and the model folders that its keys name."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from longtail.decoding.settings import PAPER_SEARCH, Search
from longtail.methods.naming import NamedMethod
from longtail.models.files import ModelDescription
from longtail.settings import as_list
from longtail.study.auto import Sizing
from longtail.study.experiment import (
    CORPUS_SIZE,
    Experiment,
    Member,
    PlannedSearch,
    StoredVocabulary,
)
from longtail.study.layout import fill_in
from longtail.study.lookups import Lookups


class Sources:
    """Finds the system or model folder that a name stands for, and notes what depends on it."""

    def __init__(
        self,
        experiment: Experiment,
        lookups: Lookups,
        rows: Mapping[str, list[str]],
        seeds: Any,
        search: Any = None,
        will_search: bool = True,
    ) -> None:
        """`rows` holds each earlier system's rows. `seeds` and `search` are the point's keys.

        Sources that will not search, as a teacher does not, need wait for no choice among searches.
        """
        self._experiment, self._lookups, self._rows = experiment, lookups, rows
        given = search if isinstance(search, dict) else ()
        self._set_keys = {f"search.{k}" for k in (given if will_search else Search.model_fields)}
        self.first_seed = next(iter(names_in(seeds)), str(experiment.seeds[0]))
        self.seeds = experiment.seeds  # those that all the sources have
        self.awaits: list[str] = []  # the grids whose winners are among the sources

    def each_search(self, name: str) -> list[PlannedSearch]:
        """Return the search of each decoder of a system, a row or a model folder."""
        rows = self._rows.get(name, [name])
        return [search for row in rows for search in self.searches_of(row).values()]

    def searches_of(self, name: str, to_train: bool = False) -> dict[str, PlannedSearch]:
        """Return the search of each decoder of a system or a model folder, by its row."""
        if name not in self._rows and name not in self._experiment.systems:
            return self._searches_of_folder(name)
        rows = self._rows.get(name, [name])
        found = {
            row.removeprefix(name): self._experiment.search_of(self.winner(row)) for row in rows
        }
        searches = {row: search for row, search in found.items() if search}
        if not searches:
            raise ValueError(f"'{name}' has translations, but no model")
        if to_train and (
            name not in self._rows or any(len(s.members) > 1 for s in searches.values())
        ):
            raise ValueError(f"'{name}' is not one whole model")
        if len(rows) > 1 and set(rows) & set(self.awaits):
            raise ValueError(
                f"each decoder of '{name}' has its own best point; name one point, or if they "
                "differ only in their 'search', give this system its own"
            )
        return searches

    def _searches_of_folder(self, name: str) -> dict[str, PlannedSearch]:
        if "/" not in name and not self._lookups.is_folder(self._path(name)):
            raise ValueError(self._unknown(name))
        decoders, searches = self.description(name).length_ratios, {}
        for decoder in decoders:
            member = Member(StoredVocabulary(name, ""), StoredVocabulary(name, decoder), None)
            row = f"-{decoder}" if len(decoders) > 1 else ""
            searches[row] = PlannedSearch((member,), *self._chosen(name, decoder), self.seeds)
        return searches

    def _chosen(self, folder: str, decoder: str) -> tuple[Search, NamedMethod | None]:
        """Return the search and the decoding that `longtail translate` would take for a folder."""
        if not (chosen := self._lookups.chosen_searches(self._path(folder)).get(decoder)):
            return PAPER_SEARCH[self.description(folder).architecture.architecture], None
        settings = dict(chosen.decoding or {})
        # Any other decoding needs the training data of the folder's study.
        is_lexicon = settings.pop("use", None) == "lexicon"
        return chosen.search, NamedMethod(use="lexicon", settings=settings) if is_lexicon else None

    def description(self, folder: str) -> ModelDescription:
        return self._lookups.description(self._path(folder))

    def _path(self, pattern: str) -> Path:
        return fill_in(pattern, corpus=self._experiment.name, seed=self.first_seed)

    def one_row(self, name: str) -> str:
        rows = self._rows.get(name, [name])
        if len(rows) > 1:
            raise ValueError(f"'{name}' has several decoders; name one of {', '.join(rows)}")
        if rows[0] not in self._experiment.systems:
            raise ValueError(self._unknown(name))
        return rows[0]

    def winner(self, row: str) -> str:
        """Return the output that stands for a system, and note what this point then depends on."""
        experiment = self._experiment
        [winner, *others] = candidates = experiment.systems[row].candidates
        varied = {key for point in experiment.systems[row].points.values() for key in point}
        # If this point sets all that the grid varies, it is the same whichever candidate wins.
        if others and not (varied and varied <= self._set_keys):
            winner = self._lookups.winner(experiment.name, row, candidates)
            self.awaits.append(row)
        self.awaits += experiment.awaits[winner]
        self.seeds = tuple(seed for seed in self.seeds if seed in experiment.seeds_of(row))
        return winner

    def sizing(self, model: str, architecture: str, given_training: Any) -> Sizing:
        """Return what `recipe: auto` chooses, and note that this depends on the corpus's size."""
        self.awaits.append(CORPUS_SIZE)
        return self._lookups.sizing(self._experiment.name, model, architecture, given_training)

    def branch_into(self, wanted: tuple[int, ...] | None) -> int | None:
        """Let a source that has one seed serve all of the study's, if others are `wanted`.

        Return that seed if it is so shared. One long training can then have many fine-tunings.
        """
        if len(self.seeds) != 1 or set(wanted or ()) <= set(self.seeds):
            return None
        [shared], self.seeds = self.seeds, self._experiment.seeds
        return shared

    def _unknown(self, name: str) -> str:
        return unknown_system(name, [*self._rows, *self._experiment.systems])


def names_in(value: Any) -> list[str]:
    return [str(name) for name in as_list(value) if name is not None]


def without_decoder(row: str) -> str:
    return re.sub(r"-bpe\d+$", "", row)


def unknown_system(name: str, known: list[str]) -> str:
    near = difflib.get_close_matches(name.lower(), known, n=1)
    return f"there is no system '{name}'" + (f"; did you mean '{near[0]}'?" if near else "")
