"""Studies whose target Moses would spoil, from raw text to the report."""

import logging
from contextlib import chdir

import pytest
import regex
from generated import sentence_pairs
from small_study import RESULTS, edit, run, write_small_study

import longtail
from longtail.analysis.summary import Summary
from longtail.lines import read_lines, tidy, write_lines
from longtail.text.folder import load_word_counts

WORDS = {
    "tha_Thai": "เขา อยู่ บ้าน แมว กิน ปลา น้ำ โรงเรียน ครู หนังสือ อ่าน เขียน",
    "yo": "ọ̀rẹ́ mi wà ní ilé ẹ̀kọ́ ọ̀nà ìwé ẹ̀gbọ́n pẹ̀lú ọjọ́ ọ̀sán",
}


def write_study_into(language, folder, **corpus):
    """Each made-up source word is translated by one real word of the language."""
    words, space = tidy(WORDS[language]).split(), " " if language == "yo" else ""
    study = write_small_study(folder, metrics=["bleu", "rare-f"])
    for name, count, seed in (("train", 1500, 1), ("news", 45, 2)):
        targets = (
            space.join(words[sum(map(ord, word)) % len(words)] for word in source.split())
            for source, _ in sentence_pairs(count, seed)
        )
        write_lines(folder / "my data" / f"{name}.de", map(str.capitalize, targets))
    own = {"languages": ["en", language], **corpus}
    return edit(study, corpora={"toy": own}, adaptive={"bpe": {"size": 60}})


@pytest.mark.parametrize("language", WORDS)
def test_a_reversible_study_has_a_ceiling_of_100_and_counts_real_words(tmp_path, language):
    run(write_study_into(language, tmp_path, tokeniser="reversible"), until=None)
    with chdir(tmp_path):
        ceilings = Summary.load(RESULTS / "study.json").corpora["toy"].ceilings
        assert ceilings == pytest.approx({"dev": 100, "2016": 100, "drawn": 100})
        assert regex.search(r"Ceiling.*100\.0", (RESULTS / "report.html").read_text(), regex.S)
        counted = load_word_counts(RESULTS / "corpora/toy/word-counts/target")
        assert set(tidy(WORDS[language]).split()) <= counted.keys()
        model = longtail.load(RESULTS / "models/toy/baseline/seed1/last")
        sources = list(read_lines(tmp_path / "my data/news.en"))[:5]
        for line in model.translate([*sources, "Ẹ 中 🙂"]):
            assert not set(line) & set("￭␣⇧⇪⇩⁇")


@pytest.mark.parametrize("language", WORDS)
def test_moses_is_warned_of_before_any_training(tmp_path, language, caplog):
    with caplog.at_level(logging.WARNING):
        run(write_study_into(language, tmp_path), until="train")
    assert regex.search("warning: the ceiling .* Set 'tokeniser: reversible'", caplog.text)
