"""What each step is told. A job holds all that affects its result, and nothing else.

Rules put a job's JSON in `params:`, so Snakemake reruns the step exactly when the job or an
input changes. Raise a job's VERSION when a change to the code alters its result.
"""

from pathlib import Path
from typing import ClassVar, Self

from longtail.combination.settings import Memt
from longtail.corpus.parts import Download
from longtail.corpus.settings import Casing, Corpus
from longtail.decoding.settings import Search
from longtail.lines import outer_file
from longtail.models.settings import Architecture
from longtail.settings import SIDES, Settings, Side
from longtail.study.layout import Seed
from longtail.study.plan import Plan
from longtail.subwords.settings import Bpe
from longtail.training.settings import Loss, Selection, Training, Weighting


class Job(Settings):
    VERSION: ClassVar[int] = 1

    @property
    def inputs(self) -> list[Path]:
        return []

    @property
    def json_text(self) -> str:
        # Without defaults, a setting added by a later release leaves finished work alone.
        return self.model_dump_json(exclude_defaults=True)


def _sets(plan: Plan, corpus: str) -> tuple[str, ...]:
    return tuple(plan.study.corpora[corpus].held_out)


def _targets(plan: Plan, corpus: str, model: str) -> dict[str, Path]:
    """Subword folders, by decoder."""
    targets = plan.experiments[corpus].models[model].targets.values()
    return {bpe.decoder: plan.layout.subwords(corpus, bpe.name) for bpe in targets}


class DownloadJob(Job):
    wanted: Download

    @classmethod
    def of(cls, plan: Plan, download: str) -> Self:
        return cls(wanted=plan.downloads[download])


class CorpusJob(Job):
    corpus: Corpus
    downloads: Path = Path()

    @classmethod
    def of(cls, plan: Plan, corpus: str) -> Self:
        given = plan.study.corpora[corpus]
        own = Corpus(
            **{key: getattr(given, key) for key in Corpus.model_fields.keys() - {"casing"}}
        )
        return cls(corpus=own, downloads=plan.study.downloads if own.downloads else Path())

    @property
    def inputs(self) -> list[Path]:
        files = (file for part in self.corpus.parts for file in part.files)
        given = [outer_file(file.path) for file in files if file.path]
        return [*given, *(self.downloads / download.cached for download in self.corpus.downloads)]


class TextJob(Job):
    corpus: Path
    sets: tuple[str, ...]
    side: Side
    language: str
    casing: Casing

    @classmethod
    def of(cls, plan: Plan, corpus: str, side: Side) -> Self:
        settings = plan.study.corpora[corpus]
        return cls(
            corpus=plan.layout.corpus(corpus),
            sets=_sets(plan, corpus),
            side=side,
            language=settings.languages[SIDES.index(side)],
            casing=settings.casing,
        )

    @property
    def inputs(self) -> list[Path]:
        return [self.corpus]


class SubwordsJob(Job):
    bpe: Bpe
    texts: dict[Side, Path]
    sets: tuple[str, ...]

    @classmethod
    def of(cls, plan: Plan, corpus: str, vocabulary: str) -> Self:
        bpe = plan.experiments[corpus].vocabularies[vocabulary]
        texts = {side: plan.layout.text(corpus, side) for side in bpe.sides}
        return cls(bpe=bpe, texts=texts, sets=_sets(plan, corpus))

    @property
    def inputs(self) -> list[Path]:
        return list(self.texts.values())


class WeightsJob(Job):
    targets: dict[str, Path]
    weighting: Weighting

    @classmethod
    def of(cls, plan: Plan, corpus: str, model: str) -> Self:
        weighting = plan.experiments[corpus].models[model].weighting
        assert weighting
        return cls(targets=_targets(plan, corpus, model), weighting=weighting)

    @property
    def inputs(self) -> list[Path]:
        return list(self.targets.values())


