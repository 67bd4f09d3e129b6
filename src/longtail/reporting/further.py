"""Tables that neither paper has."""

from collections.abc import Iterator

from longtail.evaluation.rarity import WORD_BANDS, WORD_METRICS
from longtail.reporting.adaptive import LABELS, AdaptiveTables
from longtail.reporting.results import Results, Where, mean_and_spread
from longtail.reporting.table import Column, Table


def further_tables(results: Results) -> Iterator[Table]:
    """Yield the tables of token weights, word accuracy and intervals, unless they are empty."""
    for make in (_weights, _words, _intervals):
        table = make(results)
        if table.rows:
            yield table


def _weights(results: Results) -> Table:
    rows = []
    for corpus, experiment in results.plan.experiments.items():
        # The points of a grid over searches share their model, and so its weights.
        trained = {own.trained_as: name for name, own in experiment.outputs.items()}
        for label, name in trained.items():
            temperature, delta, smallest, largest = (
                results.get(Where(corpus, "dev"), name, metric).mean()
                for metric in ("T", "delta", "min_weight", "max_weight")
            )
            if label and smallest >= 0:  # an output without token weights has NaN
                numbers = [f"{value:z.3f}" for value in (delta, smallest, largest)]
                met = ["yes" if holds else "no" for holds in (smallest >= 1, -1e-9 <= delta < 1)]
                solved = f"{temperature:.4g}" if temperature > 0 else "-"
                rows.append([results.corpus_label(corpus), label, solved, *numbers, *met])
    titles = ("Corpus", "System", "T", "δ", "Least", "Most", "Criterion 1", "Criterion 2")
    caption = (
        "Token weights. δ is how far their mean over the training targets exceeds 1 (Eq. 7). "
        "Criterion 1: no weight is below 1. Criterion 2: δ is at least 0, and below 1. Focal "
        "weights are those of the final model, on a sample of the training data."
    )
    return Table("weights", caption, list(map(Column, titles)), rows, 2)


def _words(results: Results) -> Table:
    of_the_paper, rows = AdaptiveTables(results).systems, []
    for corpus, experiment in results.plan.experiments.items():
        where = results.all_tests(corpus)
        labels = {name: LABELS[name] for name in of_the_paper if name in experiment.systems}
        labels |= {name: name for name in experiment.own_systems}
        for metric, title in zip(WORD_METRICS, ("Precision", "Recall", "F"), strict=True):
            for system, label in labels.items():
                values = (results.get(where, system, f"word_{metric}_{b}") for b in WORD_BANDS)
                cells = (mean_and_spread(value, 1) for value in values)
                rows.append([results.corpus_label(corpus), title, label, *cells])
    columns = [*map(Column, ("Corpus", "", "")), *(Column(b, "Training count") for b in WORD_BANDS)]
    caption = (
        "Words that match the first reference, in percent, by their count in training. Recall "
        f"that rises while precision holds means the extra words are right. {results.seeds_note}"
    )
    return Table("words", caption, columns, rows, 3)


def _intervals(results: Results) -> Table:
    rows = []
    for corpus, experiment in results.plan.experiments.items():
        where = results.all_tests(corpus)
        for name, system in experiment.systems.items():
            metrics = (
                "gain",
                "gain_from",
                "gain_to",
                "p_bootstrap",
                "sign_wins",
                "sign_losses",
                "p_sign",
            )
            columns = [results.get(where, name, metric) for metric in metrics]
            for seed in columns[0].index:
                change, low, high, p, wins, losses, p_sign = (column[seed] for column in columns)
                labels = [results.corpus_label(corpus), name, str(system.against), str(seed)]
                mark = results.unequal_mark(corpus, name)
                bootstrap = [f"{change:+z.2f}{mark}", f"{low:+z.2f} to {high:+z.2f}", f"{p:.3f}"]
                if results.has_brevity:
                    brevity = results.get(where, name, "gain_brevity").get(seed)
                    bootstrap.insert(1, "-" if brevity is None else f"{brevity:+z.2f}")
                rows.append([*labels, *bootstrap, f"{wins:.0f}", f"{losses:.0f}", f"{p_sign:.3f}"])
    header = [
        *map(Column, ("Corpus", "System", "Against", "Seed", "Gain")),
        *([Column("BP")] if results.has_brevity else []),
        *(Column(title, "Paired bootstrap") for title in ("95% interval", "p")),
        *(Column(title, "Sign test") for title in ("Wins", "Losses", "p")),
    ]
    caption = (
        f"Gains on the test data, seed by seed. Both tests are two-sided.{results.brevity_note}"
    )
    return Table("intervals", caption + results.unequal_note(), header, rows, 3)
