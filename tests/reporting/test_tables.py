import csv
import re
from pathlib import Path

import pytest
from generated import write_study
from running import compile_latex

from longtail import reporting
from longtail.data.lines import write_lines
from longtail.errors import LongtailError
from longtail.evaluation.summary import Summary
from longtail.methods.kinds import Augmentation, Combination, Decoding, Metric, Objective
from longtail.methods.naming import built_in_keys, metric_key
from longtail.reporting.adaptive import LABELS, _main_results, _Shown
from longtail.reporting.descriptions import descriptions_table
from longtail.reporting.glossary import read_yaml
from longtail.reporting.published import published_range, published_tables
from longtail.reporting.results import Results
from longtail.reporting.table import Column, Interval, Number, Table
from longtail.store.results import Provenance, digest
from longtail.study.loading import load_study

REFERENCE = Path(__file__).parents[2] / "results/reference"
AWKWARD = Table(
    "awkward",
    "100% of a_b < c & d ± e",
    [Column(""), Column("x|y", "EN→DE"), Column("Δ", "EN→DE")],
    [
        ["\\input{a} #1 $ ~ ^", Number(1.5, marks="**"), Number(0.1, signed=True)],
        ["[a] „ß“", '=SUM("a")', "-1+cmd"],
    ],
)


def test_text_stays_text_in_markdown():
    header, _, row = AWKWARD.markdown().split("\n")[:3]
    assert "EN→DE x\\|y" in header
    assert "1.50\\*\\*" in row


def tsv_rows(table):
    return list(csv.reader(table.tsv().splitlines(), "excel-tab"))


def test_text_stays_text_in_a_spreadsheet():
    assert [row[0] for row in tsv_rows(AWKWARD)[1:]] == [row[0] for row in AWKWARD.rows]
    assert tsv_rows(AWKWARD)[2][1:] == ['\'=SUM("a")', "", "'-1+cmd"]


def test_a_tsv_cell_holds_one_number():
    rows = [
        ["a", Number(1234.5, spread=0.25, marks="**"), Interval((-0.5, 1))],
        ["b", Number(None), Interval(None)],
    ]
    assert tsv_rows(Table("t", "", [Column("System"), Column("BLEU"), Column("Gain")], rows)) == [
        ["System", "BLEU", "BLEU SD", "BLEU marks", "Gain from", "Gain to"],
        ["a", "1234.50", "0.25", "**", "-0.50", "+1.00"],
        ["b", "", "", "", "", ""],
    ]


def test_latex_compiles_whatever_a_name_or_a_sentence_holds(tmp_path):
    characters = "".join(map(chr, [*range(0x250), *range(0x2000, 0x2070), 0x20AC, 0x1F600]))
    sentences = [characters[start : start + 40] for start in range(0, len(characters), 40)]
    sentences += ["*", "[1]", "\\end{table}\n\n", "Tiếng Việt", "刺猬", "القنفذ", "Ёж δ Δ"]
    columns = [Column("a_b", "#1"), Column("^", "#1", is_prose=True)]
    table = Table("names", " ".join(sentences), columns, [[text, text * 2] for text in sentences])
    assert compile_latex(tmp_path, [AWKWARD.latex(), table.latex()])


def test_every_published_studys_latex_compiles(tmp_path):
    files = sorted(REFERENCE.glob("*/tables/*.tex"))
    assert len(files) > 100
    assert compile_latex(tmp_path, [path.read_text() for path in files])


def test_a_system_that_only_searches_differently_is_described_by_its_search():
    table = descriptions_table(Results(REFERENCE / "multi30k-converged"))
    [text] = [row[-1] for row in table.rows if row[1] == "published-search"]
    assert text == "the model of baseline; unlike baseline, it has beam = 5, length_penalty = 1"


def test_every_built_in_method_is_explained_and_every_citation_has_its_paper():
    words = read_yaml("glossary.yaml")
    for kind in (Objective, Augmentation, Decoding, Combination):
        assert set(built_in_keys(kind)) <= words["methods"].keys()
    assert set(map(metric_key, built_in_keys(Metric))) <= words["metrics"].keys()
    names = [metric["name"] for metric in words["metrics"].values()]
    assert len(set(names)) == len(names)
    sources = (
        path
        for path in Path(reporting.__file__).parent.iterdir()
        if path.suffix in (".py", ".yaml")
    )
    cited = {key for path in sources for key in re.findall(r"\[@(\w+\d\w*)\]", path.read_text())}
    assert cited == read_yaml("references.yaml").keys()


def published(name, pair):
    """Return a published table's figures by the label of each row."""
    labels = [*LABELS.values(), *(f + n for f in ("Baseline", "BMTL") for n in ("", "1", "2"))]
    [table] = published_tables(Table(name, "", [], [[label] for label in labels]), [pair])
    return {row[0]: [getattr(cell, "value", None) for cell in row[1:]] for row in table.rows}


