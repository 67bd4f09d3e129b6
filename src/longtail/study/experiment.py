"""What a study does with one corpus: the models that it trains and the systems that it scores."""

from dataclasses import dataclass, field
from typing import Literal

from longtail.decoding.settings import Search
from longtail.evaluation.settings import BleuMetric
from longtail.models.settings import Architecture
from longtail.study.schema import Adaptive, Bmtl, Checkpoint, StudyCorpus
from longtail.subwords.settings import Bpe
from longtail.training.settings import Loss, Selection, Training, Weighting

REFERENCE = "reference"  # stands among the systems in the rows that describe a text


@dataclass(frozen=True)
class PlannedModel:
    architecture: Architecture
    training: Training
    source: Bpe
    targets: dict[str, Bpe]  # by the system that each decoder's output is
    checkpoint: Checkpoint
    search: Search
    seeds: tuple[int, ...]
    start: str | None = None  # the model that this one fine-tunes
    weighting: Weighting | None = None
    loss: Loss = field(default_factory=Loss)
    selection: Selection = "all"


@dataclass(frozen=True)
class Combination:
    method: Literal["memt", "mbr"]
    inputs: tuple[str, ...]


@dataclass(frozen=True)
class Output:
    """The translations of a decoder or a combination."""

    producer: str  # the model or combination that writes them
    models: tuple[str, ...]  # all that it took
    seeds: tuple[int, ...]


@dataclass(frozen=True)
class System:
    """A row of the tables: whichever of its candidate outputs has the best dev BLEU."""

    candidates: tuple[str, ...]
    metric: BleuMetric  # of that choice, its tables and its significance tests
    against: str | None = None  # the system that it is tested against


@dataclass
class Experiment:
    name: str
    corpus: StudyCorpus
    seeds: tuple[int, ...]
    adaptive: Adaptive | None
    bmtl: Bmtl | None
    models: dict[str, PlannedModel] = field(default_factory=dict)
    combinations: dict[str, Combination] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)
    systems: dict[str, System] = field(default_factory=dict)

    def add_model(self, name: str, model: PlannedModel) -> None:
        self.models[name] = model
        self.outputs |= dict.fromkeys(model.targets, Output(name, (name,), model.seeds))

    def add_combination(self, name: str, combination: Combination) -> None:
        models = dict.fromkeys(self.outputs[output].producer for output in combination.inputs)
        self.combinations[name] = combination
        self.outputs[name] = Output(name, tuple(models), self.seeds)

    def seeds_of(self, system: str) -> tuple[int, ...]:
        return self.outputs[self.systems[system].candidates[0]].seeds

    @property
    def trainings(self) -> list[tuple[str, int]]:
        return [(name, seed) for name, model in self.models.items() for seed in model.seeds]

    @property
    def vocabularies(self) -> dict[str, Bpe]:
        models = self.models.values()
        return {bpe.name: bpe for m in models for bpe in (m.source, *m.targets.values())}

    @property
    def rarity_vocabulary(self) -> Bpe:
        """One vocabulary ranks the sentences, so that every system has the same thirds."""
        if self.adaptive:
            return self.models["baseline"].targets["baseline"]
        targets = (bpe for model in self.models.values() for bpe in model.targets.values())
        return max(targets, key=lambda bpe: bpe.size)
