"""The keys of `adaptive:` and `bmtl:`. What they leave out comes from their paper's recipe."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    SerializeAsAny,
    TypeAdapter,
    field_serializer,
    field_validator,
    model_validator,
)

from longtail.combination.settings import Memt
from longtail.data.settings import SizeUnit
from longtail.decoding.settings import PAPER_SEARCH, WHOLE_LINES, Search
from longtail.metrics.names import BleuMetric
from longtail.models.settings import BuiltInArchitecture, Tying
from longtail.settings import Count, Fraction, Name, OneOrMore, Settings
from longtail.study import auto, recipes
from longtail.study.forms import Checkpoint, RawKeys, Seed, Seeds, SubwordSize
from longtail.study.grids import grid_points
from longtail.study.recipes import (
    Recipe,
    from_recipe,
    names_as_keys,
    overlay,
    overlay_training,
    recipe,
    training_recipe,
)
from longtail.training.settings import Training, Weighting

Weighted = Literal["exp", "k2"]
Contrast = Literal["fine-tuning", "sampler", "er", "linear", "focal", "focal+1"]
SystemName = Literal["baseline-ft", Contrast, Weighted]

_OPTIONS_OF = {
    "baseline-ft": set(),
    "exp": {"T", "delta", "seeds"},
    "k2": {"T", "delta", "seeds"},
    "er": {"alpha", "seeds"},
    "focal": {"gamma", "seeds"},
    "focal+1": {"gamma", "seeds"},
}


_LengthPenalty = Annotated[float, Search.model_fields["length_penalty"]]


class PresetSearch(Search):
    """A preset's `search`, in which the length penalty may be a list to choose from on dev."""

    length_penalty: float | tuple[float, ...]  # type: ignore[assignment]

    @model_validator(mode="before")
    @classmethod
    def _take_a_plain_search(cls, given: Any) -> Any:
        return dict(given) if isinstance(given, Search) else given

    @field_validator("length_penalty", mode="before")
    @classmethod
    def _check_each(cls, given: Any) -> Any:
        """Check a list as a list and a number as a number, so that a fault gets one message."""
        kind: Any = OneOrMore[_LengthPenalty] if isinstance(given, list | tuple) else _LengthPenalty
        return TypeAdapter(kind).validate_python(given)

    @property
    def is_grid(self) -> bool:
        return isinstance(self.length_penalty, tuple)


def _plain_search(architecture: str) -> BeforeValidator:
    """A preset searches as its paper did, so that its tables stay the paper's."""
    return recipe(dict(PAPER_SEARCH[architecture]) | WHOLE_LINES)


class SystemOptions(Settings):
    """The settings of one system under `adaptive`.

    If T, delta or alpha has several values, the one with the best dev BLEU is reported.
    """

    temperature: OneOrMore[PositiveFloat] | None = Field(None, alias="T")
    delta: OneOrMore[PositiveFloat] | None = None
    alpha: OneOrMore[PositiveFloat] | None = None
    gamma: PositiveFloat | None = None
    seeds: Seeds | None = None  # a subset of the study's seeds


class Sweep(Settings):
    """The further BPE sizes to train at, and the weighted systems to repeat at each."""

    sizes: OneOrMore[Count]
    systems: OneOrMore[Weighted] | None = None


class _Section(Settings):
    """The rules for `fine_tuning` that both presets share."""

    @field_validator("fine_tuning", mode="before", check_fields=False)
    @classmethod
    def _inherit_from_training(cls, given: Any, info: Any) -> Any:
        training = dict(info.data.get("training", recipes.ADAPTIVE_TRAINING))
        return overlay_training(overlay(training, recipes.FINE_TUNING), given)

    @field_validator("fine_tuning", check_fields=False)
    @classmethod
    def _never_stop_early(cls, training: Training) -> Training:
        if training.patience:
            raise ValueError("takes no 'patience': all fine-tuned systems get the same updates")
        return training

    @field_serializer("fine_tuning", mode="wrap", check_fields=False)
    def _spell_out_the_optimizer(self, training: Training, dump: Any) -> Any:
        """Dumps leave these out at their defaults, and reading one back would inherit them."""
        keys = "optimizer", "weight_decay", "word_dropout"
        return dump(training) | {key: getattr(training, key) for key in keys}


class Adaptive(Settings):
    """Token-level adaptive training: a baseline, and the systems that are compared with it."""

    recipe: Recipe = "transformer-base"
    bpe: SubwordSize = SubwordSize()
    baseline_seed: Seed | None = None  # if set, every seed fine-tunes this one training
    systems: Annotated[dict[SystemName, SystemOptions], BeforeValidator(names_as_keys)] = Field(
        default_factory=dict
    )
    weight_dropout: Fraction = 0.0
    bpe_sweep: Sweep | None = None
    checkpoint: Checkpoint | None = None  # the last, as in the paper, unless it stops early
    metric: BleuMetric = "multi_bleu"

    @field_validator("systems")
    @classmethod
    def _check_systems(
        cls, systems: dict[SystemName, SystemOptions]
    ) -> dict[SystemName, SystemOptions]:
        for name, options in systems.items():
            given = options.model_dump(exclude_none=True).keys()
            if unwanted := sorted(given - _OPTIONS_OF.get(name, {"seeds"})):
                raise ValueError(f"{name} takes no '{unwanted[0]}'")
            if name in ("exp", "k2") and len(given & {"T", "delta"}) != 1:
                raise ValueError(f"{name} needs a T or else a delta, as in '{name}: {{T: 1.75}}'")
        # The tables measure every system against Baseline-FT.
        return {"baseline-ft": SystemOptions(), **systems} if systems else {}

    @model_validator(mode="after")
    def _check_sweep(self) -> Self:
        if self.bpe_sweep and not (self.swept and set(self.swept) <= self.systems.keys()):
            raise ValueError("'bpe_sweep' needs its weighted systems, exp or k2, under 'systems'")
        return self

    @property
    def weighted(self) -> tuple[Weighted, ...]:
        """The frequency-weighted systems, out of exp and k2, that the study runs."""
        names: tuple[Weighted, ...] = ("exp", "k2")
        return tuple(name for name in names if name in self.systems)

    @property
    def swept(self) -> tuple[Weighted, ...]:
        """The weighted systems that the BPE sweep repeats. It is empty without a sweep."""
        return (self.bpe_sweep.systems or self.weighted) if self.bpe_sweep else ()

    @property
    def sweep_sizes(self) -> list[int]:
        """The sweep's sizes and the main size, in order. It is empty without a sweep."""
        return sorted({self.bpe.size, *self.bpe_sweep.sizes}) if self.bpe_sweep else []