def test_published_gains_follow_from_their_cells_but_for_the_noted_misprints():
    wrong = set()
    for pair in ("ZH→EN", "EN→RO", "EN→DE"):
        rows = published("adaptive-table4", pair)
        for name, (*_, score, printed) in rows.items():
            gain = score - rows["Baseline-FT"][-2]
            if printed is not None and abs(gain - printed) > 0.011:
                wrong.add((name, round(gain, 2)))
    assert wrong == {("Linear", -0.40), ("K2", 0.39)}


def ends(values):
    return pytest.approx((min(values := list(values)), max(values)))


@pytest.mark.parametrize("pair", ["ZH→EN", "EN→RO", "EN→DE"])
def test_the_first_papers_ranges_follow_from_its_tables(pair):
    overall, thirds = (published(f"adaptive-table{number}", pair) for number in (4, 5))
    gains = [thirds[system][1::2] for system in ("Exp", "K2")]
    expected = {
        ("overall", "BLEU over Baseline-FT"): [overall[system][-1] for system in ("Exp", "K2")],
        ("rare", "Gain on Low minus gain on High"): [low - high for high, _, low in gains],
        ("rare", "Gain on Low minus gain on Middle"): [low - middle for _, middle, low in gains],
        ("rare", "Gain on High"): [high for high, _, _ in gains],
    }
    for quantity, values in expected.items():
        assert published_range(*quantity, pair) == ends(values)


@pytest.mark.parametrize("pair", ["EN→FR", "EN→VI", "EN→CS"])
def test_the_second_papers_ranges_follow_from_its_tables(pair):
    single, combined = (published(f"bmtl-table{number}", pair) for number in (1, 2))
    expected = {
        ("decoders", "BLEU over the baselines, mean of the decoders"): [
            ours - baseline for baseline, ours in zip(*single.values(), strict=True)
        ],
        ("memt", "BLEU over the best input, mean of both combinations"): [
            combined[f"{family}{variant}"][0] - max(scores[3 * variant - 3 : 3 * variant])
            for family, scores in single.items()
            for variant in (1, 2)
        ],
        ("compact", "BLEU over the combined baselines"): [
            combined[f"BMTL{variant}"][0] - combined[f"Baseline{variant}"][0] for variant in (1, 2)
        ],
    }
    for quantity, values in expected.items():
        assert published_range(*quantity, pair) == ends(values)


@pytest.fixture
def table4(tmp_path):
    """Table 4 from given scores of Exp; Baseline-FT has 20 on one test set and 30 on the other."""

    def rows(bleu, wins, p):
        scores = {
            ("baseline-ft", "2016", "multi_bleu"): (20, 20),
            ("baseline-ft", "drawn", "multi_bleu"): (30, 30),
            ("exp", "drawn", "multi_bleu"): (31, 31),
            ("exp", "2016", "multi_bleu"): bleu,
            ("exp", "2016", "gain"): [value - 20 for value in bleu],
            ("exp", "2016", "sign_wins"): wins,
            ("exp", "2016", "sign_losses"): (50, 50),
            ("exp", "2016", "p_sign"): p,
        }
        lines = [
            f"toy\t{system}\t{seed}\t{name}\tall\t{metric}\t{value}\t"
            for (system, name, metric), values in scores.items()
            for seed, value in enumerate(values, 1)
        ]
        path = tmp_path / "scores.tsv"
        write_lines(path, ["corpus\tsystem\tseed\tset\tsubset\tmetric\tvalue\tagainst", *lines])
        study = load_study([write_study(tmp_path, seeds=[1, 2], bmtl=None)])
        provenance = Provenance.of({}, {path.name: digest([path])})
        Summary(study=study, corpora={}, provenance=provenance).save(tmp_path / "study.json")
        table = _main_results(_Shown(Results(tmp_path), "adaptive-table4"))
        return {row[0]: list(map(str, row[1:])) for row in table.rows}

    return rows


def test_cells_hold_the_mean_spread_average_and_gain(table4, tmp_path):
    row = table4(bleu=(21, 23), wins=(90, 90), p=(0.001, 0.009))["Exp"]
    assert row == ["22.00 ± 1.41**", "31.00 ± 0.00", "26.50 ± 0.71", "+1.50"]
    (tmp_path / "scores.tsv").write_text("from another run")
    with pytest.raises(LongtailError, match="is not as"):
        Results(tmp_path)


@pytest.mark.parametrize(
    ("bleu", "wins", "p", "stars"),
    [
        ((21, 21), (90, 90), (0.001, 0.04), 1),
        ((21, 21), (90, 90), (0.001, 0.05), 0),
        ((21, 19), (90, 90), (0.001, 0.001), 0),
        ((21, 21), (10, 10), (0.001, 0.001), 0),
    ],
)
def test_a_star_needs_a_better_system_with_every_seed(table4, bleu, wins, p, stars):
    assert table4(bleu, wins, p)["Exp"][0].count("*") == stars
