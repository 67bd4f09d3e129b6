"""Every job of a study, with the result that it writes and the results that it needs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from longtail.digests import package_digest, text_digest
from longtail.provenance import PROVENANCE_FILE, files_in
from longtail.result import Result
from longtail.settings import SIDES
from longtail.steps.jobs import JOBS, PACKAGE, Job, Reads
from longtail.steps.resources import RunOptions
from longtail.steps.running import result_of
from longtail.study.layout import Layout
from longtail.study.plan import Plan
from longtail.study.schema import Study
from longtail.training.records import RECORD_FILE


@dataclass(eq=False)
class Task:
    step: str  # the name of its rule
    keys: tuple[str, ...]  # such as the corpus, the model and the seed
    job: Job
    result: Result
    needs: list["Task"] = field(default_factory=list, repr=False)
    needed_by: list["Task"] = field(default_factory=list, repr=False)

    @property
    def output(self) -> Path:
        return self.result.paths[0]


def study_json(study: Study) -> str:
    """Return all of a study that affects its results."""
    return study.model_dump_json(exclude=set(RunOptions.model_fields))


class ScoresJob(Job):
    PLACES = ("measurements", "models", "corpora", "study")

    measurements: list[Path]
    models: list[Path]
    corpora: list[Path]  # as raw text, as words and as subwords
    study: str  # its hash

    @classmethod
    def of(cls, plan: Plan) -> Self:
        layout, corpora = plan.layout, []
        for name, experiment in plan.experiments.items():
            corpora += [layout.corpus(name), *(layout.text(name, side) for side in SIDES)]
            corpora.append(layout.subwords(name, experiment.rarity_vocabulary.name))
        return cls(
            measurements=[layout.measurements(*run) for run in plan.outputs],
            models=[layout.model(*run) for run in plan.trainings],
            corpora=corpora,
            study=text_digest(study_json(plan.study)),
        )

    @property
    def inputs(self) -> list[Path]:
        return [*self.measurements, *self.models, *self.corpora]

    @property
    def reads(self) -> Reads:
        records = [m / name for m in self.models for name in (RECORD_FILE, PROVENANCE_FILE)]
        return {
            "measurements": self.measurements,
            "training records": records,
            "corpus": files_in(self.corpora),
        }

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"the study": self.study, PACKAGE: package_digest()}


class ReportJob(Job):
    PLACES = ("scores",)

    scores: tuple[Path, ...]

    @property
    def inputs(self) -> list[Path]:
        return list(self.scores)

    @property
    def reads(self) -> Reads:
        return {"scores": files_in(self.scores)}

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {PACKAGE: package_digest()}


def scores_result(layout: Layout) -> Result:
    return Result.of_files(layout.scores, layout.summary, layout.examples)


def report_task(layout: Layout) -> Task:
    result = Result.of_files(layout.report, layout.tables, layout.figures)
    return Task("report", (), ReportJob(scores=scores_result(layout).paths), result)


def tasks_of(plan: Plan) -> list[Task]:
    """Return the study's tasks, each after those that it needs. The last two are always the
    scores and the report."""
    tasks = [
        Task(step, tuple(map(str, keys)), JOBS[step].of(plan, *keys), result_of(step, output))  # type: ignore[attr-defined]
        for step, keys, output in _steps(plan)
    ]
    tasks.append(Task("scores", (), ScoresJob.of(plan), scores_result(plan.layout)))
    tasks.append(report_task(plan.layout))

    writers = {path: task for task in tasks for path in task.result.paths}
    for task in tasks:
        task.needs = list(dict.fromkeys(writers[p] for p in task.job.inputs if p in writers))
        for needed in task.needs:
            needed.needed_by.append(task)
    # A language model, for one, is not wanted unless some combination reads it.
    return [task for task in tasks if task.needed_by or task.step == "report"]


def _steps(plan: Plan) -> Iterator[tuple[str, tuple[str | int, ...], Path]]:
    layout = plan.layout
    for place in plan.downloads:
        yield "download", (place,), plan.study.downloads / place
    for corpus, experiment in plan.experiments.items():
        yield "corpus", (corpus,), layout.corpus(corpus)
        for side in SIDES:
            yield "text", (corpus, side), layout.text(corpus, side)
        for name in experiment.vocabularies:
            yield "subwords", (corpus, name), layout.subwords(corpus, name)
        for name, model in experiment.models.items():
            if model.weighting:
                yield "weights", (corpus, name), layout.weights(corpus, name)
        if experiment.bmtl:
            yield "language_model", (corpus,), layout.language_model(corpus)
    for run in plan.trainings:
        yield "train", run, layout.model(*run)
    for run in plan.trainings:
        yield "translate", run, layout.translations(*run)
    for corpus, experiment in plan.experiments.items():
        for name in experiment.combinations:
            for seed in experiment.seeds:
                yield "combine", (corpus, name, seed), layout.translations(corpus, name, seed)
    for run in plan.outputs:
        yield "measure", run, layout.measurements(*run)
