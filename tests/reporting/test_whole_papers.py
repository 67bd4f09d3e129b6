"""A study with every system of both papers, and the views of its results."""

import math
import re
import shutil
from collections import Counter
from contextlib import chdir
from functools import cache

import pandas as pd
import pytest
import sacrebleu
from generated import ALL_SYSTEMS, write_study
from running import compile_latex, run_here

from longtail.data.encoded import EncodedText
from longtail.data.lines import read_lines, write_lines
from longtail.evaluation.examples import Examples
from longtail.evaluation.measured import Measured
from longtail.evaluation.rarity import THIRDS, word_accuracy
from longtail.evaluation.study_scores import write_scores
from longtail.evaluation.summary import Summary
from longtail.reporting.exhibits import TABLES, narrowed
from longtail.reporting.report import write_exhibit, write_report
from longtail.reporting.results import Results
from longtail.reporting.tables import all_tables, left_out
from longtail.study.loading import load_study
from longtail.study.plan import Plan

MARKUP = "<script>alert(1)</script> & \\input{x} 50%"
TRANSFORMER = {"architecture": "transformer", "width": 16, "feed_forward": 32, "heads": 2}
TRANSFORMER |= {"encoder_layers": 1, "decoder_layers": 1}


def run(folder, **changes):
    study = write_study(folder, **changes)
    for name in ("train.en", "news.en"):
        lines = list(read_lines(folder / "my data" / name))
        write_lines(folder / "my data" / name, [MARKUP, *lines[1:]])
    write_lines(
        folder / "my data/other.de", (line[:-1] for line in read_lines(folder / "my data/news.de"))
    )
    with chdir(folder):
        run_here(Plan(load_study([study])))
    return folder / "results/tiny"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run(
        tmp_path_factory.mktemp("papers"),
        seeds=[1, 2],
        corpora={"toy": {"test": {"2016": {"target": ["my data/news.de", "my data/other.de"]}}}},
        adaptive={
            "systems": ALL_SYSTEMS,
            "training": {"steps": 120},
            "bpe_sweep": {"sizes": 100, "systems": "k2"},
            "checkpoint": "average",
        },
        bmtl={
            "training": {"steps": 40, "validate_every": 20},
            "weighted": {"form": "exponential", "T": 1, "seeds": 1},
            "fine_tuning": {"steps": 2},
        },
    )


@pytest.fixture(scope="module")
def scores(results):
    table = pd.read_csv(results / "scores.tsv", sep="\t", dtype={"set": str})
    return table.set_index(["system", "set", "subset", "metric", "seed"])["value"].sort_index()


def rows(results, name):
    """Return a table's header and rows, as the page shows them."""
    table = tables_of(results)[name]
    return [table.header, *(list(map(str, row)) for row in table.rows)]


@cache
def tables_of(results):
    return {table.name: table for table in all_tables(Results(results))}


def translations(results, output, name, seed=1):
    [path] = results.glob(f"translations/toy/*/seed{seed}/{name}.{output}.txt")
    return list(read_lines(path))


def test_every_table_and_figure_is_made_and_the_latex_compiles(results, tmp_path):
    tables = [*(f"adaptive-table{n}" for n in range(1, 9)), "bmtl-table1", "bmtl-table2"]
    tables += ["bmtl-weighted", "claims", "weights", "words", "intervals"]
    tables += [
        "systems",
        "verdicts",
        "grids",
        "headline",
        "descriptions",
        "data",
        "sets",
        "overlap",
    ]
    tables += ["dropped", "trainings", "signatures", "files", "versions"]
    assert set(tables) == set(TABLES)
    figures = [*(f"adaptive-figure{n}" for n in (1, 2, 3)), "bmtl-figure2", "learning-curves"]
    made = {path.name for path in results.glob("[tf][ai][bg]*/[!.]*")}
    assert {name for name in made if not name.startswith("published-")} == {
        *("methods.txt", "methods.tex", "references.bib"),
        *(f"{name}.{form}" for name in tables for form in ("md", "tex", "tsv")),
        *(f"{name}.{form}" for name in figures for form in ("pdf", "png")),
    }
    assert compile_latex(tmp_path, [path.read_text() for path in results.glob("tables/*.tex")])


