"""What each step is told. A job holds all that affects its result, and nothing else.

A job's fingerprint is its settings and the hashes of the files that it reads. The step reruns
exactly when that changes. Raise a job's VERSION when a change to the code alters its result.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, Self

from longtail.combination.settings import Memt
from longtail.corpus.files import raw_text, reference_files
from longtail.corpus.parts import Download
from longtail.corpus.settings import Casing, Corpus
from longtail.decoding.settings import Search
from longtail.digests import combined_digest, file_digest, package_digest
from longtail.fingerprint import Fingerprint
from longtail.lines import outer_file
from longtail.models.files import model_files
from longtail.models.settings import Architecture
from longtail.provenance import digest, files_in
from longtail.settings import SIDES, Settings, Side
from longtail.study.layout import Seed, translation_file
from longtail.study.plan import Plan
from longtail.subwords.settings import Bpe
from longtail.subwords.vocabulary import VOCABULARY_FILE
from longtail.text.folder import WORD_COUNTS_FILE, prepared_text, processor_files
from longtail.training.settings import Loss, Selection, Training, Weighting

PACKAGE = "longtail's code"  # a setting of the cheap steps, which rerun whenever it changes

Reads = dict[str, list[Path]]


class Job(Settings):
    VERSION: ClassVar[int] = 1
    # The fields that say where results lie. What counts is the content of those results.
    PLACES: ClassVar[tuple[str, ...]] = ()

    @property
    def inputs(self) -> list[Path]:
        """The results and the user's files that must exist before the job can start."""
        return []

    @property
    def reads(self) -> Reads:
        """The files among the inputs that the step reads, by the name that messages give them."""
        return {}

    @property
    def settings(self) -> dict[str, Any]:
        # Unset values are left out, so that a later release can add one and rerun nothing.
        resolved = self.model_dump(mode="json", exclude=set(self.PLACES), exclude_none=True)
        return resolved | {"version": self.VERSION}

    def fingerprint(self) -> Fingerprint:
        data = {role: combined_digest(files) for role, files in self.reads.items()}
        return Fingerprint(settings=self.settings, data=data)

    @property
    def json_text(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


def _sets(plan: Plan, corpus: str) -> tuple[str, ...]:
    return tuple(plan.study.corpora[corpus].held_out)


def _targets(plan: Plan, corpus: str, model: str) -> dict[str, Path]:
    """Subword folders, by decoder."""
    targets = plan.experiments[corpus].models[model].targets.values()
    return {bpe.decoder: plan.layout.subwords(corpus, bpe.name) for bpe in targets}


def _encoded(name: str, folders: Iterable[Path]) -> list[Path]:
    return [folder / f"{name}.{part}.npy" for folder in folders for part in ("offsets", "tokens")]


class DownloadJob(Job):
    wanted: Download

    @classmethod
    def of(cls, plan: Plan, download: str) -> Self:
        return cls(wanted=plan.downloads[download])


class CorpusJob(Job):
    PLACES = ("downloads",)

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

    @property
    def reads(self) -> Reads:
        return {f"file {path}": [path] for path in self.inputs}


class TextJob(Job):
    PLACES = ("corpus",)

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

    @property
    def reads(self) -> Reads:
        names = ("train", *self.sets)
        return {f"{name} text": [raw_text(self.corpus, name, self.side)] for name in names}


class SubwordsJob(Job):
    PLACES = ("texts",)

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

    @property
    def reads(self) -> Reads:
        folders, names = self.texts.values(), ("train", *self.sets)
        texts = {f"{name} text": [prepared_text(f, name) for f in folders] for name in names}
        return texts | {"word counts": [folder / WORD_COUNTS_FILE for folder in folders]}


class WeightsJob(Job):
    PLACES = ("targets", "earlier")

    targets: dict[str, Path]
    weighting: Weighting
    earlier: Path | None = None  # the weights as they were last computed

    @classmethod
    def of(cls, plan: Plan, corpus: str, model: str) -> Self:
        weighting = plan.experiments[corpus].models[model].weighting
        assert weighting
        earlier = plan.layout.earlier_weights(corpus, model)
        return cls(targets=_targets(plan, corpus, model), weighting=weighting, earlier=earlier)

    @property
    def inputs(self) -> list[Path]:
        return list(self.targets.values())

    @property
    def reads(self) -> Reads:
        folders = self.targets.values()
        return {
            "training data": _encoded("train.target", folders),
            "vocabularies": [folder / VOCABULARY_FILE for folder in folders],
        }

    @property
    def settings(self) -> dict[str, Any]:
        # Weights are cheap to compute again, and if they come out the same nothing is retrained.
        code = file_digest(Path(__file__).parents[1] / "training" / "weights.py")
        return super().settings | {"decoders": list(self.targets), "the weighting code": code}


class TrainJob(Job):
    PLACES = ("workspace", "store", "corpus", "texts", "source", "targets", "start", "weights")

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
    store: Path | None = None  # holds the workspaces of the whole study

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
            store=layout.store,
        )

    @property
    def inputs(self) -> list[Path]:
        optional = filter(None, (self.start and self.start.parent, self.weights))
        return [self.corpus, *self.texts.values(), self.source, *self.targets.values(), *optional]

    @property
    def reads(self) -> Reads:
        """A training reads nothing of the test sets."""

        def pairs(name: str) -> list[Path]:
            targets = _encoded(f"{name}.target", self.targets.values())
            return [*_encoded(f"{name}.source", [self.source]), *targets]

        vocabularies = (self.source, *self.targets.values())
        reads = {
            "training data": pairs("train"),
            "dev data": [*pairs("dev"), *reference_files(self.corpus, "dev")],
            "vocabularies": [folder / VOCABULARY_FILE for folder in vocabularies],
            "casing": [path for folder in self.texts.values() for path in processor_files(folder)],
        }
        if self.start:
            reads["starting checkpoint"] = model_files(self.start)
        if self.weights:
            reads["token weights"] = [self.weights]
        return reads

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"decoders": list(self.targets)}

    def fingerprint(self) -> Fingerprint:
        """Stored trainings are found by these hashes, so the way they are made must not change."""
        data = {role: digest(files) for role, files in self.reads.items()}
        return Fingerprint(settings=self.settings, data=data)


class TranslateJob(Job):
    PLACES = ("checkpoint", "corpus")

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

    @property
    def reads(self) -> Reads:
        sources = [raw_text(self.corpus, name, "source") for name in self.sets]
        return {"checkpoint": model_files(self.checkpoint), "source text": sources}


class LanguageModelJob(Job):
    PLACES = ("corpus",)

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

    @property
    def reads(self) -> Reads:
        return {"training text": [raw_text(self.corpus, "train", "target")]}


class _JobOnTranslations(Job):
    PLACES = ("translations", "corpus", "language_model")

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

    @property
    def reads(self) -> Reads:
        folders = self.translations.items()
        files = [translation_file(f, system, name) for system, f in folders for name in self.sets]
        return {"translations": files}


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

    @property
    def reads(self) -> Reads:
        reads = super().reads
        if self.memt:
            reads["dev references"] = reference_files(self.corpus, "dev")
        if self.language_model:
            reads["language model"] = files_in([self.language_model])
        return reads


class MeasureJob(_JobOnTranslations):
    @classmethod
    def of(cls, plan: Plan, corpus: str, system: str, seed: Seed) -> Self:
        return cls.model_validate(cls._fields(plan, corpus, seed, system))

    @property
    def reads(self) -> Reads:
        references = [path for name in self.sets for path in reference_files(self.corpus, name)]
        return super().reads | {"references": references}

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {PACKAGE: package_digest()}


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
