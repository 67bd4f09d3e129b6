"""Writes a study's tables, figures and one self-contained page, from its stored results."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from longtail.errors import LongtailError
from longtail.evaluation.diversity import DIVERSITY_METRICS
from longtail.reporting import summary
from longtail.reporting.adaptive import LABELS
from longtail.reporting.bmtl import bmtl_sections, family_label
from longtail.reporting.claims import judgements, untested_claims
from longtail.reporting.comparison import comparison_data
from longtail.reporting.descriptions import descriptions
from longtail.reporting.exhibits import FIGURES, PAPERS, SECTIONS
from longtail.reporting.figures import Plot, all_figures, figure_named
from longtail.reporting.glossary import cited_in, full_citation, meanings, metric_of
from longtail.reporting.methods import (
    methods_files,
    methods_section,
    resolved_settings,
)
from longtail.reporting.pages import render, save_page
from longtail.reporting.results import Results
from longtail.reporting.tables import all_tables, left_out, published_beside
from longtail.reporting.verdicts import tally, to_settle
from longtail.store.records import written_aside
from longtail.study.loading import study_text
from longtail.study.presets import baselines_of

_SHAREABLE_FILE = "report-shareable.html"


def write_report(folder: Path) -> None:
    """Rebuild the tables, figures and report page in a study's results folder."""
    results = Results(folder)
    layout, plots = results.plan.layout, list(all_figures(results))
    pictures = {name: content for plot in plots for name, content in plot.files.items()}
    for place, files in ((layout.tables, table_files(results)), (layout.figures, pictures)):
        _write_files(place, files)
        for path in place.glob("[!.]*"):
            if path.name not in files and path.is_file():
                path.unlink()
    save_page(layout.report, report_page(results, plots))
    if (folder / _SHAREABLE_FILE).exists():  # or it would go on showing the old scores
        write_shareable_report(folder)


def write_shareable_report(folder: Path) -> Path:
    """Write the page without any corpus text, and return its path. No other file is touched."""
    results = Results(folder)
    results.examples = {}  # all of the corpus text that a report can reach
    save_page(folder / _SHAREABLE_FILE, report_page(results, list(all_figures(results))))
    return folder / _SHAREABLE_FILE


def write_exhibit(results: Results, name: str, folder: Path) -> None:
    """Write one table or figure into a folder, in each of its formats."""
    tables = (table for table in all_tables(results) if table.name == name)
    if not (exhibit := figure_named(results, name) if name in FIGURES else next(tables, None)):
        reasons = [note for note in left_out(results)["adaptive"] if note.startswith("Table 8")]
        if name == "adaptive-table8" and reasons:
            raise LongtailError(reasons[0])
        raise LongtailError(f"this study has nothing to fill {name} with")
    _write_files(folder, exhibit.files)


def table_files(results: Results) -> dict[str, str]:
    """Return the content of each file in tables/: ours, the published ones, and the methods."""
    files = methods_files(methods_section(results))
    for ours in all_tables(results):
        for table in (ours, *published_beside(results, ours)):
            files |= table.files
    return files


def report_page(results: Results, plots: Sequence[Plot]) -> str:
    """Return the HTML of the report."""
    study, tables = results.plan.study, {table.name: table for table in all_tables(results)}
    figures = {plot.name: plot for plot in plots}
    metrics = [*results.shown_metrics, *DIVERSITY_METRICS]
    terms = meanings(metrics) | _meanings_of_systems(results)
    paragraphs = methods_section(results)
    claims = list(judgements(results))
    papers = [f"[@{paper}]" for section, paper in PAPERS.items() if f"{section}-table1" in tables]
    explanations = [claim.explanation for claim in claims]
    cited = cited_in([*paragraphs.values(), *papers, *explanations, *terms.values()])
    return render(
        "report",
        terms,
        results=results,
        study=study,
        metric_of=metric_of,
        compared=summary.compared(results),
        best={
            corpus: list(summary.best_systems(results, corpus)) for corpus in results.experiments
        },
        descriptions=descriptions(results),
        weaknesses=summary.weaknesses(results),
        findings=summary.users_findings(results),
        to_settle=to_settle,
        judgements=claims,
        papers=PAPERS,
        untested=untested_claims(results),
        tally=tally(results),
        sections={
            section: {name: title for name, title in titles.items() if name in tables | figures}
            for section, titles in SECTIONS.items()
        },
        tables=tables,
        published={name: published_beside(results, table) for name, table in tables.items()},
        figures=figures,
        left_out=left_out(results),
        corpora={
            corpus: comparison_data(examples.sentences)
            for corpus, examples in results.examples.items()
            if examples.sentences
        },
        paragraphs=paragraphs,
        methods_files=methods_files(paragraphs),
        references={key: full_citation(key) for key in cited},
        resolved=study_text(resolved_settings(results)),
        study_file=study_text(study.model_dump(mode="json", exclude_none=True)),
    )


def _meanings_of_systems(results: Results) -> dict[str, str]:
    """Return what each system is, under its name and under the label that its paper gives it."""
    found = {}
    for system, by_corpus in descriptions(results).items():
        first, *others = dict.fromkeys(by_corpus.values())
        sentences = (f"On {corpus}: {text}." for corpus, text in by_corpus.items())
        found[system] = " ".join(sentences) if others else f"This is {first}."
        if system in LABELS:
            found[LABELS[system]] = found[system]
    for section in bmtl_sections(results).values():
        for variant in section.variants:
            found[family_label(variant)] = (
                "Block multitask learning [@srinivasan2019]: one model with a shared encoder, and "
                "a decoder for each size of the target's subword vocabulary, such as BPE1K."
            )
            found[family_label(baselines_of(variant))] = (
                f"A separate model for each size that {family_label(variant)} has a decoder for."
            )
    return found


def _write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Replace files one by one, since a rule of the user's may be reading any of them."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with written_aside(folder / name) as partial:
            partial.write_bytes(content.encode() if isinstance(content, str) else content)
