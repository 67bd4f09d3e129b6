import pytest
from generated import random_model, sentence_pairs

from longtail.decoding import translator
from longtail.decoding.settings import Search
from longtail.models.folder import TranslationModel
from longtail.subwords.vocabulary import learn_bpe
from longtail.text.processor import TextProcessor

LINES = [source for source, _ in sentence_pairs(50, seed=0)]


@pytest.fixture
def translate(architecture):
    vocabulary, text = learn_bpe(LINES, 60, "pieces"), TextProcessor("en")
    network = random_model(architecture, len(vocabulary), only=len(vocabulary))
    model = TranslationModel(network, text, text, vocabulary, {"only": vocabulary}, {"only": 0.5})
    return lambda lines: translator.translate(
        model, lines, Search(beam=2, length_penalty=1, precision="fp32")
    )["only"]


def test_lines_keep_their_order_and_empty_ones_stay_empty(translate):
    lines = ["", *LINES[:4], " \t", "a\u2028b ☃", LINES[4], ""]
    together = translate(lines)
    assert together == [translate([line])[0] for line in lines]
    assert [bool(line) for line in together] == [bool(line.strip()) for line in lines]
    assert translate([]) == []


def test_an_overlong_line_is_translated_in_parts_with_a_warning(translate, monkeypatch, caplog):
    monkeypatch.setattr(translator, "MAX_SOURCE_TOKENS", 30)
    first, _, last = translate([LINES[0], " ".join(LINES[:9]), LINES[1]])
    assert [first, last] == translate(LINES[:2])
    assert "line 2 has" in caplog.text