class TrainJob(Job):
    workspace: Path
    corpus: Path
    texts: dict[Side, Path]
    source: Path
    targets: dict[str, Path]
    architecture: Architecture
    training: Training
    seed: int
    start: Path | None = None  # a checkpoint
    weights: Path | None = None
    loss: Loss = Loss()
    selection: Selection = "all"

    @classmethod
    def of(cls, plan: Plan, corpus: str, model: str, seed: Seed) -> Self:
        planned, layout = plan.experiments[corpus].models[model], plan.layout
        checkpoint = "best" if planned.checkpoint == "best" else "last"
        return cls(
            workspace=layout.state(corpus, model, seed),
            corpus=layout.corpus(corpus),
            texts={side: layout.text(corpus, side) for side in SIDES},
            source=layout.subwords(corpus, planned.source.name),
            targets=_targets(plan, corpus, model),
            architecture=planned.architecture,
            training=planned.training,
            seed=int(seed),
            start=layout.model(corpus, planned.start, seed) / checkpoint if planned.start else None,
            weights=layout.weights(corpus, model) if planned.weighting else None,
            loss=planned.loss,
            selection=planned.selection,
        )

    @property
    def inputs(self) -> list[Path]:
        optional = filter(None, (self.start and self.start.parent, self.weights))
        return [self.corpus, *self.texts.values(), self.source, *self.targets.values(), *optional]


class TranslateJob(Job):
    checkpoint: Path
    systems: dict[str, str]  # by decoder
    corpus: Path
    sets: tuple[str, ...]
    search: Search

    @classmethod
    def of(cls, plan: Plan, corpus: str, model: str, seed: Seed) -> Self:
        planned = plan.experiments[corpus].models[model]
        return cls(
            checkpoint=plan.layout.model(corpus, model, seed) / planned.checkpoint,
            systems={bpe.decoder: system for system, bpe in planned.targets.items()},
            corpus=plan.layout.corpus(corpus),
            sets=_sets(plan, corpus),
            search=planned.search,
        )

    @property
    def inputs(self) -> list[Path]:
        return [self.checkpoint.parent, self.corpus]


class LanguageModelJob(Job):
    corpus: Path
    order: int

    @classmethod
    def of(cls, plan: Plan, corpus: str) -> Self:
        section = plan.experiments[corpus].bmtl
        assert section
        return cls(corpus=plan.layout.corpus(corpus), order=section.memt.order)

    @property
    def inputs(self) -> list[Path]:
        return [self.corpus]


class _JobOnTranslations(Job):
    translations: dict[str, Path]  # folders, by system
    corpus: Path
    sets: tuple[str, ...]
    language: str
    lowercase: bool

    @staticmethod
    def _fields(plan: Plan, corpus: str, seed: Seed, *names: str) -> dict[str, object]:
        experiment = plan.experiments[corpus]
        return {
            "translations": {
                name: plan.layout.translations(corpus, experiment.outputs[name].producer, seed)
                for name in names
            },
            "corpus": plan.layout.corpus(corpus),
            "sets": _sets(plan, corpus),
            "language": experiment.corpus.languages[1],
            "lowercase": experiment.corpus.casing == "lowercase",
        }

    @property
    def inputs(self) -> list[Path]:
        return [*self.translations.values(), self.corpus]


class CombineJob(_JobOnTranslations):
    system: str
    memt: Memt | None = None  # or else MBR
    language_model: Path | None = None  # the folder of a trained one, or an ARPA file

    @classmethod
    def of(cls, plan: Plan, corpus: str, combination: str, seed: Seed) -> Self:
        experiment = plan.experiments[corpus]
        planned = experiment.combinations[combination]
        fields = cls._fields(plan, corpus, seed, *planned.inputs) | {"system": combination}
        if planned.method == "memt" and experiment.bmtl:
            memt = experiment.bmtl.memt
            named = {"trained": plan.layout.language_model(corpus), "none": None}
            model = named.get(memt.language_model, Path(memt.language_model).expanduser())
            fields |= {"memt": memt, "language_model": model}
        return cls.model_validate(fields)

    @property
    def inputs(self) -> list[Path]:
        return [*super().inputs, *filter(None, [self.language_model])]


class MeasureJob(_JobOnTranslations):
    @classmethod
    def of(cls, plan: Plan, corpus: str, system: str, seed: Seed) -> Self:
        return cls.model_validate(cls._fields(plan, corpus, seed, system))


# Each name is that of a module beside this one, with a `run(job, output, resources)`.
JOBS: dict[str, type[Job]] = {
    "download": DownloadJob,
    "corpus": CorpusJob,
    "text": TextJob,
    "subwords": SubwordsJob,
    "weights": WeightsJob,
    "train": TrainJob,
    "translate": TranslateJob,
    "language_model": LanguageModelJob,
    "combine": CombineJob,
    "measure": MeasureJob,
}
