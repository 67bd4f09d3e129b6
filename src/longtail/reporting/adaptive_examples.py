"""The one table of "Token-level Adaptive Training" that quotes the corpus."""

from collections.abc import Mapping

from longtail.reporting.results import Results
from longtail.reporting.table import Column, Table


def examples_table(results: Results, labels: Mapping[str, str]) -> Table:
    """Build Table 8: sentences in which weighting recovers a rare word."""
    rows, tallies = [], []
    for corpus, found in results.examples.items():
        for example in found.rare_words:
            rows.append(["Source", example.source])
            rows += [[labels[system], line] for system, line in example.lines.items()]
            counts = ", ".join(f"{word} ({count:,})" for word, count in example.counts.items())
            rows.append(["Training counts", counts])
        if found.rare_words:
            tallies.append(f"{results.corpus_label(corpus)} {found.gained} and {found.lost}")
    caption = (
        "Rare reference words that a weighted system produces and Baseline-FT misses, picked "
        "automatically from one seed. The counts are of that word, then of words that only "
        "Baseline-FT used. Sentences in which every weighted system gains such a word, and in "
        f"which every one loses one: {'; '.join(tallies)}."
    )
    return Table("adaptive-table8", caption, [Column(""), Column("")], rows, 2, wraps=True)
