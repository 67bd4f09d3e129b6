"""A study's tables, figures and one self-contained page, from its stored results."""

import shutil
from base64 import b64encode
from importlib.metadata import version
from pathlib import Path

import jinja2
import yaml

from longtail.reporting.adaptive import LABELS
from longtail.reporting.claims import RULE, judgements, untested_claims
from longtail.reporting.figures import Plot, all_figures
from longtail.reporting.published import published_table
from longtail.reporting.records import data_tables, provenance_tables
from longtail.reporting.results import Results
from longtail.reporting.systems import verdicts_table
from longtail.reporting.table import Table
from longtail.reporting.tables import all_tables, headline


def write_report(folder: Path) -> None:
    """Rebuild the tables, figures and report page in a study's results folder."""
    results = Results(folder)
    layout, tables, plots = results.plan.layout, all_tables(results), list(all_figures(results))
    for place, items in ((layout.tables, tables), (layout.figures, plots)):
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir()
        for item in items:
            item.save(place)
    layout.report.write_text(_page(results, tables, plots), encoding="utf-8")


def _page(results: Results, tables: list[Table], plots: list[Plot]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("longtail.reporting", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    study, figures = results.plan.study, results.plan.layout.figures
    return templates.get_template("report.html.jinja").render(
        results=results,
        study=study,
        version=version("longtail"),
        has_presets=any(own.adaptive or own.bmtl for own in results.plan.experiments.values()),
        own_verdicts=verdicts_table(results, own_only=True),
        judgements=list(judgements(results)),
        untested=untested_claims(results),
        rule=RULE,
        headline=headline(results),
        tables={table.name: table for table in tables},
        published=published_table,
        plots={plot.name: plot for plot in plots},
        png=lambda name: b64encode((figures / f"{name}.png").read_bytes()).decode(),
        labels=LABELS,
        data=list(data_tables(results)),
        provenance=provenance_tables(results),
        settings=yaml.safe_dump(
            study.model_dump(mode="json", exclude_none=True), sort_keys=False, allow_unicode=True
        ),
    )
