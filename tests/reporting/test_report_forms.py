"""The report's shareable form, and the report of results that lack their sentences."""

import json
import shutil

import pytest
from running import longtail

from longtail.analysis.examples import Example, Examples
from longtail.reporting import report
from longtail.reporting.table import Column, Table

CORPUS_WORDS = ("Igel", "Dachs", "Katze", "hedgehog", "Zaunkönig", "القنفذ", "window.ran")


@pytest.fixture
def folder(written_results, tmp_path):
    return shutil.copytree(written_results, tmp_path / "results")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_shareable_form_has_no_word_of_the_corpus_and_touches_no_other_file(folder):
    before = contents(folder)
    result = longtail("report", folder, "--shareable")
    assert "report-shareable.html" in result.stderr
    after = contents(folder)
    shared = after.pop(folder / "report-shareable.html").decode()
    assert after == before
    for word in CORPUS_WORDS:
        assert word in before[folder / "report.html"].decode()
        assert word not in shared
    assert "<script" not in shared

    (folder / "examples.json").unlink()
    report.write_report(folder)
    assert (folder / "report.html").read_text(encoding="utf-8") == shared


def test_examples_of_format_1_give_a_report_that_says_what_it_lacks(folder):
    stored = json.loads((folder / "examples.json").read_bytes()) | {"format": 1}
    for corpus in stored["corpora"].values():
        del corpus["sentences"]
    (folder / "examples.json").write_text(json.dumps(stored))
    report.write_report(folder)
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "Zaunkönig" in page
    assert "run the study again to compare" in page
    assert "#compare" not in page


def test_a_table_that_the_page_does_not_know_is_shown(folder, monkeypatch):
    new = Table("new-idea", "A caption.", [Column("Name"), Column("Value")], [["x", "12.345"]])
    monkeypatch.setattr(report, "all_tables", lambda results: [new])
    report.write_report(folder)
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert page.count("<summary>New idea</summary>") == page.count("<td>12.345</td>") == 1


def test_table_8_puts_no_spaces_between_unspaced_words(folder, monkeypatch):
    summary = json.loads((folder / "study.json").read_bytes())
    summary["study"]["corpora"]["german"]["languages"] = ["en", "zh"]
    (folder / "study.json").write_text(json.dumps(summary))
    examples = Examples.load(folder / "examples.json")
    lines = {"reference": "刺猬 喜欢 New York 。"}
    examples.corpora["german"].rare_words = [
        Example(source="Hedgehogs like New York.", lines=lines, word="刺猬", counts={"刺猬": 2})
    ]
    examples.save(folder / "examples.json")
    monkeypatch.setattr(report, "all_tables", lambda _: [Table("adaptive-table8", "", [], [])])
    report.write_report(folder)
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert '<td lang="zh" dir="ltr"><mark>刺猬</mark>喜欢New York。</td>' in page