def test_bmtl_on_the_transformer_makes_its_tables_and_figure(tmp_path):
    variant = {"targets": [50, 70, 90], "loss_weights": [1, 1, 2]}
    bmtl = {"model": TRANSFORMER, "variants": {"bmtl1": variant}, "training": {"steps": 20}}
    results = run(tmp_path, adaptive=None, bmtl=bmtl | {"memt": {"language_model": "none"}})
    assert rows(results, "bmtl-table1")[0][2:] == [f"BMTL1 BPE{size}" for size in (50, 70, 90)]
    assert len(rows(results, "bmtl-table2")) == 5
    assert (results / "figures/bmtl-figure2.pdf").exists()
    assert "This is a one-seed study" in (results / "report.html").read_text()


def test_only_the_best_candidate_on_dev_is_reported_on_test(results, scores):
    dev = {
        name: scores[name, "dev", "all", "multi_bleu"].mean() for name in ("exp-T0.35", "exp-T2")
    }
    winner = max(dev, key=dev.get)
    assert not any(name in dev and set_name != "dev" for name, set_name, *_ in scores.index)
    references = [list(read_lines(path)) for path in results.glob("corpora/toy/raw/2016.target*")]
    assert len(references) == 2
    for seed in (1, 2):
        expected = sacrebleu.corpus_bleu(translations(results, winner, "2016", seed), references)
        assert scores["exp", "2016", "all", "bleu", seed] == pytest.approx(expected.score)
    [chosen] = [
        row for row in rows(results, "adaptive-table3") if row[0] == "Exp" and "†" in row[2]
    ]
    assert chosen[1] == f"T = {winner.removeprefix('exp-T')}"


def test_the_comparison_holds_each_system_once_and_of_a_grid_its_winner(results, scores):
    stored = Examples.load(results / "examples.json").corpora["toy"].sentences
    winners = Summary.load(results / "study.json").corpora["toy"].winners
    assert [system.name for system in stored.systems] == list(winners)
    assert stored.first_pair == ("baseline-ft", "exp")
    for system in stored.systems:
        output = winners[system.name]
        written = [*translations(results, output, "2016"), *translations(results, output, "drawn")]
        assert (system.seed, system.text.lines) == (1, written)
        found = word_accuracy(system.text.words, stored.reference.words, stored.counts)
        expected = {name: scores[system.name, "pooled", "all", name, 1] for name in found}
        assert found == pytest.approx(expected)


def test_weights_are_reported_with_the_two_criteria(results, scores):
    found = {row[1]: row[3:] for row in rows(results, "weights")}
    assert found["k2-delta0.5"][0] == "0.500"
    assert found["k2-delta0.5"][2:] == ["2.718", "yes", "yes"]
    assert [found[name][3] for name in ("linear", "focal", "focal+1")] == ["no", "no", "yes"]
    assert found["bmtl1-weighted-bpe50"][0] != found["bmtl1-weighted-bpe90"][0]


