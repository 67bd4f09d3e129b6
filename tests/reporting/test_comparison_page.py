"""The page that compares any toolkit's outputs, in Chromium."""

import random
import unicodedata
from collections import Counter

import pytest

from longtail.errors import LongtailError
from longtail.evaluation.metrics import Scorer
from longtail.evaluation.rarity import WORD_BANDS, WORD_METRICS, word_accuracy
from longtail.evaluation.texts import Texts
from longtail.reporting.comparison import write_comparison
from longtail.reporting.pages import writing_of
from longtail.reporting.table import Column, Table


@pytest.fixture
def compare(visit, tmp_path):
    def written(references, outputs, language="en", counts=None, scores=None, **options):
        scorer = Scorer([references], language, **options)
        texts = {name: Texts(own, scorer, given_counts=counts) for name, own in outputs.items()}
        write_comparison(tmp_path / "page.html", texts, scores)
        return visit(tmp_path / "page.html", width=360)

    return written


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
            assert shown[:2] == [f"{own[f'word_{measure}_{band}']:.1f}" for own in expected]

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
    words = [page.locator(f"#{name} button").all_text_contents() for name in ("gained", "lost")]
    assert words == [["vole"], ["mole"]]
    assert page.locator("#sentence-list dt").all_text_contents() == ["Reference", "only"]


def test_names_are_text(compare):
    names = ["</title></script><b>one</b>", '"><!-- <img src=missing.png> ' + "long/" * 30]
    scores = Table("scores", "<b>caption</b>", [Column("system")], [[name] for name in names])
    page = compare(["a b"], dict.fromkeys(names, ("a c",)), scores=scores)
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
