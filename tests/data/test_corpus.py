"""Cleaning and splitting leave no leak, count what overlaps, and stop on broken data."""

import json
import random
import re
from functools import cache

import numpy as np
import pytest
from corpus_files import PAIRS
from generated import sentence_pairs
from small_study import plan_of, run, write_small_study

from longtail.data.cleaning import count_words
from longtail.data.corpus import COUNTS_FILE, CorpusCounts, build_corpus
from longtail.data.files import read_rows
from longtail.data.lines import read_lines, write_lines
from longtail.data.reading import Reader
from longtail.data.settings import Corpus
from longtail.data.splitting import find_similar
from longtail.errors import LongtailError
from longtail.steps.train import TrainJob

SOUND = sentence_pairs(2000, seed=1)
DEV, TEST = sentence_pairs(40, seed=2), sentence_pairs(120, seed=3)


@pytest.fixture
def build(tmp_path):
    """Builds a corpus. A set is given as its pairs, or as a split; `more` is a second part."""

    def part(name, given):
        if isinstance(given, dict):
            return given
        write_lines(tmp_path / f"{name}.tsv", map("\t".join, given))
        return {"tsv": tmp_path / f"{name}.tsv", "header": False, "columns": [1, 2]}

    def built(train=SOUND, dev=DEV, test=TEST, more=(), languages="en-de", workers=1, **settings):
        parts = [part("first", train), *([part("second", more)] if more else [])]
        sets = {"train": parts, "dev": part("dev", dev), "test": {"test": part("test", test)}}
        corpus = Corpus.model_validate({"languages": languages, **sets, **settings})
        counts = build_corpus(corpus, Reader(corpus.languages), tmp_path, workers)
        return counts, {name: read_rows(tmp_path, name) for name in counts.pairs}

    return built


@cache
def letters_and_ngrams(text):
    words = re.findall(r"\w+", text.lower())
    return "".join(words), {*words, *zip(["^", *words], [*words, "$"], strict=True)}


def are_similar(first, second):
    """The definition in docs/cleaning.md, for text of Latin letters."""
    (letters, a), (other_letters, b) = letters_and_ngrams(first), letters_and_ngrams(second)
    return 10 * len(a & b) >= 3 * (len(a) + len(b)) or letters == other_letters


def resembling(rows, others, side):
    return [row for row in rows if any(are_similar(row[side], other[side]) for other in others)]


def with_sources_reversed(pairs):
    return [(source[::-1], target) for source, target in pairs]


def test_each_fault_is_counted_and_held_out_sets_are_untouched(build):
    test = [("Seen before.", "x"), ("Seen before.", "x"), ("." * 300, "y"), ("", "z")]
    good = [("a b", "c d"), ("a b", "other words"), ("a", "b c d")]
    bad = [("", "a"), ("a", ""), ("." * 101, "." * 100), ("a", "b c d e"), ("SEEN, before", "a b")]
    counts, sets = build([*good, *bad, good[0]], test=test)
    assert sets == {"train": good, "dev": DEV, "test": test}
    assert (counts.read, counts.overlap["test"]) == (9, 2)
    assert counts.examples["leaked"] == [("SEEN, before", "a b")]
    assert counts.dropped == {
        "empty": 2,
        "overlong": 1,
        "ill-matched": 1,
        "leaked": 1,
        "duplicate": 1,
    }


@pytest.mark.parametrize(("text", "words"), [("Oh, no!", 4), ("我爱你。", 4), ("हिन्दी भाषा", 2)])
def test_words_are_counted_in_any_script(text, words):
    assert count_words(text) == words


def test_the_search_finds_what_comparing_all_pairs_finds():
    draws = random.Random(0)

    def text():
        return " ".join(draws.choices("abcdefg", range(7, 0, -1), k=draws.randint(1, 9)))

    pairs, rows = ([(text(), text()) for _ in range(count)] for count in (150, 60))
    rows[0] += (text(),)
    [found] = find_similar(pairs, rows)
    by_source = [[are_similar(source, row[0]) for row in rows] for source, _ in pairs]
    by_target = [[any(are_similar(t, text) for text in row[1:]) for row in rows] for _, t in pairs]
    assert 0.01 < np.mean(by_source) < 0.5
    assert (found.by_source.tolist(), found.by_target.tolist()) == (by_source, by_target)


@pytest.mark.parametrize(
    ("first", "second", "is_similar"),
    [
        ("Open the log-in page", "OPEN THE LOGIN PAGE!", True),
        ("Tom bought three red apples.", "Mary bought three red apples.", True),
        ("Page 3 of 12", "Page 4 of 70", True),
        ("我今天下午想去图书馆看书。", "他今天下午想去图书馆看书。", True),
        ("เขาอยู่บ้านกับแมวทุกวัน", "ฉันอยู่บ้านกับแมวทุกวัน", True),
        ("Tom bought three red apples.", "Tom sold his red car.", False),
        ("", "", False),
    ],
)
def test_near_duplicates_are_found_in_any_script(first, second, is_similar):
    [found] = find_similar([(first, "one")], [(second, "two")])
    assert found.by_source.item() == is_similar


