"""The systems of "Token-level Adaptive Training" (its section 4.2)."""

from dataclasses import replace
from typing import get_args

from longtail.settings import SIDES
from longtail.study.experiment import Experiment, PlannedModel, System
from longtail.study.schema import Adaptive, SystemName, SystemOptions
from longtail.subwords.settings import Bpe
from longtail.training.settings import Loss, WeightForm, Weighting

CONTROL = "baseline-ft"
WEIGHT_FORMS: dict[str, WeightForm] = {"exp": "exponential", "k2": "chi-square"}

_ALPHAS = (0.05, 0.1, 0.2, 0.4)


def at_size(section: Adaptive, size: int, system: str) -> str:
    """A system's name in the BPE sweep. At the study's own size, it is the main system."""
    return system if size == section.bpe.size else f"sweep{size}-{system}"


def add_adaptive(experiment: Experiment, section: Adaptive) -> None:
    names = [name for name in get_args(SystemName) if name in section.systems]
    _add_systems(experiment, section, section.bpe.size, names)
    for size in section.sweep_sizes:
        _add_systems(experiment, section, size, ["baseline-ft", *section.swept])


def _add_systems(
    experiment: Experiment, section: Adaptive, size: int, names: list[SystemName]
) -> None:
    source, target = (Bpe.of(side, size, section.bpe.unit, section.bpe.joint) for side in SIDES)

    def add(system: str, candidates: dict[str, PlannedModel], against: str | None) -> None:
        named = {at_size(section, size, system + tail): m for tail, m in candidates.items()}
        for name, model in named.items():
            experiment.add_model(name, replace(model, targets={name: target}))
        experiment.systems[at_size(section, size, system)] = System(
            tuple(named), section.metric, against and at_size(section, size, against)
        )

    baseline = PlannedModel(
        section.model,
        section.training,
        source,
        {},
        section.checkpoint,
        section.search,
        experiment.seeds,
    )
    add("baseline", {"": baseline}, None)
    for name in names:
        options, start = section.systems[name], at_size(section, size, "baseline")
        model = replace(baseline, seeds=options.seeds or experiment.seeds)
        if name != "sampler":
            model = replace(model, training=section.fine_tuning, start=start)
        candidates = _candidates(name, options, model, section.weight_dropout)
        add(name, candidates, None if name == CONTROL else CONTROL)


def _candidates(
    name: SystemName, options: SystemOptions, plain: PlannedModel, weight_dropout: float
) -> dict[str, PlannedModel]:
    """By the tail of their names. A lone value is named too, so that adding one renames nothing."""
    match name:
        case "exp" | "k2":
            key = "T" if options.temperature else "delta"
            return {
                f"-{key}{value:.15g}": replace(
                    plain,
                    weighting=Weighting.model_validate({"form": WEIGHT_FORMS[name], key: value}),
                    loss=Loss(weight_dropout=weight_dropout),
                )
                for value in options.temperature or options.delta or ()
            }
        case "er":
            plain = replace(
                plain, training=plain.training.model_copy(update={"label_smoothing": 0.0})
            )
            return {
                f"-alpha{alpha:.15g}": replace(plain, loss=Loss(entropy_alpha=alpha))
                for alpha in options.alpha or _ALPHAS
            }
        case "linear":
            return {"": replace(plain, weighting=Weighting(form="linear"))}
        case "focal" | "focal+1":
            loss = Loss(focal_gamma=options.gamma or 1, focal_offset=name == "focal+1")
            return {"": replace(plain, loss=loss)}
        case "fine-tuning":
            return {"": replace(plain, selection="rarest-third")}
        case "sampler":
            return {"": replace(plain, selection="oversampled")}
    return {"": plain}
