"""The keys of one system under `systems:`. Its form follows from where its translations come from.

These classes describe one point of a grid, once `like` and the recipes have been filled in.
"""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, field_validator

from longtail.data.parts import File, Monolingual
from longtail.data.settings import SizeUnit
from longtail.decoding.settings import Search
from longtail.models.settings import Architecture
from longtail.settings import Count, Name, OneOrMore, Settings
from longtail.store.fingerprints import text_digest
from longtail.study.faults import at
from longtail.study.recipes import Recipe
from longtail.training.settings import Selection, Training

DEFAULT_COMBINATION = "memt"
CORPUS = "corpus"  # stands in `train` for the corpus's own training pairs
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


Checkpoint = Literal["best", "last", "average"]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Seeds = OneOrMore[Seed]


def _keys_or_nothing(given: Any) -> Any:
    return {} if given is None else given


RawKeys = Annotated[dict[str, Any], BeforeValidator(_keys_or_nothing)]


def _with_use(given: Any) -> Any:
    """A method's name alone stands for that method with its default settings."""
    return {"use": given} if isinstance(given, str) else given


MethodKeys = Annotated[dict[str, Any] | None, BeforeValidator(_with_use)]


class SubwordSize(Settings):
    """The size of a subword vocabulary, and whether both languages share it."""

    size: Count = 32_000
    unit: SizeUnit = "merges"
    joint: bool = True


class Subwords(SubwordSize):
    source: Count | None = None  # the size of the source's vocabulary, if it differs
    decoders: OneOrMore[Count] | None = None  # a decoder for each of these sizes, as in BMTL


class Choose(Settings):
    """How the best point of a grid is found on the dev set."""

    by: str | None = None
    max_loss: dict[str, NonNegativeFloat] = Field(default_factory=dict)  # against the control


class PartKeys(Settings):
    """The keys that any part of `train` takes."""

    tag: Name | None = None
    weight: PositiveFloat | None = None


class CorpusPart(PartKeys):
    corpus: Literal[True, "true"] | None  # YAML reads {corpus, weight: 2} as a key with no value


class TranslatedPart(PartKeys, Monolingual):
    file: File | None = Field(alias="translate")
    system: str = Field(alias="with")
    search: dict[str, Any] = Field(default_factory=dict)
    shards: int = Field(4, ge=1, le=1000)

    @property
    def text(self) -> Monolingual:
        return Monolingual(**{key: getattr(self, key) for key in Monolingual.model_fields})

    @field_validator("file", mode="before")
    @classmethod
    def _read_the_corpus_as_no_file(cls, given: Any) -> Any:
        if not given:
            raise ValueError(f"needs a file, or '{CORPUS}'")
        return None if given == CORPUS else given


class AnySystem(Settings):
    like: str | None = None
    reverse: bool | None = None  # unset, it is as the systems that this one builds on
    against: str | None = None
    seeds: Seeds | None = None
    metric: str | None = None
    choose: Choose = Choose()


class _Searching(AnySystem):
    checkpoint: Checkpoint | None = None
    search: Search
    decoding: MethodKeys = None


class Trained(_Searching):
    model: Architecture
    training: Training
    objective: MethodKeys = None
    augmentation: MethodKeys = None  # its key 'then' holds another, to apply after it
    selection: Selection = "all"
    loss_weights: tuple[PositiveFloat, ...] = ()  # one for each decoder
    train: Any = None  # its parts are checked one by one, in `training_data.py`


class FromScratch(Trained):
    recipe: Recipe = "auto"
    bpe: Subwords = Subwords()


class FineTuned(Trained):
    origin: str = Field(alias="from")
    add_characters: bool = True  # whether a pretrained model gains tokens for those that it lacks


class Searched(_Searching):
    models: OneOrMore[str]


class HubModel(Settings):
    name: str
    revision: str | None = None
    allow_pickle: bool = False

    @property
    def place(self) -> str:
        """The name of the folder that it is downloaded to."""
        readable = re.sub(r"[^\w.-]", "--", self.name)
        return f"{readable}-{text_digest(self.model_dump_json())[-8:]}"


class Pretrained(Settings):
    pretrained: str = Field(min_length=1)  # a folder, or else a name on the hub
    revision: str | None = None
    allow_pickle: bool = False
    prefix: str | None = None  # unset, it is the one that the model names for the languages
    source_code: str | None = None
    target_code: str | None = None

    @property
    def folder(self) -> Path | None:
        path = Path(self.pretrained).expanduser()
        return path if path.is_dir() or not _HUB_NAME.fullmatch(self.pretrained) else None

    @property
    def on_hub(self) -> HubModel:
        return HubModel(
            name=self.pretrained, revision=self.revision, allow_pickle=self.allow_pickle
        )

    def check(self) -> None:
        """Find what faults can be found without the network."""
        from longtail.pretrained import files  # this says if the extra is not installed

        if not (folder := self.folder):
            return
        if "://" in self.pretrained:
            raise ValueError("needs a model's name, such as google-t5/t5-small, not its address")
        if not folder.is_dir():
            raise ValueError(f"{folder}: no such folder (paths start from {Path.cwd()})")
        if self.revision:
            raise ValueError(f"{folder} is a folder, so it has no 'revision'")
        files.check_family(folder, self.pretrained)
        files.check_weights(folder, self.pretrained, self.allow_pickle)


class AsPublished(Pretrained, AnySystem):
    """A model from Hugging Face, which translates as it is."""

    search: Search
    decoding: MethodKeys = None


class Combined(AnySystem):
    """Any other keys are the settings of the combination."""

    combine: OneOrMore[str] = Field(min_length=2)
    use: str = DEFAULT_COMBINATION


class Outside(AnySystem):
    translations: str
    check: bool = True  # whether text that would make the scores wrong stops the run


_FORMS: dict[str, type[AnySystem]] = {
    "from": FineTuned,
    "models": Searched,
    "pretrained": AsPublished,
    "combine": Combined,
    "translations": Outside,
}
_MISPLACED: dict[tuple[type[AnySystem], str], str] = {
    (FineTuned, "bpe"): "takes no 'bpe', as it keeps the subwords of the model that it is 'from'",
    (FineTuned, "recipe"): "takes no 'recipe', as it keeps that of the model that it is 'from'",
    **{
        (AsPublished, key): f"'pretrained' takes no '{key}'; fine-tune it in a system 'from' this"
        for key in ("training", "objective", "augmentation", "train", "model")
    },
}


def form_of(keys: Mapping[str, Any]) -> type[AnySystem]:
    given = [key for key in _FORMS if keys.get(key) is not None]
    if len(given) > 1:
        raise ValueError(f"cannot have both '{given[0]}' and '{given[1]}'")
    for key in keys.keys() - FromScratch.model_fields.keys():
        if not given and (near := difflib.get_close_matches(key.lower(), _FORMS, n=1, cutoff=0.75)):
            with at(key):
                raise ValueError(
                    f"unknown key; did you mean '{near[0]}'?" if key != near[0] else "is empty"
                )
    form = _FORMS[given[0]] if given else FromScratch
    for (misplaced_in, key), message in _MISPLACED.items():
        if form is misplaced_in and key in keys:
            raise ValueError(message)
    return form


def is_auto(keys: Mapping[str, Any]) -> bool:
    """Return whether a system is trained from scratch by `recipe: auto`, which is the default."""
    return form_of(keys) is FromScratch and keys.get("recipe") in (None, "auto")
