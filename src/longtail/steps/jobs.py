"""What each step is told. A job holds all that affects its result, and nothing else.

Rules put a job's JSON in `params:`, so Snakemake reruns the step exactly when the job or an
input changes. Raise a job's VERSION when a change to the code alters its result.
"""

from pathlib import Path
from typing import ClassVar, Self

from longtail.combination.settings import Memt
from longtail.corpus.settings import Casing, Corpus, Wheel, Wheels
from longtail.decoding.settings import Search
from longtail.models.settings import Architecture
from longtail.settings import SIDES, Settings, Side
from longtail.study.layout import Seed
from longtail.study.plan import Plan
from longtail.subwords.settings import Bpe
from longtail.training.settings import Training, Weighting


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


class DownloadJob(Job):
    wheel: Wheel

    @classmethod
    def of(cls, plan: Plan, sha256: str) -> Self:
        parts = (corpus.train for corpus in plan.study.corpora.values())
        wheels = {w.sha256: w for part in parts if isinstance(part, Wheels) for w in part.wheels}
        return cls(wheel=wheels[sha256])


class CorpusJob(Job):
    corpus: Corpus
    wheels: tuple[Path, ...]

    @classmethod
    def of(cls, plan: Plan, corpus: str) -> Self:
        settings = plan.study.corpora[corpus]
        wheels = settings.train.wheels if isinstance(settings.train, Wheels) else ()
        return cls(
            corpus=settings.model_copy(update={"casing": "truecase"}),  # a later step's concern
            wheels=tuple(plan.layout.wheel(wheel.sha256) for wheel in wheels),
        )

    @property
    def inputs(self) -> list[Path]:
        return [*self.corpus.given_files, *self.wheels]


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
        bpe = plan.vocabularies[vocabulary]
        texts = {side: plan.layout.text(corpus, side) for side in bpe.sides}
        return cls(bpe=bpe, texts=texts, sets=_sets(plan, corpus))

    @property
    def inputs(self) -> list[Path]:
        return list(self.texts.values())


def decoder_name(bpe: Bpe) -> str:
    return f"bpe{bpe.size}"


class TrainJob(Job):
    corpus: Path
    texts: dict[Side, Path]
    source: Path
    targets: dict[str, Path]  # subword folders, by decoder
    architecture: Architecture
    training: Training
    seed: int
    start: Path | None = None  # a checkpoint
    weighting: Weighting | None = None

    @classmethod
    def of(cls, plan: Plan, corpus: str, model: str, seed: Seed) -> Self:
        planned, layout = plan.models[model], plan.layout
        start = None
        if planned.start:
            start = layout.model(corpus, planned.start, seed) / planned.checkpoint
        return cls(
            corpus=layout.corpus(corpus),
            texts={side: layout.text(corpus, side) for side in SIDES},
            source=layout.subwords(corpus, planned.source.name),
            targets={
                decoder_name(bpe): layout.subwords(corpus, bpe.name)
                for bpe in planned.targets.values()
            },
            architecture=planned.architecture,
            training=planned.training,
            seed=int(seed),
            start=start,
            weighting=planned.weighting,
        )

    @property
    def inputs(self) -> list[Path]:
        start = [self.start.parent] if self.start else []
        return [self.corpus, *self.texts.values(), self.source, *self.targets.values(), *start]


class TranslateJob(Job):
    checkpoint: Path
    systems: dict[str, str]  # by decoder
    corpus: Path
    sets: tuple[str, ...]
    search: Search

    @classmethod
    def of(cls, plan: Plan, corpus: str, model: str, seed: Seed) -> Self:
        planned = plan.models[model]
        return cls(
            checkpoint=plan.layout.model(corpus, model, seed) / planned.checkpoint,
            systems={decoder_name(bpe): system for system, bpe in planned.targets.items()},
            corpus=plan.layout.corpus(corpus),
            sets=_sets(plan, corpus),
            search=planned.search,
        )

    @property
    def inputs(self) -> list[Path]:
        return [self.checkpoint.parent, self.corpus]


class _JobOnTranslations(Job):
    translations: dict[str, Path]  # folders, by system
    corpus: Path
    sets: tuple[str, ...]
    language: str
    lowercase: bool

    @staticmethod
    def _fields(plan: Plan, corpus: str, systems: list[str], seed: Seed) -> dict[str, object]:
        settings = plan.study.corpora[corpus]
        return {
            "translations": {
                name: plan.layout.translations(corpus, plan.systems[name].producer, seed)
                for name in systems
            },
            "corpus": plan.layout.corpus(corpus),
            "sets": _sets(plan, corpus),
            "language": settings.languages[1],
            "lowercase": settings.casing == "lowercase",
        }

    @property
    def inputs(self) -> list[Path]:
        return [*self.translations.values(), self.corpus]


class CombineJob(_JobOnTranslations):
    system: str
    memt: Memt

    @classmethod
    def of(cls, plan: Plan, corpus: str, combination: str, seed: Seed) -> Self:
        assert plan.study.bmtl
        fields = cls._fields(plan, corpus, plan.combinations[combination], seed)
        return cls.model_validate(fields | {"system": combination, "memt": plan.study.bmtl.memt})


class MeasureJob(_JobOnTranslations):
    @classmethod
    def of(cls, plan: Plan, corpus: str, system: str, seed: Seed) -> Self:
        return cls.model_validate(cls._fields(plan, corpus, [system], seed))


# Each name is that of a module beside this one, with a `run(job, output, resources)`.
JOBS: dict[str, type[Job]] = {
    "download": DownloadJob,
    "corpus": CorpusJob,
    "text": TextJob,
    "subwords": SubwordsJob,
    "train": TrainJob,
    "translate": TranslateJob,
    "combine": CombineJob,
    "measure": MeasureJob,
}
