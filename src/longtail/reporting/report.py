"""One self-contained page with a study's results."""

from importlib.metadata import version
from typing import get_args

import jinja2
import yaml

from longtail.corpus.cleaning import Fault
from longtail.corpus.folder import COUNTS_FILE, CorpusCounts
from longtail.reporting.results import Results
from longtail.reporting.table import Column, Table
from longtail.reporting.tables import headline, paper_tables
from longtail.study.plan import Plan
from longtail.training.records import RECORD_FILE, TrainingRecord


def write_report(plan: Plan) -> None:
    results = Results(plan)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("longtail.reporting", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = templates.get_template("report.html.jinja").render(
        study=plan.study,
        version=version("longtail"),
        headline=headline(results),
        tables=paper_tables(results),
        data=_data(plan),
        trainings=_trainings(plan),
        signatures=_signatures(results),
        settings=yaml.safe_dump(
            plan.study.model_dump(mode="json"), sort_keys=False, allow_unicode=True
        ),
    )
    plan.layout.report.write_text(page, encoding="utf-8")


def _data(plan: Plan) -> Table:
    rows = []
    for corpus, settings in plan.study.corpora.items():
        counts = CorpusCounts.load(plan.layout.corpus(corpus) / COUNTS_FILE)
        dropped = [counts.dropped[fault] for fault in get_args(Fault)]
        test = sum(counts.pairs[name] for name in settings.test)
        kept = [counts.pairs["train"], counts.pairs["dev"], test]
        rows.append([corpus, *(f"{n:,}" for n in (counts.read, counts.split_off, *dropped, *kept))])
    columns = [
        *map(Column, ("Corpus", "Read", "Split off")),
        *(Column(fault.capitalize(), "Dropped") for fault in get_args(Fault)),
        *(Column(name, "Used") for name in ("Train", "Dev", "Test")),
    ]
    caption = "Sentence pairs. Only training pairs are dropped, each under its first fault."
    return Table("data", caption, columns, rows)


def _trainings(plan: Plan) -> Table:
    rows = []
    for corpus, seed in plan.runs():
        for name, model in plan.models.items():
            record = TrainingRecord.load(plan.layout.model(corpus, name, seed) / RECORD_FILE)
            last = record.validations[-1].step
            rows.append(
                [
                    corpus,
                    name,
                    str(seed),
                    f"{record.parameters:,}",
                    f"{last:,}",
                    f"{record.best_step if model.checkpoint == 'best' else last:,}",
                    ", ".join(f"{delta:.2f}" for delta in record.deltas.values()),
                    f"{record.seconds / 60:.1f}",
                    f"{record.device}, {record.dtype.removeprefix('torch.')}",
                ]
            )
    titles = ("Corpus", "Model", "Seed", "Parameters", "Steps", "Step used", "δ", "Minutes", "On")
    caption = "δ is how far the mean weight of the training tokens exceeds 1 (Eq. 7)."
    return Table("trainings", caption, list(map(Column, titles)), rows, 2)


def _signatures(results: Results) -> Table:
    scores = results.table[results.table["metric"].isin(["bleu", "multi_bleu", "chrf"])]
    rows = scores[["corpus", "metric", "signature"]].drop_duplicates().to_numpy().tolist()
    columns = list(map(Column, ("Corpus", "Metric", "Signature")))
    return Table("signatures", "multi_bleu is computed on Moses tokens.", columns, rows, 3)
