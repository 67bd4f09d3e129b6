"""A study expanded into the models to train and the systems to score."""

from dataclasses import dataclass
from typing import get_args

from longtail.decoding.settings import Search
from longtail.evaluation.settings import BleuMetric
from longtail.models.settings import Architecture
from longtail.settings import Side
from longtail.study.layout import Layout
from longtail.study.schema import Adaptive, Bmtl, Checkpoint, FineTuned, Study, SubwordSize
from longtail.subwords.settings import Bpe
from longtail.training.settings import Training, WeightForm, Weighting

REFERENCE = "reference"  # stands among the systems in the rows on lexical diversity

_WEIGHT_FORMS: dict[FineTuned, WeightForm] = {"exp": "exponential", "k2": "chi-square"}


@dataclass(frozen=True)
class PlannedModel:
    architecture: Architecture
    training: Training
    source: Bpe
    targets: dict[str, Bpe]  # by the system that each decoder's output is
    checkpoint: Checkpoint
    search: Search
    start: str | None = None  # the model that this one fine-tunes
    weighting: Weighting | None = None


@dataclass(frozen=True)
class System:
    """One row of scores: the output of a decoder, or of a combination."""

    producer: str  # the model or combination that writes its translations
    models: tuple[str, ...]  # all that it took
    metric: BleuMetric  # of its tables and significance tests
    against: str | None = None  # the system that it is tested against


def bmtl_system(family: str, size: int) -> str:
    return f"{family}-bpe{size}"


def memt_system(family: str) -> str:
    return f"{family}-memt"


def baselines_of(variant: str) -> str:
    """The family of single-task models beside a BMTL variant: baseline1 for bmtl1."""
    return variant.replace("bmtl", "baseline")


class Plan:
    """Every model and system is made once for each corpus and seed."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.layout = Layout(study.name)
        self.models: dict[str, PlannedModel] = {}
        self.systems: dict[str, System] = {}
        self.combinations: dict[str, list[str]] = {}  # the systems that each combines
        if study.adaptive:
            self._add_adaptive(study.adaptive)
        if study.bmtl:
            self._add_bmtl(study.bmtl)

    @property
    def vocabularies(self) -> dict[str, Bpe]:
        models = self.models.values()
        return {
            bpe.name: bpe for model in models for bpe in (model.source, *model.targets.values())
        }

    @property
    def rarity_vocabulary(self) -> Bpe:
        """One vocabulary ranks the sentences, so that every system has the same thirds."""
        if self.study.adaptive:
            return self.models["baseline"].targets["baseline"]
        targets = (bpe for model in self.models.values() for bpe in model.targets.values())
        return max(targets, key=lambda bpe: bpe.size)

    def runs(self) -> list[tuple[str, int]]:
        return [(corpus, seed) for corpus in self.study.corpora for seed in self.study.seeds]

    def threads(self, model: str, cores: int) -> int:
        """A fair share among the trainings that can run beside this one."""
        start = self.models[model].start
        peers = sum(other.start == start for other in self.models.values())
        return max(1, cores // (peers * len(self.runs())))

    def _add_adaptive(self, section: Adaptive) -> None:
        source, target = _bpe(section.bpe, "source"), _bpe(section.bpe, "target")

        def add(name: str, training: Training, weighting: Weighting | None = None) -> None:
            start = None if name == "baseline" else "baseline"
            self.models[name] = PlannedModel(
                section.model,
                training,
                source,
                {name: target},
                section.checkpoint,
                section.search,
                start,
                weighting,
            )
            against = "baseline-ft" if weighting else None
            self.systems[name] = System(name, (name,), section.metric, against)

        add("baseline", section.training)
        for name in get_args(FineTuned):
            if options := section.systems.get(name):
                weighting = None
                if options.temperature:
                    weighting = Weighting(
                        form=_WEIGHT_FORMS[name],
                        temperature=options.temperature,
                        weight_dropout=section.weight_dropout,
                    )
                add(name, section.fine_tuning, weighting)

    def _add_bmtl(self, section: Bmtl) -> None:
        def bpe(size: int, side: Side) -> Bpe:
            return _bpe(SubwordSize(size=size, unit=section.unit, joint=section.joint), side)

        def add(model: str, source: int, family: str, sizes: tuple[int, ...]) -> None:
            targets = {bmtl_system(family, size): bpe(size, "target") for size in sizes}
            self.models[model] = PlannedModel(
                section.model,
                section.training,
                bpe(source, "source"),
                targets,
                section.checkpoint,
                section.search,
            )
            for system in targets:
                add_system(system, model, (model,))

        def add_system(name: str, producer: str, models: tuple[str, ...]) -> None:
            against = baselines_of(name) if name.startswith("bmtl") else None
            self.systems[name] = System(producer, models, section.metric, against)

        for name, variant in section.variants.items():
            baselines = baselines_of(name)
            for size in variant.targets:
                add(bmtl_system(baselines, size), variant.source, baselines, (size,))
            add(name, variant.source, name, variant.targets)
            for family in (baselines, name):
                inputs = [bmtl_system(family, size) for size in variant.targets]
                models = tuple(dict.fromkeys(self.systems[system].producer for system in inputs))
                self.combinations[memt_system(family)] = inputs
                add_system(memt_system(family), memt_system(family), models)


def _bpe(size: SubwordSize, side: Side) -> Bpe:
    return Bpe(text="joint" if size.joint else side, size=size.size, unit=size.unit)
