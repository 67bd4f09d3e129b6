"""The comparison of two systems' words and sentences, as a reader uses it in Chromium."""

import csv
import random
import shutil
import unicodedata
from collections import Counter

import pandas as pd
import pytest
from browsing import choose, saved, sentences, sources
from running import compile_latex
from written_study import ARABIC, MARKUP, OUTPUTS, REFERENCES, SOURCES

from longtail.errors import LongtailError
from longtail.evaluation.rarity import WORD_BANDS, WORD_METRICS, word_accuracy
from longtail.metrics.scorer import Scorer
from longtail.metrics.texts import Texts
from longtail.reporting import comparison
from longtail.reporting.comparison import write_comparison
from longtail.reporting.pages import writing_of
from longtail.reporting.report import write_report
from longtail.reporting.table import Column, Table, escape_latex


@pytest.fixture
def compare(visit, tmp_path):
    def written(references, outputs, language="en", counts=None, scores=(), **options):
        scorer = Scorer([references], language, **options)
        texts = {name: Texts(found, scorer, given_counts=counts) for name, found in outputs.items()}
        write_comparison(tmp_path / "page.html", texts, scores)
        return visit(tmp_path / "page.html", width=360)

    return written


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
    for corpus, found in table.groupby("corpus"):
        page.get_by_label("Corpus", exact=True).select_option(corpus)
        choose(page, "poor", "idea")
        for row in found.itertuples():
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
        ("toString", [], "is not a word"),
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
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to('nav [href="#compare"]')
    page.keyboard.press("Enter")
    tab_to("#system-b")
    page.keyboard.press("ArrowUp")
    assert page.input_value("#system-b") == "idea"
    tab_to("#lost button.word")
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


def test_the_pages_numbers_equal_word_accuracy_and_a_brute_force_count(compare):
    draws = random.Random(0)
    limits = [0, 1, 4, 5, 19, 20, 99, 100, 999, 1000]
    counts = Counter({f"w{number}": limits[number % 10] for number in range(40)})
    reference, *outputs = (
        [" ".join(draws.choices(list(counts), k=draws.randint(0, 25))) for _ in range(60)]
        for _ in range(3)
    )
    page = compare(reference, dict(zip("xy", outputs, strict=True)), counts=counts)
    expected = [word_accuracy(output, reference, counts) for output in outputs]
    for band in WORD_BANDS:
        for measure in WORD_METRICS:
            shown = page.locator(f'[data-band="{band}"] .{measure}').all_text_contents()
            assert shown[:2] == [f"{found[f'word_{measure}_{band}']:.1f}" for found in expected]

    def right(word, output):
        pairs = zip(output, reference, strict=True)
        return sum(min(line.split().count(word) for line in pair) for pair in pairs)

    gains = {word: right(word, outputs[1]) - right(word, outputs[0]) for word in counts}
    page.get_by_label("Frequency", exact=True).select_option(label="All words")
    page.get_by_role("button", name="Show more words").click()
    for table, sign in (("#gained", 1), ("#lost", -1)):
        words = page.locator(f"{table} tbody th").all_text_contents()
        changes = list(map(int, page.locator(f"{table} td:last-child").all_text_contents()))
        assert dict(zip(words, changes, strict=True)) == {
            word: gain for word, gain in gains.items() if sign * gain > 0
        }
        assert changes == sorted(changes, reverse=sign > 0)

    assert page.locator("#sentence-list li").count() == 10
    for _ in range(2):
        page.get_by_role("button", name="Show more sentences").click()
    assert len(set(page.locator("#sentence-list li").all_text_contents())) == 60
    assert page.locator("#more-sentences").is_hidden()


def test_a_tie_is_rounded_as_in_the_tables(compare):
    page = compare(["a" + " b" * 15], {"one": ["a"]})
    assert page.text_content('[data-band="all"] .recall') == f"{100 / 16:.1f}" == "6.2"


@pytest.mark.parametrize(
    ("language", "line", "expected"),
    [
        ("fr", "L’été  « déjà » — fini…", "L’ été « déjà » — fini …"),
        ("en", 'She said "no", then "yes".', 'She said " no " , then " yes " .'),
        ("de", unicodedata.normalize("NFD", "Übel, süß."), "Übel , süß ."),
        ("tr", "İyi 😀 İstanbul'da", "İyi 😀 İstanbul ' da"),
        ("el", "Ο ΔΡΟΜΟΣ ΜΑΣ", "Ο ΔΡΟΜΟΣ ΜΑΣ"),
        ("zh", "我们喜欢Python，你呢？", "我们 喜欢 Python ， 你 呢 ？"),
        ("en", "a" + " -" * 150 + " b", "a" + " -" * 150 + " b"),
    ],
    ids=["quotes", "moved", "decomposed", "longer-in-lowercase", "sigma", "unspaced", "rule"],
)
def test_words_are_located_in_the_line_as_it_was_written(compare, language, line, expected):
    page = compare([line], {"one": [line]}, language, lowercase=True)
    shown = page.locator("#sentence-list dd").first
    assert (shown.inner_text(), shown.get_attribute("lang")) == (line, language)
    located = " ".join(shown.locator("[data-word]").all_text_contents())
    assert unicodedata.normalize("NFC", located) == expected


