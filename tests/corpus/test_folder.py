import pytest
from generated import sentence_pairs

from longtail.corpus.cleaning import count_words
from longtail.corpus.files import raw_text
from longtail.corpus.folder import build_corpus
from longtail.corpus.readers import Reader
from longtail.corpus.settings import Corpus
from longtail.errors import LongtailError
from longtail.lines import read_lines, write_lines


def build(folder, pairs, **settings):
    parts = [{"tsv": folder / "first.tsv"}, {"tsv": folder / "second.tsv"}]
    for part, own in zip(parts, (pairs[:4], pairs[4:]), strict=True):
        write_lines(part["tsv"], map("\t".join, own))
    given = {"languages": "en-de", "train": parts, "dev": {"split": 5}, **settings}
    counts = build_corpus(Corpus.model_validate(given), Reader(("en", "de")), folder)
    sets = {
        name: list(
            zip(*(read_lines(raw_text(folder, name, s)) for s in ("source", "target")), strict=True)
        )
        for name in counts.pairs
    }
    return counts, sets


def test_each_fault_is_counted_and_held_out_sets_are_untouched(tmp_path):
    held_out = [("Seen before.", "x"), ("Seen before.", "x"), ("." * 300, "y"), ("", "z")]
    (tmp_path / "held.tsv").write_text("".join(f"{s}\t{t}\n" for s, t in held_out))
    good = [("a b", "c d"), ("a b", "other words"), ("a", "b c d")]
    bad = [("", "a"), ("a", ""), ("." * 101, "." * 100), ("a", "b c d e"), ("SEEN, before", "a b")]
    files = {"tsv": tmp_path / "held.tsv"}
    counts, sets = build(tmp_path, [*good, *bad, good[0]], dev=files, test={"test": files})
    assert sets == {"train": good, "dev": held_out, "test": held_out}
    assert (counts.read, counts.overlap["test"]) == (9, 2)
    assert counts.examples["leaked"] == [("SEEN, before", "a b")]
    assert counts.dropped == {
        "empty": 2,
        "overlong": 1,
        "ill-matched": 1,
        "leaked": 1,
        "duplicate": 1,
    }


def test_splits_are_disjoint_seeded_and_blind_to_order(tmp_path):
    pairs = list(dict.fromkeys(sentence_pairs(120, seed=0)))[:100] * 2
    test = {"test": {"split": 20, "min_words": 6}}
    counts, sets = build(tmp_path, pairs, test=test)
    assert counts.pairs == {"train": 75, "test": 20, "dev": 5}
    assert (counts.read, counts.dropped["leaked"], counts.dropped["duplicate"]) == (200, 25, 75)
    assert sorted(sets["train"] + sets["dev"] + sets["test"]) == sorted(pairs[:100])
    assert all(len(source.split()) >= 6 for source, _ in sets["test"])
    assert build(tmp_path, pairs[::-1], test=test, dev={"split": 9})[1]["test"] == sets["test"]
    assert build(tmp_path, pairs, test=test, split_seed=2)[1]["test"] != sets["test"]


@pytest.mark.parametrize(("size", "message"), [(11, "only 10 more"), (5, "no training pair")])
def test_a_corpus_too_small_for_its_splits_is_refused(tmp_path, size, message):
    with pytest.raises(LongtailError, match=message):
        build(tmp_path, sentence_pairs(10, seed=0), test={"test": {"split": size}})


@pytest.mark.parametrize(("text", "words"), [("Oh, no!", 4), ("我爱你。", 4), ("हिन्दी भाषा", 2)])
def test_words_are_counted_in_any_script(text, words):
    assert count_words(text) == words