def test_several_processes_build_the_same_corpus(build):
    pairs = sentence_pairs(2500, seed=4)  # which are compared in several batches
    given = {"train": [*pairs, *pairs[:9], *TEST[:5]], "dev": {"split": 50}}
    counts, sets = build(**given)
    assert min(counts.dropped["leaked"], counts.dropped["duplicate"]) >= 5
    assert build(**given, workers=2) == (counts, sets)


def test_no_set_of_a_split_resembles_another_by_either_side(build):
    pairs = SOUND[:300]
    same_targets = with_sources_reversed(pairs[:100])
    near_copies = [(f"{source} Too.", f"{target} Auch.") for source, target in pairs[100:200]]
    counts, sets = build(pairs, {"split": 15}, {"split": 30}, more=same_targets + near_copies)
    for first, second in (("test", "train"), ("dev", "train"), ("dev", "test")):
        assert [resembling(sets[first], sets[second], side) for side in (0, 1)] == [[], []]
    held_out = sets["test"] + sets["dev"]
    given = set(pairs + same_targets + near_copies)
    leaks = {pair for side in (0, 1) for pair in resembling(given, held_out, side)}
    assert set(sets["train"]) == given - leaks
    assert (counts.read, len(sets["test"]), len(sets["dev"])) == (500, 30, 15)
    nothing = {"test": 0, "dev": 0}
    assert counts.same_target == counts.similar_source == counts.similar_target == nothing