class PaperAdaptive(Adaptive, _Section):
    """What this leaves out comes from the paper."""

    model: Annotated[BuiltInArchitecture, recipe({"architecture": "transformer"})] = from_recipe()
    training: Annotated[Training, training_recipe(recipes.ADAPTIVE_TRAINING)] = from_recipe()
    fine_tuning: Training = from_recipe()
    search: Annotated[PresetSearch, _plain_search("transformer")] = from_recipe()


class AutoAdaptive(Adaptive):
    """What this leaves out follows from the corpus, so its sections stay as they were typed."""

    model: RawKeys = Field(default_factory=dict)
    training: RawKeys = Field(default_factory=dict)
    fine_tuning: RawKeys = Field(default_factory=dict)
    search: RawKeys = Field(default_factory=dict, validate_default=True)

    @field_validator("search")
    @classmethod
    def _spell_out_the_grid(cls, search: dict[str, Any]) -> dict[str, Any]:
        """A stored study then keeps the grid that it ran, should the recipe's change."""
        return {"length_penalty": auto.LENGTH_PENALTIES} | search

    @model_validator(mode="after")
    def _check_sections(self) -> Self:
        if self.bpe_sweep and "size" not in self.bpe.model_fields_set:
            raise ValueError("'bpe_sweep' needs a size under 'bpe', to set the others beside")
        architecture = str(self.model.get("architecture"))
        for point in grid_points({"training": self.fine_tuning}, list_settings=lambda *_: ()):
            PaperAdaptive(
                model=overlay(auto.model_keys(0, architecture), self.model),
                training=overlay(auto.training_keys(0, self.training), self.training),
                fine_tuning=point.keys["training"],
                search=self.search,
            )
        return self

    @field_serializer("bpe")
    def _leave_out_defaults(self, bpe: SubwordSize) -> dict[str, Any]:
        return bpe.model_dump(exclude_unset=True)


def _by_recipe(given: Any) -> Any:
    if given is None or isinstance(given, Adaptive):
        return given
    is_auto = isinstance(given, Mapping) and given.get("recipe") == "auto"
    return (AutoAdaptive if is_auto else PaperAdaptive).model_validate(given)


AdaptiveSection = Annotated[SerializeAsAny[Adaptive] | None, BeforeValidator(_by_recipe)]


class Variant(Settings):
    """One BMTL model: the size of its source vocabulary, and of each decoder's."""

    source: Count
    targets: OneOrMore[Count]
    loss_weights: tuple[PositiveFloat, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.loss_weights and len(self.loss_weights) != len(self.targets):
            raise ValueError(f"'loss_weights' needs one for each of {len(self.targets)} targets")
        return self


class WeightedBmtl(Weighting):
    """The token weights that each BMTL variant is fine-tuned with."""

    weight_dropout: Fraction = 0.0
    seeds: Seeds | None = None


class Bmtl(_Section):
    """Block multitask learning: each variant beside its single-task baselines, and MEMT."""

    variants: dict[Name, Variant] = Field(min_length=1)
    unit: SizeUnit = "pieces"
    joint: bool = False
    model: Annotated[BuiltInArchitecture, recipe({"architecture": "cgru"})] = from_recipe()
    baseline_tie_embeddings: Tying | None = None  # if not the same as the model's
    training: Annotated[Training, training_recipe(recipes.BMTL_TRAINING)] = from_recipe()
    weighted: WeightedBmtl | None = None
    fine_tuning: Training = from_recipe()
    checkpoint: Checkpoint = "best"
    search: Annotated[PresetSearch, _plain_search("cgru")] = from_recipe()
    combine: bool = Field(True, exclude_if=lambda value: value)  # by MEMT and MBR
    memt: Memt = Memt()
    metric: BleuMetric = "bleu"

    @field_validator("variants", mode="before")
    @classmethod
    def _fill_in_the_papers(cls, given: Any) -> Any:
        if not isinstance(given := names_as_keys(given), dict):
            return given
        return {name: overlay(recipes.BMTL_VARIANTS.get(name, {}), given[name]) for name in given}

    @field_validator("variants")
    @classmethod
    def _check_names(cls, variants: dict[str, Variant]) -> dict[str, Variant]:
        for name in variants:
            if not name.startswith("bmtl") or name == "bmtl" or "memt" in name or "-" in name:
                raise ValueError(
                    f"'{name}' must be 'bmtl' and more, as in bmtl1, with neither 'memt' nor '-': "
                    "its systems are named after it"
                )
        return variants
