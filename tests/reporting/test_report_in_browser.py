"""The report, as a reader uses it in Chromium."""

import shutil

import pandas as pd
import pytest
from written_study import ARABIC, MARKUP, OUTPUTS, REFERENCES, SOURCES

from longtail.reporting import comparison
from longtail.reporting.report import write_report, write_shareable_report


@pytest.fixture
def page(written_results, visit):
    return visit(written_results / "report.html")


def choose(page, first, second):
    page.get_by_label("System A").select_option(first)
    page.get_by_label("System B").select_option(second)


def sentences(page):
    items = page.locator("#sentence-list li").all()
    return [item.locator("dd").all_text_contents() for item in items]


def sources(page):
    return [SOURCES.index(lines[0]) for lines in sentences(page)]


def test_a_reader_picks_two_systems_finds_a_gained_word_and_reads_its_sentences(page):
    page.get_by_role("link", name="Compare", exact=True).click()
    choose(page, "base", "idea")
    gained, lost = (page.locator(f"#{name} tbody tr > *") for name in ("gained", "lost"))
    assert gained.all_text_contents() == ["Igel", "2", "2", "0 of 0", "2 of 3", "+2"]
    assert lost.all_text_contents() == ["Dachs", "1", "1", "1 of 1", "0 of 0", "-1"]
    assert "seed 1" in page.inner_text("#basis")

    page.get_by_role("button", name="Igel").click()
    texts = (SOURCES, REFERENCES, OUTPUTS["base"], OUTPUTS["idea"])
    assert sentences(page) == [[text[number] for text in texts] for number in (0, 1, 2)]
    marks = {
        mark: page.locator(f"#sentence-list li:first-child .{mark}").all_text_contents()
        for mark in ("right", "wrong", "chosen")
    }
    assert marks == {"right": ["Igel"], "wrong": ["Hund"], "chosen": ["Igel", "Igel"]}
    second_reference = page.locator("#sentence-list li").nth(1).locator("dd").nth(1)
    assert second_reference.locator(".rare").all_text_contents() == ["Igel"]

    page.locator("#sentence-list").get_by_text("Dachs", exact=True).first.click()
    assert sources(page) == [2]
    page.get_by_role("button", name="Swap").click()
    assert gained.first.text_content() == "Dachs"


def test_the_accuracy_shown_is_that_of_scores_tsv(page, written_results):
    table = pd.read_csv(written_results / "scores.tsv", sep="\t", dtype={"set": str})
    table = table[table["metric"].str.startswith("word_") & (table["set"] == "pooled")]
    table = table[table["system"].isin(["poor", "idea"])]
    assert len(table) > 20
    for corpus, own in table.groupby("corpus"):
        page.get_by_label("Corpus", exact=True).select_option(corpus)
        choose(page, "poor", "idea")
        for row in own.itertuples():
            _, measure, band = row.metric.split("_")
            cells = page.locator(f'[data-band="{band}"] .{measure}').all_text_contents()
            assert cells[row.system == "idea"] == f"{row.value:.1f}"


def test_sentences_are_searched_sorted_and_limited_to_a_test_set(page):
    choose(page, "base", "idea")
    page.get_by_label("Sort by").select_option(label="Rare words lost")
    assert sources(page) == [2, 3, 4, 0, 1]
    page.get_by_label("Only where A and B differ").check()
    assert sources(page) == [2, 0, 1]
    page.get_by_label("Search any text").fill("THE HEDGE")
    assert sources(page) == [0, 1]
    assert page.locator("#sentence-list mark").all_text_contents() == ["the hedge", "The hedge"]
    page.get_by_role("button", name="Clear").click()
    page.get_by_label("Test set", exact=True).select_option("2015")
    assert sources(page) == [3, 4]
    assert page.inner_text("#sentence-list li >> nth=1").startswith("2015, line 2")


@pytest.mark.parametrize(
    ("typed", "expected", "said"),
    [
        (" dachs ", [2], "Dachs is seen 1 time in training"),
        ("constructor", [4], "constructor is seen 0 times"),
        ("__proto__", [], "is not a word"),
        ("Dach", [], "is not a word"),
    ],
)
def test_a_typed_word_is_found_whole_and_in_any_case(page, typed, expected, said):
    page.get_by_label("With the word").fill(typed)
    assert sources(page) == expected
    assert said in page.inner_text("#found")


def test_markup_in_a_corpus_is_text(page):
    choose(page, "base", "idea")
    page.get_by_label("Search any text").fill("</script><!--")
    assert sentences(page) == [[SOURCES[3], MARKUP, MARKUP, MARKUP]]
    assert page.locator("#compare :is(b, img, script)").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_verdict_in_the_summary_leads_to_its_pair_and_arabic_runs_from_the_right(page):
    finding = page.locator("#summary li", has_text="Does idea beat base on arabic?")
    finding.get_by_role("link", name="Which words?").click()
    chosen = [page.input_value(f"#{name}") for name in ("corpus", "system-a", "system-b")]
    assert chosen == ["arabic", "base", "idea"]

    page.get_by_label("With the word").fill("Linux")
    source, reference, *_ = page.locator("#sentence-list dd").all()
    assert reference.text_content() == ARABIC[0]
    assert [line.get_attribute("lang") for line in (source, reference)] == ["en", "ar"]
    # The line opens with a Latin name, which must still stand at the right.
    places = [word.bounding_box()["x"] for word in reference.locator("span").all()]
    assert len(places) == 6
    assert places == sorted(places, reverse=True)


def test_it_works_by_keyboard_alone(page):
    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to('nav [href="#compare"]')
    page.keyboard.press("Enter")
    tab_to("#system-b")
    page.keyboard.press("ArrowUp")
    assert page.input_value("#system-b") == "idea"
    tab_to("#lost button")
    page.keyboard.press("Enter")
    assert sources(page) == [2]
    page.keyboard.press("Tab")  # selects what the field holds
    page.keyboard.type("Igel")
    assert sorted(sources(page)) == [0, 1, 2]


def test_past_its_limit_the_page_holds_the_start_of_each_set_and_says_so(
    page, written_results, visit, tmp_path, monkeypatch
):
    assert page.locator("#left-out").is_hidden()
    monkeypatch.setattr(comparison, "_MOST_TRANSLATIONS", 7)
    write_report(shutil.copytree(written_results, tmp_path / "copy"))
    page = visit(tmp_path / "copy/report.html")
    assert "leaves out 2 sentences" in page.locator("#left-out:visible").inner_text()
    page.get_by_label("Sort by").select_option(label="Line number")
    texts = (SOURCES, REFERENCES, OUTPUTS["base"], OUTPUTS["poor"])
    assert sentences(page) == [[text[number] for text in texts] for number in (0, 1, 3)]


def test_the_summary_is_on_the_first_screen(page):
    for part in (".findings", "#leaders"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= page.viewport_size["height"]


@pytest.mark.parametrize("shareable", [False, True])
def test_every_link_leads_somewhere_and_a_phone_never_scrolls_sideways(
    written_results, visit, tmp_path, shareable
):
    path = written_results / "report.html"
    if shareable:
        path = write_shareable_report(shutil.copytree(written_results, tmp_path / "copy"))
    page = visit(path, width=320, height=640)
    for closed in page.locator("details:not([open]) > summary").element_handles():
        closed.click()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    links = {link.get_attribute("href") for link in page.locator("a").all()}
    assert ("#compare" in links) != shareable
    assert {page.locator(link).count() for link in links} == {1}
