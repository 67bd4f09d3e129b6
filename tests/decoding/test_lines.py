"""Lines of real text, with a model that writes nonsense and with one whose answers are given."""

import re
from collections import Counter
from itertools import product
from xml.etree import ElementTree

import pytest
import torch
from generated import random_model
from hypothesis import given
from hypothesis import strategies as st
from real_text import LINES, REAL_LINES, untrained

from longtail.data.intact import damage
from longtail.data.vocabulary import BOS, PAD
from longtail.decoding.ensemble import ModelEnsemble, Translation
from longtail.decoding.lines import LineTranslator
from longtail.decoding.loops import Repetitions
from longtail.decoding.search import translate_encoded
from longtail.decoding.settings import WHOLE_LINES, Search
from longtail.lexicon.glossary import Glossary

SEARCH = Search(beam=2, length_penalty=1, precision="fp32")
PLAIN = SEARCH.model_copy(update=WHOLE_LINES)


def answering(answer, languages=("en", "fr"), **more):
    """A translator whose search gives `answer(text)`, and the list of what it was asked."""
    ensemble, asked = ModelEnsemble([untrained(languages=languages)]), []

    def n_best(texts, *_):
        asked.append(list(texts))
        return [[Translation(answer(text), -1.0)] for text in texts]

    ensemble.n_best = n_best
    return LineTranslator(ensemble, SEARCH.model_copy(update=more)).translate, asked


def test_with_both_off_the_search_is_that_of_whole_lines():
    model, lines = untrained(), ["", f" {LINES[0]} {LINES[1]}", "<b>12</b> %s", "2048"]
    ids = model.source_vocabulary.encode(list(map(model.source_text.prepare, lines)))
    expected = translate_encoded(model, ids, PLAIN)["only"]
    assert LineTranslator(ModelEnsemble([model]), PLAIN).translate(lines) == expected


def test_a_line_gets_the_translations_of_its_sentences_with_its_spaces():
    ensemble = ModelEnsemble([untrained()])
    a, b, c = ensemble.translate(LINES[:3], SEARCH)
    lines = [LINES[0], "", "\t{}  {} {} ".format(*LINES[:3])]
    translator = LineTranslator(ensemble, SEARCH.model_copy(update={"protect": False}))
    assert translator.translate(lines) == [a, "", f"\t{a}  {b} {c} "]


def test_the_sentences_of_all_lines_share_one_search():
    translate, asked = answering(str.upper)
    assert translate(["One. Two.", "<p>Three.</p>"]) == ["ONE. TWO.", "<p>THREE.</p>"]
    assert asked == [["One.", "Two.", "Three."]]


@pytest.mark.parametrize(
    ("languages", "line", "answer", "expected"),
    [
        (("en", "zh"), "Good. Good.", "好。", "好。好。"),
        (("en", "th"), "Good. Good.", "ดี", "ดี ดี"),
        (("zh", "en"), "好。好。", "Good.", "Good. Good."),
        (("ja", "en"), "<b>好。</b>好。", "Good.", "<b>Good.</b> Good."),
    ],
)
def test_spaces_between_sentences_are_the_target_languages(languages, line, answer, expected):
    translate, _ = answering(lambda text: answer, languages)
    assert translate([line]) == [expected]


def test_an_n_best_list_has_the_best_combinations_of_its_sentences():
    ensemble, search = ModelEnsemble([untrained()]), SEARCH.model_copy(update={"protect": False})
    first, second = ensemble.n_best(LINES[:2], search, 3)
    every = [(a.score + b.score, f"{a.text} {b.text}") for a in first for b in second]
    [found] = LineTranslator(ensemble, search, 3).n_best([" ".join(LINES[:2])])
    assert [(score, text) for text, score in found] == sorted(every, reverse=True)[:3]


@pytest.mark.parametrize("joint", [" ", ", "])
def test_a_long_sentence_loses_nothing_to_a_model_that_stops_early(joint):
    words = [word.lower().strip(".") for line in LINES for word in line.split()]
    line = joint.join(words) + "."
    [found] = answering(lambda text: text.rstrip(",.") + ".")[0]([line])
    assert found == line
    translate, _ = answering(lambda text: text if len(text) < 140 else "dado.")
    assert translate([line]) == [line]


def test_a_clause_whose_number_the_model_leaves_out_is_translated_by_itself():
    first, second = "dado kipo bade " * 8 + "gugu,", "bade 130 kipo dado gugu bade kipo dado."
    translate, _ = answering(lambda text: first if text.startswith(first) else text)
    assert translate([f"{first} {second}"]) == [f"{first} {second}"]


def test_without_either_a_long_line_is_named_in_a_warning(caplog):
    translate, _ = answering(str.upper, **WHOLE_LINES)
    translate([LINES[0], " ".join(LINES * 2)])
    assert caplog.messages == ["warning: line 2 has over 400 subwords, and is translated in parts"]


