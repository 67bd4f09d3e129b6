"""The report's summary, tables and links, as a reader uses them in Chromium."""

import re
import shutil
from pathlib import Path

import pytest
import yaml
from browsing import choose, rows_of, saved, sentences, unfold

from longtail.reporting.figures import figure_named
from longtail.reporting.pages import save_page
from longtail.reporting.report import report_page, write_shareable_report
from longtail.reporting.results import Results

REFERENCE = Path(__file__).parents[2] / "results/reference"
# The scores of a study in which Exp has three seeds, and Linear one.
UNEVEN_SEEDS = Path(__file__).parents[1] / "releases/378848b/sampler-scores.tar.xz"


def cut_off(page):
    return page.evaluate(
        """() => [...document.querySelectorAll(".scrolls, nav div, html")]
            .filter((box) => box.scrollWidth > box.clientWidth + 1)
            .map((box) => box.parentElement?.id ?? "the page")"""
    )


def test_the_summary_is_on_the_first_screen(page):
    for part in ("#best", "#weaknesses"):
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
    unfold(page)
    assert cut_off(page) == []
    links = set(page.eval_on_selector_all("a", "(all) => all.map((a) => a.hash.split('?')[0])"))
    assert ("#compare" in links) != shareable
    assert {page.locator(link).count() for link in links} == {1}


def test_a_gain_names_the_row_that_it_is_measured_from(visit, tmp_path):
    shutil.unpack_archive(UNEVEN_SEEDS, tmp_path, filter="data")
    save_page(tmp_path / "page.html", report_page(Results(tmp_path), []))
    page = visit(tmp_path / "page.html")
    rows = {row["System"]: row for row in rows_of(page, "adaptive-table5")}
    assert rows["Exp"]["Against"] == "Baseline-FT"
    assert rows["Linear"]["Against"] == "Baseline-FT, seed 1"
    for row in (row for row in rows.values() if row["Against"]):
        score, control = (
            float(shown["EN→DE Low Score"].split()[0].rstrip("*"))
            for shown in (row, rows[row["Against"]])
        )
        gain = float(row["EN→DE Low Gain"].rstrip("‡"))
        assert gain == pytest.approx(score - control, abs=0.0101)


def test_each_kind_of_bleu_has_its_own_name_and_a_claim_is_a_question(visit, reference_page):
    page = visit(reference_page("multi30k-converged"))
    [exp] = [row for row in rows_of(page, "headline") if row["System"] == "exp"]
    [in_table_4] = [row for row in rows_of(page, "adaptive-table4") if row["System"] == "Exp"]
    assert in_table_4["EN→DE test2016"].rstrip("*") == exp["multi-bleu"] != exp["BLEU"]
    assert page.inner_text("#adaptive-table4 figcaption").startswith("multi-bleu ")
    claims = rows_of(page, "claims")
    assert claims[0]["Quantity"] == "multi-bleu over Baseline-FT"
    assert all(row["Claim"].endswith("?") for row in claims)
    assert claims[0]["Claim"] in page.inner_text("#summary")


def test_the_summary_names_the_best_in_each_metric_and_what_weakens_it(visit, reference_page):
    page = visit(reference_page("iwslt15-rare"))
    rows, sentences = rows_of(page, "headline"), page.locator("#best li").all_inner_texts()
    for metric, sentence in zip(("BLEU", "Rare F", "Copy recall"), sentences, strict=False):
        best = max(rows, key=lambda row: float(row[metric].split()[0]))
        assert sentence.startswith(f"In {metric}, {best['System']} is best with {best[metric]}")
        assert "luck" in sentence
        assert f"{best['System']}" in page.locator("#named dt").all_inner_texts()
    assert "English to Vietnamese, 131,127 training pairs" in page.inner_text("#compared")
    weaknesses = page.inner_text("#weaknesses")
    for expected in ("Only one of the 3 seeds", "still rising", "A stand-in corpus was read"):
        assert expected in weaknesses