def test_a_long_unspaced_line_wraps(compare):
    line = "ฉันชอบอ่านหนังสือตอนเย็น" * 20
    page = compare([line], {"x": [line], "y": [line[::-1]]}, "th")
    assert page.locator("#sentence-list dd").all_inner_texts() == [line, line, line[::-1]]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_moved_word_differs_and_a_repeated_one_is_right_only_once(compare):
    page = compare(["a b c d"], {"x": ["d a b c"], "y": ["a b b c d e"]})
    _, first, second = page.locator("#sentence-list dd").all()
    assert first.locator(".right, .wrong").all_text_contents() == ["d"]
    assert second.locator(".right").all_text_contents() == ["d"]
    assert second.locator(".wrong").all_text_contents() == ["b", "e"]


def test_one_system_is_compared_with_the_reference_whose_frequencies_stand_in(compare):
    page = compare(["the owl saw the vole"], {"only": ["the owl saw the mole"]})
    assert page.get_by_label("System B").is_hidden()
    assert "frequencies are those of the references" in page.inner_text("#basis")
    words = [page.locator(f"#{name} .word").all_text_contents() for name in ("gained", "lost")]
    assert words == [["vole"], ["mole"]]
    assert page.locator("#sentence-list dt").all_text_contents() == ["Reference", "only"]


def test_names_are_text(compare):
    names = ["</title></script><b>one</b>", '"><!-- <img src=missing.png> ' + "long/" * 30]
    scores = Table("scores", "<b>caption</b>", [Column("system")], [[name] for name in names])
    page = compare(["a b"], dict.fromkeys(names, ("a c",)), scores=[scores])
    assert page.locator("#system-a option").all_text_contents() == names
    assert page.locator("#scores td").all_text_contents() == names
    assert page.locator("#sentence-list dt bdi").all_text_contents() == names
    assert page.locator("b, img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize(
    ("language", "line", "expected"),
    [
        ("tha", "ภาษาไทย", ("th", "ltr")),
        ("zh-Hant", "中文", ("zh-Hant", "ltr")),
        ("he", "Windows 11 היא מערכת", ("he", "rtl")),
        ("ku", "زمانی کوردی", ("ku", "rtl")),
        ("en", "The word שלום is a greeting", ("en", "ltr")),
        (None, "مرحبا", ("", "rtl")),
    ],
)
def test_the_language_tag_and_direction(language, line, expected):
    assert writing_of(language, [line]) == expected


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(LongtailError, match=f"{tmp_path.name}: Is a directory"):
        write_comparison(tmp_path, {"one": Texts(["a"], Scorer([["a"]], "en"))})


def test_the_comparisons_tables_are_saved_too(compare, tmp_path):
    words = ["=1", "50%", "a_b", "\\x{", "~^#$&", "刺猬", "[--]"]
    page = compare([" ".join(words)], {"a&b": [""], "c_d": [" ".join(words)]}, tokenised=True)
    header, *rows = csv.reader(
        saved(page, "gained-words", "Save TSV")[1].decode().splitlines(), "excel-tab"
    )
    assert header == [
        "Word",
        "Seen",
        "Wanted",
        "A right",
        "A written",
        "B right",
        "B written",
        "Change",
    ]
    assert rows == [["'=1" if w == "=1" else w, "1", "1", "0", "0", "1", "1", "+1"] for w in words]
    tables = [
        saved(page, name, "Save LaTeX")[1].decode() for name in ("gained-words", "word-accuracy")
    ]
    assert all(f"\n{escape_latex(word)} & " in tables[0] for word in words)
    assert compile_latex(tmp_path, tables)


def test_sorting_the_words_takes_in_those_that_are_not_shown(compare):
    words = [f"w{number}" for number in range(15)]
    counts = Counter({word: number for number, word in enumerate(words)})
    page = compare([" ".join(words)], {"x": [""], "y": [" ".join(words)]}, counts=counts)
    assert page.locator("#gained tbody th").all_text_contents() == words[:10]
    page.locator("#gained").get_by_role("button", name="Seen").click()
    assert page.locator("#gained tbody th").all_text_contents() == words[:4:-1]


def test_a_filter_ends_with_its_systems(page):
    choose(page, "base", "idea")
    page.get_by_label("With the word").fill("Dachs")
    page.get_by_label("Search any text").fill("badger")
    page.get_by_label("Only where A and B differ").check()
    page.get_by_label("System B").select_option("poor")
    assert [page.input_value(field) for field in ("#word", "#search")] == ["", ""]
    assert not page.is_checked("#differing")
    assert len(sources(page)) == len(SOURCES)


def test_a_system_against_itself_has_no_colour(page):
    choose(page, "poor", "poor")
    assert "same system" in page.inner_text("#gist")
    assert page.locator("#comparison :is(.gain, .loss), dd :is(.right, .wrong)").count() == 0
    page.get_by_label("System B").select_option(label="None: A against the reference")
    assert page.locator("dd .wrong").count() > 0


@pytest.mark.parametrize("field", ["With the word", "Search any text"])
def test_words_are_found_as_they_are_written_in_any_case_and_without_accents(compare, field):
    lines = ["Impossible d’obtenir le fichier.", "Élément déjà créé.", "Un cœur (c++).", "Rien."]
    page = compare(lines, {"one": lines}, "fr")
    for typed, number in (
        ("d'obtenir", 0),
        ("ELEMENT", 1),
        ("cree", 1),
        ("coeur", 2),
        ("(c++)", 2),
    ):
        page.get_by_label(field).fill(typed)
        assert [line for line, _ in sentences(page)] == [lines[number]], typed