def test_a_fine_tunings_own_pairs_leak_no_split(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tuned = {"from": "baseline", "train": {"tsv": "more.tsv"}}
    study = write_small_study(tmp_path, systems={"tuned": tuned})
    write_lines(tmp_path / "more.tsv", map("\t".join, with_sources_reversed(SOUND[:1500])))
    run(study, until="train")
    plan = plan_of(study)
    kept = read_rows(TrainJob.of(plan, "toy", "tuned", 1).source.parent, "train")
    drawn = read_rows(plan.layout.corpus("toy"), "drawn")
    assert resembling(drawn, SOUND[:1500], 1) == drawn
    assert (len(kept) > 1000, resembling(drawn, kept, 1)) == (True, [])


def test_boilerplate_stays_in_training(build):
    form = "Choose the menu and then click on {}", "Im Menü klicken Sie dann auf {}"
    template = [(form[0].format(i), form[1].format(i)) for i in (f"item{i}" for i in range(100))]
    _, sets = build(SOUND[:300] + template, {"split": 10}, {"split": 30})
    assert set(template) <= set(sets["train"])


def test_splits_are_seeded_and_blind_to_order(build):
    pairs, dev, test = SOUND[:200], {"split": 5}, {"split": 20, "min_words": 6}
    drawn = build(pairs, dev, test)[1]["test"]
    assert all(len(source.split()) >= 6 for source, _ in drawn)
    assert build(pairs[::-1], {"split": 9}, test)[1]["test"] == drawn
    assert build(pairs, dev, test, split_seed=2)[1]["test"] != drawn


def test_a_split_by_source_alone_drops_only_its_sources(build):
    pairs = list(dict.fromkeys(SOUND))[:100]
    counts, sets = build(pairs * 2, {"split": 5}, {"split": 20}, cleaning={"leaks": "same-source"})
    assert (counts.read, counts.dropped["leaked"], counts.dropped["duplicate"]) == (200, 25, 75)
    assert sorted(sets["train"] + sets["dev"] + sets["test"]) == sorted(pairs)


@pytest.mark.parametrize(("size", "message"), [(11, "only 10 more"), (5, "no training pair")])
def test_a_corpus_too_small_for_its_splits_is_refused(build, size, message):
    with pytest.raises(LongtailError, match=message):
        build(sentence_pairs(10, seed=0), {"split": 5}, {"split": size})


def test_the_overlap_of_files_is_counted_and_only_their_sources_are_dropped(build):
    same_source = [(TEST[0][0], "Etwas ganz anderes.")]
    same_targets = [(f"Other source {n}", target.upper()) for n, (_, target) in enumerate(TEST[:3])]
    counts, sets = build(SOUND[:300], more=same_source + same_targets)
    assert sets["train"][-3:] == same_targets
    assert (counts.overlap["test"], counts.same_target["test"]) == (1, 3)
    sources, targets = (len(resembling(TEST, sets["train"], side)) for side in (0, 1))
    assert (counts.similar_source["test"], counts.similar_target["test"]) == (sources, targets)
    assert 0 < sources < targets


def test_counts_of_format_1_open(build, tmp_path):
    counts, _ = build(SOUND[:50])
    record = counts.model_dump(exclude={"same_target", "similar_source", "similar_target"})
    (tmp_path / COUNTS_FILE).write_text(json.dumps({"format": 1, **record}))
    loaded = CorpusCounts.load(tmp_path / COUNTS_FILE)
    assert (loaded.pairs, loaded.similar_target) == (counts.pairs, {})


def with_targets(change, pairs=SOUND):
    return [(source, change(target)) for source, target in pairs]


def shifted(pairs, start, end=None):
    sources, targets = map(list, zip(*pairs, strict=True))
    targets.insert((end or len(pairs)) - 1, targets.pop(start))
    return list(zip(sources, targets, strict=True))


def reshuffled(pairs):
    targets = random.Random(0).sample([target for _, target in pairs], len(pairs))
    return list(zip((source for source, _ in pairs), targets, strict=True))


PARAGRAPHS = [(f"{source} " * 30, f"{target} " * 30) for source, target in SOUND[:270]]
SWAPPED = [(target, source) for source, target in PAIRS]
BY_LENGTH = sorted(SOUND, key=lambda pair: len(pair[0]))
BROKEN = {
    "too long": ("mostly-dropped", "270 of its 300", {"train": PARAGRAPHS + SOUND[-30:]}),
    "a part too long": ("mostly-dropped", "second.tsv: .*'max_words'", {"more": PARAGRAPHS}),
    "mostly the test set": ("mostly-dropped", "that leak", {"train": TEST + SOUND[:30]}),
    "shifted": ("misaligned", r"about pair 5[01]\d", {"train": shifted(SOUND, 510)}),
    "a shifted test set": ("misaligned", "test.tsv", {"test": shifted(TEST, 60)}),
    "sorted and shifted": ("misaligned", "first.tsv", {"train": shifted(BY_LENGTH, 510)}),
    "shuffled": ("misaligned", "100% of the pairs", {"train": reshuffled(SOUND)}),
    "swapped": ("wrong-language", "second.tsv: the sides look swapped", {"more": SWAPPED}),
    "not French": ("wrong-language", "de, not fr", {"dev": PAIRS, "languages": "en-fr"}),
    "copied": ("untranslated", "100% of", {"train": [(source, source) for source, _ in SOUND]}),
    "cut by BPE": (
        "subword-marks",
        "the target .* @@",
        {"test": with_targets(lambda text: f"{text[:2]}@@ {text[2:]}", TEST)},
    ),
    "the end cut into pieces": (
        "subword-marks",
        "from about pair 1,501, .* ▁",
        {"train": SOUND[:1500] + with_targets(lambda text: f"▁{text}", SOUND[1500:])},
    ),
    "read as Latin-1": (
        "mojibake",
        "Ã¼",
        {"dev": with_targets(lambda text: text.encode().decode("latin-1"), PAIRS)},
    ),
    "blind": ("no-references", "120 of the 120", {"test": with_targets(lambda _: "", TEST)}),
    "dev is test": ("dev-in-test", "120 of the 120 distinct sources", {"dev": TEST}),
    "dev is some of test": (
        "dev-in-test",
        "30 of the 120",
        {"dev": [(source.upper(), target) for source, target in TEST[:30][::-1]]},
    ),
}


@pytest.mark.parametrize(("defect", "message", "corpus"), BROKEN.values(), ids=BROKEN)
def test_broken_data_is_refused_unless_it_is_allowed(build, defect, message, corpus):
    corpus = {"train": SOUND[:300]} | corpus
    with pytest.raises(LongtailError, match=message) as refusal:
        build(**corpus)
    assert f"'cleaning: {{allow: [{defect}]}}'" in str(refusal.value)
    counts, _ = build(**corpus, cleaning={"allow": defect})
    assert re.search(message, counts.notes[0])


def test_one_file_as_dev_and_test_is_refused(build, tmp_path):
    with pytest.raises(LongtailError, match="dev-in-test"):
        build(dev={"tsv": tmp_path / "test.tsv"})


@pytest.mark.parametrize(
    "corpus",
    [
        {"train": SOUND},
        {"train": BY_LENGTH},
        {"train": SOUND[:100] * 5 + PARAGRAPHS[:200]},
        {"train": [(f"word{n}", "wort" * (1 + n % 3) + str(n)) for n in range(300)]},
        {"train": [(source, source) for source, _ in SOUND[:99]], "languages": "en-GB-en-US"},
    ],
    ids=["plain", "sorted", "repeated", "a word list", "one language"],
)
def test_sound_data_raises_no_alarm(build, corpus):
    assert build(**corpus)[0].notes == []


def test_a_brief_shift_in_training_data_is_only_noted(build):
    [note] = build(shifted(SOUND, 700, 750))[0].notes
    assert "the sides look shifted" in note


def test_no_reference_of_a_split_of_tatoeba_is_a_training_target(build, public_data):
    lines = read_lines(public_data / "tatoeba/en-vi.tsv.gz")
    pairs = [line.split("\t")[1::-1] for line in lines]
    counts, sets = build(pairs, {"split": 500}, {"split": 1000}, languages="vi-en")
    train, dev, test = ({target for _, target in sets[name]} for name in ("train", "dev", "test"))
    assert not test & (train | dev)
    assert (len(sets["test"]), counts.notes) == (1000, [])
