"""The tables of "Multitask Learning for Different Subword Segmentations"."""

from longtail.reporting.results import METRIC_NAMES, Results
from longtail.reporting.table import Column, Table
from longtail.study.plan import baselines_of, bmtl_system, memt_system
from longtail.study.schema import Bmtl


def bmtl_tables(results: Results, section: Bmtl) -> list[Table]:
    return [_decoders(results, section), _combinations(results, section)]


def _family_label(family: str) -> str:
    return family.replace("bmtl", "BMTL").replace("baseline", "Baseline")


def _size_label(size: int) -> str:
    return f"BPE{size}" if size % 1000 else f"BPE{size // 1000}K"


def _decoders(results: Results, section: Bmtl) -> Table:
    decoders = [(name, size) for name, v in section.variants.items() for size in v.targets]
    systems = [bmtl_system(name, size) for name, size in decoders]
    baselines = [bmtl_system(baselines_of(name), size) for name, size in decoders]
    rows = [
        [
            results.corpus_label(corpus),
            label,
            *(results.bleu(results.all_tests(corpus), system) for system in row),
        ]
        for corpus in results.plan.study.corpora
        for label, row in (("Baseline", baselines), ("BMTL", systems))
    ]
    columns = [Column(_size_label(size), _family_label(name)) for name, size in decoders]
    caption = (
        f"BLEU ({METRIC_NAMES[section.metric]}) of each BMTL decoder and of its single-task "
        f"baseline on the test data. {results.stars_note('the baseline', systems)}"
        f"{results.seeds_note()}"
    )
    return Table("bmtl-table1", caption, [Column("Corpus"), Column("Model"), *columns], rows, 2)


def _combinations(results: Results, section: Bmtl) -> Table:
    families = [family for name in section.variants for family in (baselines_of(name), name)]
    rows = []
    for corpus in results.plan.study.corpora:
        where = results.all_tests(corpus)
        for family in families:
            system = memt_system(family)
            millions = results.get(where, system, "parameters")[0] / 1e6
            label, bleu = _family_label(family), results.bleu(where, system)
            rows.append([results.corpus_label(corpus), label, bleu, f"{millions:.2f}"])
    caption = (
        f"BLEU ({METRIC_NAMES[section.metric]}) after MEMT on the test data. The baselines' "
        "parameters are summed. "
        f"{results.stars_note('the combined baselines', list(map(memt_system, families)))}"
        f"{results.seeds_note()}"
    )
    columns = list(map(Column, ("Corpus", "Model", "BLEU", "Parameters (M)")))
    return Table("bmtl-table2", caption, columns, rows, 2)