def test_the_summary_says_whether_a_lead_could_be_luck_and_warns_of_overlap(
    visit, written_results, tmp_path
):
    results = Results(written_results)
    results.summary.corpora["german"].counts.similar_target["2016"] = 2
    save_page(tmp_path / "page.html", report_page(results, []))
    page = visit(tmp_path / "page.html")
    assert "rests on too few sentences" in page.inner_text('#best [data-corpus="arabic"]')
    assert "This is a one-seed study" in page.inner_text("#weaknesses")
    assert "2 of the 3 references of the test set 2016 overlap" in page.text_content("#weaknesses")


def test_a_name_is_explained_under_its_table(visit, reference_page):
    page = visit(reference_page("multi30k-converged"))
    page.locator("#headline").get_by_text("What the names mean").click()
    assert page.locator("#headline .terms").is_visible()
    for table, name, explanation in (
        ("headline", "k2", "chi-square token weights (Gu et al. 2020)"),
        ("headline", "exp", "exponential token weights (Gu et al. 2020)"),
        ("adaptive-table7", "HD-D", "(McCarthy and Jarvis 2010)"),
        ("adaptive-table5", "High, Middle, Low", "Low the rarest"),
        ("data", "Ill-matched", "max_ratio"),
        ("data", "Leaked", "dev or test pair"),
    ):
        assert explanation in page.text_content(f'#{table} dt:text-is("{name}") + dd')


def test_the_methods_and_settings_are_those_that_ran(visit, reference_page):
    page = visit(reference_page("iwslt15-rare"))
    methods, settings = page.inner_text("#methods-text"), page.text_content("#fold-settings")
    for expected in ("strength = 7", "Muon (Jordan", "train.en.gz and", "stood in", "tok:13a"):
        assert expected in methods
    assert "length penalty of 1, 1.5 or 2, chosen on the dev set" in methods
    resolved = yaml.safe_load(settings.partition("as it ran")[2])["iwslt15"]
    assert resolved["systems"]["lexicon"]["decoding"]["strength"] == 7
    assert "data/iwslt15-en-vi/train.en.gz" in resolved["stand_ins_read"]
    cited = set(re.findall(r"\\cite{(\w+)}", saved(page, "methods-text", "Save LaTeX")[1].decode()))
    entries = re.findall(r"@\w+{(\w+),", saved(page, "methods-text", "Save BibTeX")[1].decode())
    assert cited == set(entries) > {"gu2020", "jordan2024"}
    assert "optimizer: adam" in visit(reference_page("t5-multi30k")).text_content("#fold-settings")


@pytest.mark.parametrize(
    ("study", "table", "pair", "figure"),
    [
        ("multi30k-converged", "adaptive-table5", "en-de", "26.07**"),  # the paper's Table 6
        ("iwslt15-bmtl", "bmtl-table1", "en-vi", "27.7"),
    ],
)
def test_the_published_table_of_the_same_pair_stands_beside_ours(
    visit, reference_page, study, table, pair, figure
):
    page = visit(reference_page(study))
    [published] = page.locator(f"[id^=published-{table}]").all()
    assert published.get_attribute("id") == f"published-{table}-{pair}"
    assert figure in published.locator("td").all_inner_texts()
    ours, theirs = page.locator(f"#{table}").bounding_box(), published.bounding_box()
    assert theirs["y"] == ours["y"]
    assert theirs["x"] >= ours["x"] + ours["width"]
    assert page.locator("[id^=published-adaptive-table6]").count() == 0  # ours is on dev


