import shutil
import subprocess

import pytest
from generated import write_study

from longtail.lines import write_lines
from longtail.reporting.results import Results
from longtail.reporting.table import Column, Table
from longtail.reporting.tables import paper_tables
from longtail.study.loading import load_study
from longtail.study.plan import Plan

AWKWARD = Table(
    "awkward",
    "100% of a_b < c & d ± e",
    [Column(""), Column("x|y", "EN→DE"), Column("Δ", "EN→DE")],
    [["\\input{a} #1 $ ~ ^", "1.50**", "+0.10"]],
)


def test_text_stays_text_in_markdown():
    header, _, row = AWKWARD.markdown().split("\n")[:3]
    assert "EN→DE x\\|y" in header
    assert "1.50\\*\\*" in row


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    preamble = [r"\documentclass{article}", r"\usepackage{booktabs}", r"\begin{document}"]
    write_lines(tmp_path / "page.tex", [*preamble, AWKWARD.latex(), r"\end{document}"])
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.fixture
def table4(tmp_path, monkeypatch):
    """Table 4 from given scores of Exp; Baseline-FT has 20 on one test set and 30 on the other."""
    monkeypatch.chdir(tmp_path)

    def rows(bleu, wins, p):
        plan = Plan(load_study([write_study(tmp_path, seeds=[1, 2], bmtl=None)]))
        scores = {
            ("baseline-ft", "2016", "multi_bleu"): (20, 20),
            ("baseline-ft", "drawn", "multi_bleu"): (30, 30),
            ("exp", "drawn", "multi_bleu"): (31, 31),
            ("exp", "2016", "multi_bleu"): bleu,
            ("exp", "2016", "sign_wins"): wins,
            ("exp", "2016", "sign_losses"): (50, 50),
            ("exp", "2016", "p_sign"): p,
        }
        lines = [
            f"toy\t{system}\t{seed}\t{name}\tall\t{metric}\t{value}"
            for (system, name, metric), values in scores.items()
            for seed, value in enumerate(values, 1)
        ]
        write_lines(
            plan.layout.scores, ["corpus\tsystem\tseed\tset\tsubset\tmetric\tvalue", *lines]
        )
        return {row[0]: row[1:] for row in paper_tables(Results(plan))[0].rows}

    return rows


def test_cells_hold_the_mean_spread_average_and_gain(table4):
    row = table4(bleu=(21, 23), wins=(90, 90), p=(0.001, 0.009))["Exp"]
    assert row == ["22.00 ± 1.41**", "31.00 ± 0.00", "26.50 ± 0.71", "+1.50"]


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
