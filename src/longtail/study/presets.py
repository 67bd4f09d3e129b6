"""The two papers as presets: `adaptive:` and `bmtl:` expand into systems like anyone's."""

import json
from collections.abc import Sequence
from typing import Any, get_args

from longtail.data.settings import Bpe
from longtail.decoding.settings import WHOLE_LINES
from longtail.settings import Settings
from longtail.study.faults import at
from longtail.study.preset_keys import (
    Adaptive,
    AutoAdaptive,
    Bmtl,
    PaperAdaptive,
    PresetSearch,
    SystemName,
    Variant,
)
from longtail.study.schema import Study
from longtail.training.settings import ALTERNATIVES, Training, WeightForm

CONTROL = "baseline-ft"
WEIGHT_FORMS: dict[str, WeightForm] = {"exp": "exponential", "k2": "chi-square"}

_ALPHAS = (0.05, 0.1, 0.2, 0.4)


def keys_of(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude_none=True)


def fine_tuning_search_keys(search: PresetSearch) -> dict[str, Any]:
    """A fine-tuned system chooses its own length penalty. A fixed one it simply inherits."""
    return {"search": keys_of(search)} if search.is_grid else {}


def fine_tuning_keys(fine_tuning: Training, training: Training) -> dict[str, Any]:
    """Fine-tuning inherits from the training, so it spells out what its dump leaves out."""
    inherited = keys_of(training).keys() - {key for pair in ALTERNATIVES for key in pair}
    keys = keys_of(fine_tuning)
    return keys | {key: getattr(fine_tuning, key) for key in sorted(inherited - keys.keys())}


def at_size(section: Adaptive, size: int, system: str) -> str:
    """Return a system's name in the BPE sweep. At the study's own size, it is the main system."""
    return system if size == section.bpe.size else f"sweep{size}-{system}"


def baseline_vocabulary(section: Adaptive) -> Bpe | None:
    """Under `recipe: auto` it is not known yet, but it is the first that the study learns."""
    if section.recipe == "auto":
        return None
    return Bpe.of("target", section.bpe.size, section.bpe.unit, section.bpe.joint)


def adaptive_systems(section: Adaptive, seeds: Sequence[int] = ()) -> dict[str, dict[str, Any]]:
    """Return the keys of the systems of "Token-level Adaptive Training", for the study's seeds."""
    names = [name for name in get_args(SystemName) if name in section.systems]
    systems = _at_one_size(section, section.bpe.size, names, seeds)
    for size in section.sweep_sizes:
        systems |= _at_one_size(section, size, ["baseline-ft", *section.swept], seeds)
    return systems


def _at_one_size(
    section: Adaptive, size: int, names: list[SystemName], seeds: Sequence[int]
) -> dict[str, dict[str, Any]]:
    baseline, control = (at_size(section, size, name) for name in ("baseline", CONTROL))
    training, fine_tuning = _trainings(section)
    systems: dict[str, dict[str, Any]] = {baseline: training | {"metric": section.metric}}
    if size != section.bpe.size:
        systems[baseline]["bpe"] |= {"size": size}
    if section.checkpoint:
        systems[baseline]["checkpoint"] = section.checkpoint
    if section.baseline_seed is not None:
        systems[baseline]["seeds"] = [section.baseline_seed]
    for name in names:
        if name == CONTROL:
            systems[control] = {"from": baseline, **fine_tuning, "metric": section.metric}
            if section.baseline_seed is not None and seeds:
                systems[control]["seeds"] = list(seeds)
            continue
        # Sampler is trained from nothing, so it is Baseline that has had as many updates.
        rival = baseline if name == "sampler" else control
        keys = {"like": rival, **_differences(section, name)}
        if named_seeds := section.systems[name].seeds:
            keys["seeds"] = list(named_seeds)
        systems[at_size(section, size, name)] = keys | {"against": rival}
    return systems


def _trainings(section: Adaptive) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the keys that say how the baseline is made, and those of its fine-tuning."""
    if isinstance(section, AutoAdaptive):
        search = WHOLE_LINES | section.search
        given = section.model_dump(include={"recipe", "bpe", "model", "training"})
        return given | {"search": search}, {"training": section.fine_tuning, "search": search}
    assert isinstance(section, PaperAdaptive)
    keys = {key: keys_of(getattr(section, key)) for key in ("bpe", "model", "training", "search")}
    fine_tuning = {"training": fine_tuning_keys(section.fine_tuning, section.training)}
    return {"recipe": section.recipe} | keys, fine_tuning | fine_tuning_search_keys(section.search)


def _differences(section: Adaptive, name: SystemName) -> dict[str, Any]:
    """A lone T or alpha is a list too, so that adding a second renames nothing."""
    options = section.systems[name]
    match name:
        case "exp" | "k2":
            key = "T" if options.temperature else "delta"
            values = list(options.temperature or options.delta or ())
            dropout = {"weight_dropout": section.weight_dropout} if section.weight_dropout else {}
            return {"objective": {"use": WEIGHT_FORMS[name], key: values, **dropout}}
        case "er":
            objective = {"use": "entropy", "alpha": list(options.alpha or _ALPHAS)}
            return {"objective": objective, "training": {"label_smoothing": 0}}
        case "focal" | "focal+1":
            offset = 1 if name == "focal+1" else 0
            return {"objective": {"use": "focal", "gamma": options.gamma or 1, "offset": offset}}
        case "linear":
            return {"objective": {"use": "linear"}}
    return {"selection": "oversampled" if name == "sampler" else "rarest-third"}


def decoder_of(family: str, size: int) -> str:
    return f"{family}-bpe{size}"


def baselines_of(variant: str) -> str:
    """Return the family of single-task models beside a BMTL variant: baseline1 for bmtl1."""
    return variant.replace("bmtl", "baseline", 1)


def largest_vocabulary(section: Bmtl) -> Bpe:
    size = max(size for variant in section.variants.values() for size in variant.targets)
    return Bpe.of("target", size, section.unit, section.joint)


def bmtl_systems(section: Bmtl) -> dict[str, dict[str, Any]]:
    """Return the systems' keys for "Multitask Learning for Different Subword Segmentations"."""
    systems: dict[str, dict[str, Any]] = {}
    for name, variant in section.variants.items():
        systems |= _models(section, name, variant)
        if section.combine and len(variant.targets) > 1:
            systems |= _combinations(section, name, variant)
        systems |= _weighted(section, name, variant)
    return {name: keys | {"metric": section.metric} for name, keys in systems.items()}