def test_token_shares_are_those_of_the_encoded_text(results):
    folder = results / "corpora/toy/subwords/joint-160-merges"
    train, *tests = (
        [token for line in EncodedText.load(folder, f"{name}.target") for token in line]
        for name in ("train", "2016", "drawn")
    )
    ranked = sorted(Counter(train).items(), key=lambda item: (-item[1], item[0]))
    top, test = dict(ranked[: -(-len(ranked) // 10)]), tests[0] + tests[1]
    share = 100 * sum(token in top for token in test) / len(test)
    expected = ["[0%, 10%)", f"{sum(top.values()) / len(top):.0f}", f"{share:.2f}"]
    assert rows(results, "adaptive-table1")[1][:3] == expected


def test_examples_show_a_rare_reference_word_that_only_weighting_found(results):
    examples = Examples.load(results / "examples.json").corpora["toy"].rare_words
    training = (results / "corpora/toy/words/target/train.txt").read_text().split()
    assert examples
    for example in examples:
        has = {system: example.word in line.split() for system, line in example.lines.items()}
        assert (has["reference"], has["baseline-ft"], has["exp"] or has["k2"]) == (
            True,
            False,
            True,
        )
        assert example.counts == {word: training.count(word) for word in example.counts}
        assert f"<mark>{example.word}</mark>" in (results / "report.html").read_text()


def test_the_claims_effects_follow_from_the_scores(results, scores):
    def gain(*systems, subset="all"):
        return sum(scores[name, "pooled", subset, "gain"].mean() for name in systems) / len(systems)

    def of(system, metric="bleu"):
        return scores[system, "pooled", "all", metric]

    over_best = [
        (of(f"{f}-memt") - of(f"{f}-bpe50").combine(of(f"{f}-bpe90"), max)).mean()
        for f in ("bmtl1", "baseline1")
    ]
    low, middle, high = (gain("exp", "k2", subset=third) for third in ("low", "middle", "high"))
    findings = Summary.load(results / "study.json").corpora["toy"].findings
    assert [finding.effect.mean for finding in findings] == pytest.approx(
        [
            gain("exp", "k2"),
            *(low - high, low - middle, high),
            ((of("exp", "hdd") + of("k2", "hdd")) / 2 - of("baseline-ft", "hdd")).mean(),
            (gain("k2") - gain("sweep100-k2")) / math.log2(160 / 100),
            gain("bmtl1-bpe50", "bmtl1-bpe90"),
            sum(over_best) / 2,
            gain("bmtl1-memt"),
        ],
        abs=1e-8,
    )
    assert len({row[0] for row in rows(results, "claims")[1:]}) == 7


def test_a_claim_about_two_systems_has_a_quarter_of_the_variance_of_ones_choice(results):
    summary = Summary.load(results / "study.json").corpora["toy"]
    variances = {c.system: c.effect.choice_variance for c in summary.contrasts}
    assert variances["k2"] == 0  # it has no grid
    assert summary.findings[0].effect.choice_variance == pytest.approx(variances["exp"] / 4)


def test_the_claims_parts_from_brevity_follow_from_the_scores(results, scores):
    def brevity(*systems, subset="all"):
        parts = [scores[name, "pooled", subset, "gain_brevity"].mean() for name in systems]
        return pytest.approx(sum(parts) / len(parts), abs=1e-8)

    summary = Summary.load(results / "study.json").corpora["toy"]
    found = {part.quantity: part.brevity and part.brevity.mean for part in summary.findings}
    assert found["BLEU over Baseline-FT"] == brevity("exp", "k2")
    assert found["Gain on High"] == brevity("exp", "k2", subset="high")
    assert found["BLEU over the combined baselines"] == brevity("bmtl1-memt")
    assert found["HD-D over Baseline-FT"] is None
    assert any(found.values())
    for contrast in summary.contrasts:
        assert contrast.brevity == brevity(contrast.system)
    for name in ("verdicts", "intervals", *(f"adaptive-table{number}" for number in (2, 4, 5))):
        assert any(title.endswith("BP") for title in rows(results, name)[0])


def test_memts_verdict_says_that_its_inputs_length_was_not_tuned(results):
    marked = {row[0] for row in rows(results, "claims") if "length not tuned" in row[2]}
    assert marked == {"Does MEMT beat its best input?"}


def test_pooled_thirds_are_the_unions_of_each_sets_own(results):
    plan = Results(results).plan
    measured = Measured(plan.experiments["toy"], plan.layout)
    first, second, pooled = (measured.subsets(n, THIRDS) for n in ("2016", "drawn", "pooled"))
    for third in THIRDS:
        assert (len(first[third]), len(second[third])) == (15, 10)
        assert set(pooled[third]) == {*first[third], *(45 + second[third])}


def test_markup_in_a_corpus_shows_as_text(results):
    page = (results / "report.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert not re.search(r'<script>alert|(src|href)="(?!data:|#)', page)


def test_two_files_without_corpus_text_rebuild_all_but_the_examples(results, tmp_path):
    for name in ("scores.tsv", "study.json"):
        assert "alert" not in (results / name).read_text()
        shutil.copy(results / name, tmp_path)
    write_report(tmp_path)
    rebuilt = {path.name: path.read_bytes() for path in tmp_path.glob("tables/*")}
    assert rebuilt == {
        path.name: path.read_bytes()
        for path in results.glob("tables/[!.]*")
        if path.stem not in ("adaptive-table8", "dropped")
    }


def test_sampler_is_compared_with_the_baseline_which_has_as_many_updates(results, scores):
    summary = Summary.load(results / "study.json").corpora["toy"]
    steps = {run.record.step for run in summary.trainings if run.model in ("sampler", "baseline")}
    assert steps == {120}
    sampler, baseline = (
        sum(scores[name, part, "all", "multi_bleu", 1] for part in ("2016", "drawn")) / 2
        for name in ("sampler", "baseline")
    )
    [row] = [row for row in rows(results, "adaptive-table4") if row[0] == "Sampler"]
    assert (row[1], row[-2]) == ("Baseline, seed 1", f"{sampler - baseline:+z.2f}")
    assert rows(results, "adaptive-table5")[1][0] == "Baseline, seed 1"
    assert "‡" not in (results / "report.html").read_text().partition("</main>")[0]


def test_only_the_first_papers_systems_get_its_sign_test(scores):
    tested = {system for system, _, _, metric, _ in scores.index if metric == "p_sign"}
    assert tested == set(ALL_SYSTEMS)


def test_a_table_that_is_left_out_says_why(results):
    found = Results(results)
    assert left_out(found) == {"adaptive": [], "bmtl": []}
    found.examples["toy"].rare_words = []
    [sentence] = left_out(found)["adaptive"]
    assert sentence.startswith("Table 8 is left out: in no test sentence")


def test_the_report_warns_where_a_system_and_its_control_differ_in_precision(results, tmp_path):
    for name in ("scores.tsv", "study.json"):
        shutil.copy(results / name, tmp_path)
    summary = Summary.load(tmp_path / "study.json")
    for run in summary.corpora["toy"].trainings:
        if (run.model, run.seed) == ("bmtl1", 2):
            run.record.dtype = "bfloat16"
    summary.save(tmp_path / "study.json")
    write_report(tmp_path)
    warned = re.findall(
        r"With seed (\d), (\S+) was trained in bf16 and its control \S+ in fp32",
        (tmp_path / "report.html").read_text(),
    )
    assert warned == [("2", f"bmtl1-{name}") for name in ("bpe50", "bpe90", "memt", "mbr")]


@pytest.mark.parametrize(
    ("name", "needed"),
    [
        ("adaptive-table1", {"baseline"}),
        ("adaptive-table2", {"baseline", "baseline-ft", "linear", "focal", "focal+1"}),
        ("adaptive-table5", {"baseline", "baseline-ft", *ALL_SYSTEMS}),
        ("adaptive-figure3", {"baseline", "baseline-ft", "exp", "k2"}),
        ("bmtl-table1", {f"{family}1-bpe{n}" for family in ("baseline", "bmtl") for n in (50, 90)}),
    ],
)
def test_a_table_comes_out_the_same_from_only_its_own_systems(results, tmp_path, name, needed):
    whole = Results(results).plan
    plan = Plan(narrowed(whole.study, name), results, whole.answers)
    assert set(plan.experiments["toy"].systems) == needed
    for file in ("scores", "summary", "examples"):
        setattr(plan.layout, file, tmp_path / getattr(plan.layout, file).name)
    write_scores(plan)
    write_exhibit(Results(tmp_path), name, tmp_path / "alone")
    alone = {path.name: path.read_bytes() for path in tmp_path.glob("alone/*")}
    assert alone == {path.name: path.read_bytes() for path in results.glob(f"*/{name}.*")}


def test_the_lead_of_the_best_system_is_tested_against_the_second(results, scores):
    leads = Summary.load(results / "study.json").corpora["toy"].leads
    assert [lead.metric for lead in leads] == ["multi_bleu", "bleu"]
    for lead in leads:
        by_seed = scores.xs(("pooled", "all", lead.metric), level=(1, 2, 3)).unstack()
        best, second = by_seed.mean(axis=1).nlargest(2).index
        assert {lead.system, lead.against} == {best, second}
        assert lead.effect.mean == pytest.approx((by_seed.loc[best] - by_seed.loc[second]).mean())
