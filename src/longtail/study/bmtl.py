"""The systems of "Multitask Learning for Different Subword Segmentations"."""

from dataclasses import replace

from longtail.study.experiment import Combination, Experiment, PlannedModel, System
from longtail.study.schema import Bmtl, Variant
from longtail.subwords.settings import Bpe
from longtail.training.settings import Loss, Weighting


def decoder_of(family: str, size: int) -> str:
    return f"{family}-bpe{size}"


def baselines_of(variant: str) -> str:
    """The family of single-task models beside a BMTL variant: baseline1 for bmtl1."""
    return variant.replace("bmtl", "baseline", 1)


def add_bmtl(experiment: Experiment, section: Bmtl) -> None:
    for name, variant in section.variants.items():
        _add_variant(experiment, section, name, variant)


def _add_variant(experiment: Experiment, section: Bmtl, name: str, variant: Variant) -> None:
    def add(
        model_name: str, model: PlannedModel, family: str, *sizes: int, rival: str = ""
    ) -> None:
        targets = {}
        for size in sizes:
            system, against = decoder_of(family, size), decoder_of(rival, size) if rival else None
            targets[system] = Bpe.of("target", size, section.unit, section.joint)
            experiment.systems[system] = System((system,), section.metric, against)
        experiment.add_model(model_name, replace(model, targets=targets))

    plain = PlannedModel(
        section.model,
        section.training,
        Bpe.of("source", variant.source, section.unit, section.joint),
        {},
        section.checkpoint,
        section.search,
        experiment.seeds,
    )
    tying = {"tie_embeddings": section.baseline_tie_embeddings or section.model.tie_embeddings}
    single = replace(plain, architecture=section.model.model_copy(update=tying))
    baselines = baselines_of(name)
    for size in variant.targets:
        add(decoder_of(baselines, size), single, baselines, size)
    multitask = replace(plain, loss=Loss(shares=variant.loss_weights))
    add(name, multitask, name, *variant.targets, rival=baselines)

    for family in (baselines, name) if len(variant.targets) > 1 else ():
        inputs = tuple(decoder_of(family, size) for size in variant.targets)
        for combination in (Combination("memt", inputs), Combination("mbr", inputs)):
            system = f"{family}-{combination.method}"
            against = baselines_of(system) if family == name else None
            experiment.add_combination(system, combination)
            experiment.systems[system] = System((system,), section.metric, against)

    if options := section.weighted:
        seeds = options.seeds or experiment.seeds
        control = replace(multitask, training=section.fine_tuning, start=name, seeds=seeds)
        weighted = replace(
            control,
            weighting=Weighting(**options.model_dump(include=set(Weighting.model_fields))),
            loss=Loss(shares=variant.loss_weights, weight_dropout=options.weight_dropout),
        )
        add(f"{name}-ft", control, f"{name}-ft", *variant.targets)
        add(f"{name}-weighted", weighted, f"{name}-weighted", *variant.targets, rival=f"{name}-ft")
