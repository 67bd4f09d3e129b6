"""The keys of a study file. Whatever a study leaves out comes from its paper's recipe."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    field_validator,
    model_validator,
)

from longtail.combination.settings import Memt
from longtail.corpus.settings import Corpus
from longtail.decoding.settings import PAPER_SEARCH, Search
from longtail.evaluation.settings import BleuMetric
from longtail.models.settings import Architecture, Device
from longtail.settings import Count, Fraction, Name, Settings
from longtail.subwords.settings import SizeUnit
from longtail.training.settings import ALTERNATIVES, Training

Checkpoint = Literal["best", "last"]
FineTuned = Literal["baseline-ft", "exp", "k2"]

_ADAPTIVE_TRAINING = {
    "epochs": 30,
    "batch_tokens": 4096,
    "accumulate": 8,
    "learning_rate": 7e-4,
    "warmup": 4000,
    "label_smoothing": 0.1,
}
# Laid over the study's own `training`. Nothing stops early: all systems get the same updates.
_FINE_TUNING = {"epochs": 15, "learning_rate": 1.75e-4, "warmup": 1000, "patience": None}
_BMTL_TRAINING = {
    "epochs": 100,
    "patience": 10,
    "batch_sentences": 32,
    "learning_rate": 1e-4,
    "schedule": "plateau",
    "adam_betas": (0.9, 0.999),
    "clip_norm": 1.0,
}


def _overlay(recipe: Mapping[str, Any], given: Any) -> Any:
    """`given` over `recipe`. A budget in steps replaces one in epochs, and so on."""
    given = {} if given is None else given
    if not isinstance(given, dict):
        return given
    replaced = {key for pair in ALTERNATIVES if given.keys() & pair for key in pair}
    return {key: value for key, value in recipe.items() if key not in replaced} | given


def _recipe(recipe: Mapping[str, Any]) -> BeforeValidator:
    return BeforeValidator(lambda given: _overlay(recipe, given))


def _from_recipe() -> Any:
    return Field(None, validate_default=True)


def _distinct(values: tuple[int, ...]) -> tuple[int, ...]:
    if len(set(values)) < len(values):
        raise ValueError("a value is listed twice")
    return values


class SubwordSize(Settings):
    size: Count = 32_000
    unit: SizeUnit = "merges"
    joint: bool = True


class SystemOptions(Settings):
    temperature: PositiveFloat | None = Field(None, alias="T")


class Adaptive(Settings):
    """Token-level adaptive training: a baseline, and systems fine-tuned from it."""

    bpe: SubwordSize = SubwordSize()
    model: Annotated[Architecture, _recipe({"architecture": "transformer"})] = _from_recipe()
    training: Annotated[Training, _recipe(_ADAPTIVE_TRAINING)] = _from_recipe()
    fine_tuning: Training = _from_recipe()
    systems: dict[FineTuned, SystemOptions] = Field(default_factory=dict)
    weight_dropout: Fraction = 0.0
    checkpoint: Checkpoint = "last"
    search: Annotated[Search, _recipe(dict(PAPER_SEARCH["transformer"]))] = _from_recipe()
    metric: BleuMetric = "multi_bleu"

    @field_validator("fine_tuning", mode="before")
    @classmethod
    def _inherit_from_training(cls, given: Any, info: Any) -> Any:
        training = dict(info.data.get("training", _ADAPTIVE_TRAINING))
        return _overlay(_overlay(training, _FINE_TUNING), given)

    @field_validator("systems")
    @classmethod
    def _check_systems(
        cls, systems: dict[FineTuned, SystemOptions]
    ) -> dict[FineTuned, SystemOptions]:
        for name, options in systems.items():
            if name == "baseline-ft" and options.temperature:
                raise ValueError("baseline-ft is unweighted and takes no T")
            if name != "baseline-ft" and not options.temperature:
                raise ValueError(f"{name} needs a T, as in '{name}: {{T: 1.75}}'")
        # The tables measure every fine-tuned system against Baseline-FT.
        return {"baseline-ft": SystemOptions(), **systems} if systems else {}


class Variant(Settings):
    source: Count
    targets: Annotated[tuple[Count, ...], AfterValidator(_distinct)] = Field(min_length=2)


class Bmtl(Settings):
    """Block multitask learning: each variant beside its single-task baselines, and MEMT."""

    variants: dict[Name, Variant] = Field(min_length=1)
    unit: SizeUnit = "pieces"
    joint: bool = False
    model: Annotated[Architecture, _recipe({"architecture": "cgru"})] = _from_recipe()
    training: Annotated[Training, _recipe(_BMTL_TRAINING)] = _from_recipe()
    checkpoint: Checkpoint = "best"
    search: Annotated[Search, _recipe(dict(PAPER_SEARCH["cgru"]))] = _from_recipe()
    memt: Memt = Memt()
    metric: BleuMetric = "bleu"

    @field_validator("variants")
    @classmethod
    def _check_names(cls, variants: dict[str, Variant]) -> dict[str, Variant]:
        for name in variants:
            if not name.startswith("bmtl") or "memt" in name or "-bpe" in name:
                raise ValueError(
                    f"'{name}' must start with 'bmtl', as in bmtl1, and hold neither 'memt' nor "
                    "'-bpe': its systems are named after it"
                )
        return variants


class Study(Settings):
    name: Name
    seeds: Annotated[
        tuple[Annotated[int, Field(ge=0, lt=2**32)], ...],
        BeforeValidator(lambda given: [given] if isinstance(given, str | int) else given),
        AfterValidator(_distinct),
    ] = Field((1,), min_length=1)
    device: Device = "auto"
    corpora: dict[Name, Corpus] = Field(min_length=1)
    adaptive: Adaptive | None = None
    bmtl: Bmtl | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.adaptive or self.bmtl):
            raise ValueError(
                "nothing to train: add an 'adaptive' or a 'bmtl' section with settings"
            )
        if self.name.lower() == "reference":
            raise ValueError("results/reference holds published results: choose another 'name'")
        return self