def test_a_link_back_and_a_reload_keep_the_view(page):
    def view(shown):
        controls = ("system-a", "system-b", "word", "order")
        systems = [row["System"] for row in rows_of(shown, "headline")]
        is_open = shown.locator("#words").is_visible()
        return [shown.input_value(f"#{name}") for name in controls], systems, is_open

    first = view(page)
    choose(page, "base", "idea")
    second = view(page)
    page.get_by_role("button", name="Igel").click()
    page.locator("#headline").get_by_role("button", name="chrF").click()
    page.locator("#fold-words > summary").click()
    page.get_by_role("link", name="Methods", exact=True).click()
    last = view(page)
    assert last[0] == ["base", "idea", "Igel", "word"]
    assert (last[1] != first[1], last[2]) == (True, True)

    page.reload()
    assert view(page) == last
    with page.context.new_page() as shared:
        shared.goto(page.url)
        assert view(shared) == last
        assert 0 <= shared.locator("#methods").bounding_box()["y"] < 100
    for _ in range(3):
        page.go_back()
    assert view(page) == second
    page.go_back()
    assert view(page) == first


def test_an_address_with_unknown_values_shows_the_usual_view(page):
    usual = sentences(page)
    page.goto(f"{page.url}#nowhere?corpus=x&a=y&b=z&set=0&order=up&sort-headline=99&frequency=7")
    assert sentences(page) == usual


def test_every_table_is_saved_and_copied_as_the_files_have_it(page, written_results):
    unfold(page)
    shown = page.eval_on_selector_all(
        "figure.table",
        "(all) => all.map((f) => [f.id, f.querySelectorAll('.tools button').length])",
    )
    assert {buttons for _, buttons in shown} == {4}
    files = {path.stem for path in written_results.glob("tables/*.tsv")}
    assert {name for name, _ in shown} == files | {"word-accuracy", "lost-words"}
    for button, name in (("Save LaTeX", "verdicts.tex"), ("Save TSV", "verdicts.tsv")):
        content = (written_results / "tables" / name).read_bytes()
        assert saved(page, "verdicts", button) == (name, content)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator("#dropped").get_by_text("Copy LaTeX").click()
    page.get_by_text("Copied as LaTeX.").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == (written_results / "tables/dropped.tex").read_text()


def test_a_figure_is_saved_as_pdf_and_has_no_curve_for_a_system_that_trains_nothing(
    visit, tmp_path
):
    results = Results(REFERENCE / "t5-multi30k")
    plot = figure_named(results, "systems-curves")
    [axes] = plot.figure.axes
    assert axes.get_legend_handles_labels()[1] == ["tuned", "exp", "k2"]  # not t5 or lexicon
    save_page(tmp_path / "page.html", report_page(results, [plot]))
    name, content = saved(visit(tmp_path / "page.html"), "systems-curves", "Save PDF")
    assert (name, content[:5]) == ("systems-curves.pdf", b"%PDF-")


@pytest.mark.parametrize("study", ["iwslt15-bmtl", "multi30k-converged", "multi30k-tokenisers"])
def test_nothing_is_cut_off_on_a_phone_or_on_paper_and_every_link_leads_somewhere(
    visit, reference_page, study
):
    page = visit(reference_page(study), width=390)
    unfold(page)
    assert cut_off(page) == []
    assert page.evaluate(
        """() => [...document.querySelectorAll('a[href^="#"]')]
            .every((link) => document.getElementById(link.hash.slice(1).split("?")[0]))"""
    )
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4, within its margins
    assert cut_off(page) == []


def test_columns_sort_by_their_numbers_by_mouse_keyboard_and_menu(visit, reference_page):
    def scores():
        return [float(row["chrF"].split()[0]) for row in rows_of(page, "headline")]

    page = visit(reference_page("multi30k-converged"))
    usual = scores()
    page.locator("#headline").get_by_role("button", name="chrF").click()
    assert scores() == sorted(usual, reverse=True) != usual
    page.keyboard.press("Enter")
    assert scores() == sorted(usual)
    page.keyboard.press("Enter")
    assert scores() == usual
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator("#headline select").select_option(label="chrF, rising")
    assert scores() == sorted(usual)
