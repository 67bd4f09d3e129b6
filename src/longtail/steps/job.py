"""The base class of the jobs, and what several of them ask of a plan."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import PositiveInt

from longtail.data.languages import is_unspaced
from longtail.data.lines import outer_file
from longtail.methods.kinds import Metric
from longtail.methods.naming import NamedMethod
from longtail.settings import Settings
from longtail.store.fingerprints import Fingerprint, combined_digest
from longtail.store.results import Result
from longtail.study.experiment import CORPUS_SIZE
from longtail.study.layout import Seed, fill_in, translation_file
from longtail.study.plan import Plan
from longtail.study.schema import RunOptions

if TYPE_CHECKING:
    import torch

PACKAGE = "longtail's code"  # a setting of the cheap steps, which rerun whenever it changes

Keys = tuple[str | int, ...]  # of one job of a step, such as its corpus, model and seed
Inputs = dict[str, list[Path]]  # by the names that the step's rule gives them
Reads = dict[str, list[Path]]


class Resources(RunOptions):
    """What a step is told besides its job: the device and the threads that it may use."""

    threads: PositiveInt = 1

    def held_device(self, advice: str) -> AbstractContextManager["torch.device"]:
        """Claim the device that the job runs on. `advice` says what to do if memory runs out."""
        from longtail.models.hardware import held_device

        return held_device(self.device, self.threads, self.jobs_per_gpu, advice)


class Job(Settings):
    """All that affects one result, and nothing else.

    Besides what is here, a job has a class method `of`, which makes it from a plan and its keys.
    """

    TITLE: ClassVar[str]  # for messages; {0}, {1} and {2} are its keys
    STAGE: ClassVar[str] = "Preparing"  # the progress bar that it counts towards
    WRITES_ONE_FILE: ClassVar[bool] = False  # or else a folder
    ONLY_IF_NEEDED: ClassVar[bool] = False  # by another job
    VERSION: ClassVar[int] = 1  # raise it when a change to the code alters the result
    # The fields that say where results lie. What counts is the content of those results.
    PLACES: ClassVar[tuple[str, ...]] = ()

    choices: tuple[Path, ...] = ()  # the grids' winners, from which the other fields follow

    @classmethod
    def results(cls, plan: Plan) -> dict[Keys, Path]:
        """Return the keys of each job of this step that the plan has, and where it writes."""
        raise NotImplementedError

    @classmethod
    def result_at(cls, output: Path) -> Result:
        return Result.of_files(output) if cls.WRITES_ONE_FILE else Result.in_folder(output)

    @property
    def inputs(self) -> Inputs:
        """The results and the user's files that must exist before the job can start."""
        return {}

    @property
    def input_paths(self) -> list[Path]:
        return [path for paths in self.inputs.values() for path in paths]

    @property
    def reads(self) -> Reads:
        """The files among the inputs that the step reads, by the name that messages give them."""
        return {}

    @property
    def settings(self) -> dict[str, Any]:
        # Unset values are left out, so that a later release can add one and rerun nothing.
        resolved = self.model_dump(
            mode="json", exclude={"choices", *self.PLACES}, exclude_none=True
        )
        return resolved | {"version": self.VERSION}

    def fingerprint(self) -> Fingerprint:
        data = {role: combined_digest(files) for role, files in self.reads.items()}
        return Fingerprint(settings=self.settings, data=data)

    def check_files(self) -> None:
        """Raise an error for a missing file, where there is more to say than that it is missing."""

    @property
    def json_text(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


class JobOnTranslations(Job):
    translations: dict[str, Path]  # the folder of each output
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
            "sets": translated_sets(plan, corpus, *names),
            "language": experiment.corpus.languages[1],
            "lowercase": experiment.corpus.casing == "lowercase",
        }

    @property
    def inputs(self) -> Inputs:
        return {"translations": list(self.translations.values()), "corpus": [self.corpus]}

    @property
    def reads(self) -> Reads:
        folders = self.translations.items()
        files = [translation_file(f, system, name) for system, f in folders for name in self.sets]
        return {"translations": files}


def set_names(plan: Plan, corpus: str) -> tuple[str, ...]:
    return tuple(plan.experiments[corpus].corpus.held_out)


def translated_sets(plan: Plan, corpus: str, *outputs: str) -> tuple[str, ...]:
    """Return the sets that all of these outputs have. People publish their test output alone."""
    experiment = plan.experiments[corpus]

    def has_dev(output: str) -> bool:
        if combination := experiment.combinations.get(output):
            return all(map(has_dev, combination.inputs))
        pattern = experiment.outside.get(output)
        if pattern is None or experiment.use_of_dev(output):
            return True
        seeds = experiment.outputs[output].seeds
        files = (fill_in(pattern, corpus=corpus, seed=seed, set="dev") for seed in seeds)
        return "{set}" in pattern and any(outer_file(file).is_file() for file in files)

    names = set_names(plan, corpus)
    return names if all(map(has_dev, outputs)) else tuple(name for name in names if name != "dev")


def translations_by(plan: Plan, step: str) -> dict[Keys, Path]:
    """Return the folders of translations that one of the three steps which make them writes."""
    return {
        (corpus, name, seed): plan.layout.translations(corpus, name, seed)
        for corpus, experiment in plan.experiments.items()
        for name, seeds in experiment.producers.items()
        if experiment.step_of(name) == step
        for seed in seeds
    }


def segmenting_version(*languages: str) -> dict[str, int]:
    """Return a setting that reruns a step which needs the words of an unspaced language.

    Raising the job's VERSION would rerun it in every other language too.
    """
    return {"segmenting": 1} if any(map(is_unspaced, languages)) else {}


def choices_for(plan: Plan, corpus: str, name: str) -> tuple[Path, ...]:
    """Return the results from which a model's, search's or combination's settings follow."""
    return tuple(
        plan.layout.corpus(corpus)
        if awaited == CORPUS_SIZE
        else plan.layout.choice(corpus, awaited)
        for awaited in plan.experiments[corpus].awaits.get(name, ())
    )


def files_of_metrics(metrics: dict[str, NamedMethod]) -> Reads:
    return {
        role: files for metric in metrics.values() for role, files in metric.reads(Metric).items()
    }
