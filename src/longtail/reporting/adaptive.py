"""The tables of "Token-level Adaptive Training"."""

import numpy as np

from longtail.evaluation.rarity import THIRDS
from longtail.reporting.results import METRIC_NAMES, BySeed, Results, Where, gain, mean_and_spread
from longtail.reporting.table import Column, Table
from longtail.study.plan import REFERENCE
from longtail.study.schema import Adaptive

_LABELS = {
    "baseline": "Baseline",
    "baseline-ft": "Baseline-FT",
    "exp": "Exp",
    "k2": "K2",
    REFERENCE: "Reference",
}
_CONTROL = "baseline-ft"


def adaptive_tables(results: Results, section: Adaptive) -> list[Table]:
    tuned: list[str] = [system for system in _LABELS if system in section.systems]
    return [
        _main_results(results, ["baseline", *tuned], section.metric),
        _by_rarity(results, tuned or ["baseline"], section.metric),
        _diversity(results, tuned or ["baseline"]),
    ]


def _main_results(results: Results, systems: list[str], metric: str) -> Table:
    def average(sets: list[Where], system: str) -> BySeed:
        return np.asarray(np.mean([results.get(where, system, metric) for where in sets], axis=0))

    columns, rows = [Column("")], {system: [_LABELS[system]] for system in systems}
    compared = [system for system in systems if results.plan.systems[system].against]
    for corpus, settings in results.plan.study.corpora.items():
        sets = [Where(corpus, name) for name in settings.test]
        titles = [*settings.test, *["AVE"] * (len(sets) > 1), *["Δ"] * bool(compared)]
        columns += [Column(title, results.corpus_label(corpus)) for title in titles]
        for system, row in rows.items():
            row += [results.bleu(where, system) for where in sets]
            if len(sets) > 1:
                row.append(mean_and_spread(average(sets, system)))
            if system in compared:
                row.append(gain(average(sets, system), average(sets, _CONTROL)))
            elif compared:
                row.append("")
    caption = (
        f"BLEU ({METRIC_NAMES[metric]}) on the test sets. "
        f"{'Δ is the gain over Baseline-FT. ' if compared else ''}"
        f"{results.stars_note('Baseline-FT', systems)}{results.seeds_note()}"
    )
    return Table("adaptive-table4", caption, columns, list(rows.values()))


def _by_rarity(results: Results, systems: list[str], metric: str) -> Table:
    def cell(where: Where, system: str) -> str:
        if not results.plan.systems[system].against:
            return results.bleu(where, system)
        change = gain(results.get(where, system, metric), results.get(where, _CONTROL, metric))
        return f"{results.bleu(where, system)} ({change})"

    places = [
        results.all_tests(corpus)._replace(subset=third)
        for corpus in results.plan.study.corpora
        for third in THIRDS
    ]
    columns = [Column(where.subset.title(), results.corpus_label(where.corpus)) for where in places]
    rows = [[_LABELS[system], *(cell(where, system) for where in places)] for system in systems]
    caption = (
        f"BLEU ({METRIC_NAMES[metric]}) on thirds of the test data; Low has the rarest tokens. "
        f"{results.stars_note('Baseline-FT', systems)}{results.seeds_note()}"
    )
    return Table("adaptive-table5", caption, [Column(""), *columns], rows)


def _diversity(results: Results, systems: list[str]) -> Table:
    measures = [("ttr", "TTR (%)", 100, 2), ("hdd", "HD-D", 1, 3), ("mtld", "MTLD", 1, 1)]
    columns, rows = [Column("")], {system: [_LABELS[system]] for system in (*systems, REFERENCE)}
    for corpus in results.plan.study.corpora:
        for metric, title, scale, digits in measures:
            columns.append(Column(title, results.corpus_label(corpus)))
            for system, row in rows.items():
                values = scale * results.get(results.all_tests(corpus), system, metric)
                row.append(mean_and_spread(values[:1] if system == REFERENCE else values, digits))
    caption = f"Lexical diversity on the test data; higher is more diverse. {results.seeds_note()}"
    return Table("adaptive-table7", caption, columns, list(rows.values()))
