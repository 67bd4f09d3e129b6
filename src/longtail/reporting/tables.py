"""All the tables that a study's systems can fill."""

from longtail.evaluation.rarity import THIRDS
from longtail.reporting.adaptive import adaptive_tables
from longtail.reporting.bmtl import bmtl_tables
from longtail.reporting.results import Results, mean_and_spread
from longtail.reporting.table import Column, Table
from longtail.study.plan import Plan


def paper_tables(results: Results) -> list[Table]:
    study = results.plan.study
    return [
        *(adaptive_tables(results, study.adaptive) if study.adaptive else []),
        *(bmtl_tables(results, study.bmtl) if study.bmtl else []),
    ]


def write_tables(plan: Plan) -> None:
    for table in paper_tables(Results(plan)):
        table.save(plan.layout.tables)


def headline(results: Results) -> Table:
    """Every system in one metric, whichever its paper used."""
    scores = [("all", "bleu"), *((third, "bleu") for third in THIRDS), ("all", "chrf")]
    rows = []
    for corpus in results.plan.study.corpora:
        where = results.all_tests(corpus)
        for system in results.plan.systems:
            values = (results.get(where._replace(subset=s), system, metric) for s, metric in scores)
            rows.append([corpus, system, *map(mean_and_spread, values)])
    titles = ("Corpus", "System", "BLEU", *(third.title() for third in THIRDS), "chrF")
    caption = (
        "sacreBLEU on the test data and on its thirds (Low has the rarest tokens), and chrF. "
        f"{results.seeds_note()}"
    )
    return Table("headline", caption, list(map(Column, titles)), rows, 2)