def _models(section: Bmtl, name: str, variant: Variant) -> dict[str, dict[str, Any]]:
    bpe = {"source": variant.source, "unit": section.unit, "joint": section.joint}
    tying = {"tie_embeddings": section.baseline_tie_embeddings or section.model.tie_embeddings}
    shared = {
        "recipe": "transformer-base",  # which adds nothing, as every key is given
        "training": keys_of(section.training),
        "checkpoint": section.checkpoint,
        "search": keys_of(section.search),
    }
    baselines = {
        decoder_of(baselines_of(name), size): {
            "bpe": bpe | {"size": size},
            "model": keys_of(section.model) | tying,
            **shared,
        }
        for size in variant.targets
    }
    multitask = {
        "bpe": bpe | {"decoders": list(variant.targets)},
        "model": keys_of(section.model),
        **shared,
        **_loss_weights(variant),
        "against": baselines_of(name),
    }
    return {**baselines, name: multitask}


def _combinations(section: Bmtl, name: str, variant: Variant) -> dict[str, dict[str, Any]]:
    systems: dict[str, dict[str, Any]] = {}
    for family in (baselines_of(name), name):
        inputs = [decoder_of(family, size) for size in variant.targets]
        for method, settings in (("memt", keys_of(section.memt)), ("mbr", {})):
            control = {"against": f"{baselines_of(name)}-{method}"} if family == name else {}
            systems[f"{family}-{method}"] = {
                "combine": inputs,
                "use": method,
                **settings,
                **control,
            }
    return systems


def _weighted(section: Bmtl, name: str, variant: Variant) -> dict[str, dict[str, Any]]:
    if not section.weighted:
        return {}
    objective = keys_of(section.weighted)
    seeds = {"seeds": objective.pop("seeds")} if "seeds" in objective else {}
    training = fine_tuning_keys(section.fine_tuning, section.training)
    return {
        f"{name}-ft": {
            "from": name,
            "training": training,
            **fine_tuning_search_keys(section.search),
            **_loss_weights(variant),
            **seeds,
        },
        f"{name}-weighted": {
            "like": f"{name}-ft",
            "objective": {"use": objective.pop("form"), **objective},
            "against": f"{name}-ft",
        },
    }


def _loss_weights(variant: Variant) -> dict[str, list[float]]:
    return {"loss_weights": list(variant.loss_weights)} if variant.loss_weights else {}


def all_systems(study: Study, corpus: str) -> dict[str, dict[str, Any]]:
    """Return the keys of each system on a corpus: the presets' first, and then the study's own."""
    settings = study.corpora[corpus]
    adaptive, bmtl = settings.adaptive or study.adaptive, settings.bmtl or study.bmtl
    systems = adaptive_systems(adaptive, study.seeds) if adaptive else {}
    systems |= bmtl_systems(bmtl) if bmtl else {}
    for name, keys in study.custom_systems(corpus).items():
        if name in systems:
            with at("systems", name):
                raise ValueError("a system of 'adaptive' or 'bmtl' has this name; choose another")
        systems[name] = keys
    return systems


def expanded(study: Study) -> dict[str, Any]:
    """Return the keys of a study that has the same systems, and no presets."""
    sections = {"adaptive", "bmtl", "systems"}
    without = dict.fromkeys(study.corpora, sections)
    keys = study.model_dump(
        mode="json",
        exclude_defaults=True,
        exclude=dict.fromkeys(sections, True) | {"corpora": without},
    )
    # A copy of each, or YAML would write what they share as anchors.
    by_corpus = {name: json.loads(json.dumps(all_systems(study, name))) for name in study.corpora}
    first = next(iter(by_corpus.values()))
    if all(systems == first for systems in by_corpus.values()):
        return keys | {"systems": first}
    for name, systems in by_corpus.items():
        keys["corpora"][name]["systems"] = systems
    return keys


def ranking_vocabulary(adaptive: Adaptive | None, bmtl: Bmtl | None) -> Bpe | None:
    """Return the vocabulary by which the papers' tables rank the sentences."""
    if adaptive:
        return baseline_vocabulary(adaptive)
    return largest_vocabulary(bmtl) if bmtl else None
