"""What planning has to look up outside the study file: methods, models, sizes and choices on dev.

The answers are stored with a study's scores. So a report can be rebuilt on any machine, without the
user's files, and without running any of their code.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field

from longtail.data.files import raw_text
from longtail.data.lines import outer_file
from longtail.data.parts import Monolingual
from longtail.data.settings import refusal
from longtail.decoding.settings import SEARCH_FILE, ChosenSearch, ChosenSearches
from longtail.errors import LongtailError
from longtail.methods.kinds import Method
from longtail.methods.naming import Kind, NamedMethod, canonical_name, find_class, is_built_in
from longtail.models.files import ModelDescription, read_description
from longtail.models.settings import PRETRAINED_DECODER, PretrainedSettings
from longtail.settings import SIDES
from longtail.study import auto
from longtail.study.auto import Sizing
from longtail.study.choosing import Choice
from longtail.study.forms import Pretrained
from longtail.study.layout import CONVERTED_MODEL, RESULTS, Layout
from longtail.training.settings import Training


class Answers(BaseModel):
    model_config = ConfigDict(defer_build=True)

    winners: dict[str, dict[str, str]] = Field(default_factory=dict)  # by corpus and system
    descriptions: dict[str, ModelDescription] = Field(default_factory=dict)  # by model folder
    searches: dict[str, ChosenSearches] = Field(default_factory=dict)  # likewise
    list_settings: dict[str, list[str]] = Field(default_factory=dict)  # by a user's method
    sizes: dict[str, int] = Field(default_factory=dict)  # bytes of training text, by corpus
    # The choices of `recipe: auto`. Stored ones hold, for the recipe may change.
    sizings: dict[str, dict[str, Sizing]] = Field(default_factory=dict)  # by corpus and model
    fine_tunings: dict[str, dict[str, dict[str, Any]]] = Field(default_factory=dict)  # likewise
    length_penalties: list[float] = Field(default_factory=lambda: list(auto.LENGTH_PENALTIES))
    # Likewise the numbers that a built-in method takes where the study gives none, by its name.
    method_defaults: dict[str, dict[str, int | float]] = Field(default_factory=dict)


class Lookups:
    def __init__(self, layout: Layout | None = None, stored: Answers | None = None) -> None:
        """With `stored` answers, nothing is read from disk."""
        self._layout, self._reads_disk = layout, stored is None
        self.answers = stored or Answers()
        self._planned: dict[Path, ModelDescription] = {}  # the model folders that do not exist yet

    def winner(self, corpus: str, system: str, candidates: Sequence[str]) -> str:
        """Return the candidate that won on dev. Until one has, the first stands in for it."""
        winners = self.answers.winners.setdefault(corpus, {})
        if self._reads_disk and self._layout:
            with suppress(LongtailError):
                winners[system] = Choice.load(self._layout.choice(corpus, system)).winner
        return winners[system] if winners.get(system) in candidates else candidates[0]

    def sizing(self, corpus: str, model: str, architecture: str, given_training: Any) -> Sizing:
        today = auto.sizing(self._corpus_size(corpus), architecture, given_training)
        return self.answers.sizings.setdefault(corpus, {}).setdefault(model, today)

    def fine_tuning(self, corpus: str, model: str, parent: Training) -> dict[str, Any]:
        today = auto.fine_tuning_keys(parent)
        return self.answers.fine_tunings.setdefault(corpus, {}).setdefault(model, today)

    def _corpus_size(self, corpus: str) -> int:
        """Return the bytes of a corpus's training text, or 0 until it has been cleaned."""
        if self._reads_disk and self._layout and corpus not in self.answers.sizes:
            files = [raw_text(self._layout.corpus(corpus), "train", side) for side in SIDES]
            with suppress(FileNotFoundError):
                self.answers.sizes[corpus] = sum(path.stat().st_size for path in files)
        return self.answers.sizes.get(corpus, 0)

    def check_language(self, text: Monolingual, language: str) -> None:
        """Refuse a file that is clearly in another language. Its step checks a download."""
        path = text.file.locate(Path()) if text.file and text.file.local else None
        if self._reads_disk and path and outer_file(path).is_file():
            from longtail.data import monolingual

            lines = monolingual.read_sentences(text, path, language)
            sample = list(islice(lines, monolingual.SAMPLE_LINES))
            if fault := monolingual.wrong_language(sample, path, language):
                raise refusal("wrong-language", fault)

    def is_folder(self, path: Path) -> bool:
        return path.is_dir() if self._reads_disk else str(path) in self.answers.descriptions

    def description(self, folder: Path) -> ModelDescription:
        if folder in self._planned:
            return self._planned[folder]
        if self._reads_disk:
            self.answers.descriptions[str(folder)] = read_description(folder)
        return self.answers.descriptions[str(folder)]

    def chosen_searches(self, folder: Path) -> dict[str, ChosenSearch]:
        """Return, by decoder, how the study that trained a model folder searched with it."""
        if self._reads_disk and (folder / SEARCH_FILE).is_file():
            self.answers.searches[str(folder)] = ChosenSearches.of_model(folder)
        found = self.answers.searches.get(str(folder))
        return found.decoders if found else {}

    def converted_folder(self, corpus: str, name: str, model: Pretrained) -> Path:
        """Check a pretrained model, and return the model folder that a run will make of it."""
        if self._reads_disk:
            model.check()
        folder = (self._layout or Layout(RESULTS)).converted(corpus, name) / CONVERTED_MODEL
        self._planned[folder] = ModelDescription(
            architecture=PretrainedSettings(architecture="pretrained"),
            length_ratios={PRETRAINED_DECODER: 1.0},  # planning needs only the decoder's name
        )
        return folder

    def list_settings(self, kind: type[Method], use: str) -> list[str]:
        """Return those settings of a method for which a list is a value, and not a grid."""
        if is_built_in(use) or self._reads_disk:
            fields = find_class(kind, use).model_fields.items()
            found = [field.alias or name for name, field in fields if _is_list(field.annotation)]
            if is_built_in(use):
                return found
            self.answers.list_settings[use] = found
        return self.answers.list_settings[use]

    def method(self, kind: type[Kind], keys: Mapping[str, Any]) -> tuple[NamedMethod, Kind]:
        """Check a method's settings, and return it as a job carries it and as an object."""
        settings = dict(keys)
        if not isinstance(use := settings.pop("use", None), str):
            raise ValueError(f"needs 'use', with a built-in {kind.KIND} or your own file.py:Class")
        if not (is_built_in(use) or self._reads_disk):
            return NamedMethod(use=use, settings=settings), kind()
        method_class = find_class(kind, use)
        if is_built_in(use) and (today := _default_numbers(method_class)):
            defaults = self.answers.method_defaults.setdefault(canonical_name(use), today)
            settings = defaults | settings
        method = method_class.model_validate(settings)
        named = NamedMethod.of(use, method)
        for path in named.paths:
            if self._reads_disk and not path.exists():
                raise ValueError(f"{path}: no such file (paths start from {Path.cwd()})")
        return named, method


def _default_numbers(method: type[Method]) -> dict[str, int | float]:
    defaults = {field.alias or name: field.default for name, field in method.model_fields.items()}
    return {key: value for key, value in defaults.items() if type(value) in (int, float)}


def _is_list(annotation: Any) -> bool:
    origin = get_origin(annotation) or annotation
    if origin in (Union, UnionType, Annotated):
        return any(map(_is_list, get_args(annotation)))
    return origin in (list, tuple, set, frozenset, Sequence)