def test_the_quick_test_for_loops_misses_none():
    vocabulary = untrained().source_vocabulary
    repetitions = Repetitions(vocabulary)
    subwords = [vocabulary.breaks_words.index(starts_a_word, 4) for starts_a_word in (True, False)]
    for tokens in (list(t) for size in range(8) for t in product(subwords, repeat=size)):
        assert repetitions.may_loop(tokens) or repetitions.in_translation(tokens) < 3


def test_a_line_without_words_comes_back_as_it_is():
    lines = ["", "   ", "-", "...", "7", "2048", "3 4 5 6 7 8", "5520-7731-0094", "418,37 €", "?"]
    lines += ["***", "00:01:07,250 --> 00:01:09,900", "→", " %s: <b>{name}</b>", "https://a.org/b"]
    translate, asked = answering(str.upper)
    assert translate([*lines, "1,250"]) == [*lines, "1\u202f250"]
    assert not asked


def test_only_a_number_that_the_model_got_wrong_is_hidden_from_it():
    answers = {"Go 5 miles in 2019.": "8 km en 2019.", "Go 12 miles in 2019.": "12 miles en 2019."}
    translate, _ = answering(answers.__getitem__)
    assert translate(["Go 5 miles in 2019."]) == ["5 miles en 2019."]


@pytest.mark.parametrize("sample", [False, True])
def test_only_a_sentence_with_a_wrong_number_is_searched_again(sample):
    translate, asked = answering(lambda text: text.replace("5 ", "8 "), sample=sample)
    lines = ["Go 5 miles in 2019.", "Go on.", "Go 7 miles."]
    assert translate(lines) == lines
    assert asked == [lines, ["Go 12 miles in 2019."]]


@pytest.mark.parametrize(
    ("members", "count", "find_terms"),
    [
        ([("cgru",)], 1, None),
        ([("lexical",), ("post-norm",)], 3, None),
        ([("pre-norm", 70), ("pre-norm", 50)], 1, None),
        ([("pre-norm",)], 1, Glossary([("folder", "gabu"), ("X", "dike")])),
    ],
    ids=["cgru", "ensemble-n-best", "joint", "glossary"],
)
def test_every_way_of_searching_keeps_placeholders_tags_and_numbers(members, count, find_terms):
    ensemble = ModelEnsemble([untrained(*member) for member in members])
    found = LineTranslator(ensemble, SEARCH, count, None, find_terms).n_best(REAL_LINES)
    for line, translations in zip(REAL_LINES, found, strict=True):
        assert [damage(line, text, ("en", "fr")) for text, _ in translations] == [[]] * count


COPIED = ["%s", "%d", "%(n)d", "%2$s", "{name}", "{{ a.b }}", "${x}", "&amp;", "``f(1)``", "<br/>"]
COPIED += ["https://a.org/b?c=1", "ann@a.org", "/usr/bin/env"]
MARKED_UP = st.recursive(
    st.sampled_from([*COPIED, "dado", "kipo bade", "gugu,", "bade. Kipo", "X"]),
    lambda inner: st.builds(
        "<{0}>{1}</{0}>".format, st.sampled_from("bip"), st.lists(inner, max_size=3).map(" ".join)
    ),
    max_leaves=4,
)


def elements(line):
    """Each element's name with those of the elements around it. It fails on bad nesting."""

    def paths(element, above):
        return [f"{above}/{element.tag}", *(p for e in element for p in paths(e, element.tag))]

    tags = "".join(re.findall(r"</?[bip]>", line))
    return sorted(paths(ElementTree.fromstring(f"<line>{tags}</line>"), ""))


@given(st.lists(MARKED_UP, min_size=1, max_size=6).map(" ".join))
def test_whatever_the_model_writes_each_placeholder_and_tag_comes_out_as_often(line):
    [found] = LineTranslator(ModelEnsemble([untrained()]), SEARCH).translate([line])
    assert Counter({text: found.count(text) - line.count(text) for text in COPIED}) == Counter()
    assert re.findall("%[sd]", found) == re.findall("%[sd]", line)
    assert elements(found) == elements(line)


@torch.no_grad()
def test_attention_is_on_the_source_alone_and_does_not_depend_on_padding(architecture):
    model = random_model(architecture)
    source = torch.tensor([[5, 6, 7, 3], [8, 3, PAD, PAD]])
    previous = torch.tensor([[BOS, 9, 10], [BOS, 11, PAD]])
    together = model.decoders["only"].attention(model.encoder(source), previous)[:, 1, :2]
    alone = model.decoders["only"].attention(model.encoder(source[1:, :2]), previous[1:, :2])[:, 0]
    torch.testing.assert_close(together[..., :2], alone)
    torch.testing.assert_close(alone.sum(2), torch.ones(len(alone), 2))
