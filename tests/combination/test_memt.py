import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import corpus_bleu

from longtail.combination.alignment import stemmer_for
from longtail.combination.lattice import Lattice
from longtail.combination.search import Weights, combine, search
from longtail.combination.tuning import tune_length
from longtail.combination.words import join_words, split_words

STEM = stemmer_for("en")


def combined(*lines, length=-0.4, radius=7):
    return combine([Lattice(lines, STEM, radius)], Weights.uniform(len(lines), length), 20)[0]


@given(st.text().map(str.strip))
def test_splitting_and_joining_lose_nothing(line):
    assert join_words(split_words(line)) == line


@pytest.mark.parametrize(
    "line",
    ["", "...", "„Nein“, sagte er (3,5 km).", "L’été : c’est l’été !", "我爱你。", "a a a b a"],
)
def test_identical_inputs_come_back(line):
    assert combined(line, line, line) == line


def test_the_majority_mends_each_systems_mistake():
    lines = [
        "A small dog runs across the green field today.",
        "The small dog jumps across the green field today.",
        "The small dog runs across the GREEN lawn today.",
    ]
    assert combined(*lines, radius=2) == "The small dog runs across the green field today."


def test_a_word_brings_its_own_punctuation():
    lattice = Lattice(["yes, sir!", "yes; sir"], STEM, 7)
    outputs = {join_words([w for p in path for w in lattice.words(p)]) for path in paths(lattice)}
    assert outputs == {"yes, sir!", "yes, sir", "yes; sir!", "yes; sir"}


def test_a_lagging_system_is_pulled_within_the_radius():
    lattice = Lattice(["a b c d e f", "u v w x y z"], STEM, radius=2)
    used = (0, 0)
    for _ in range(5):  # the start, and a to d
        used = lattice.use(used, lattice.next_phrases(used)[0])
    assert [lattice.words(phrase)[0].text for phrase in lattice.next_phrases(used)] == ["e", "w"]


def paths(lattice, used=None):
    used = used or (0,) * len(lattice.systems)
    for phrase in lattice.next_phrases(used):
        if lattice.is_final(phrase):
            yield (phrase,)
        else:
            yield from ((phrase, *rest) for rest in paths(lattice, lattice.use(used, phrase)))


def score_by_counting_ngrams(lattice, path, weights):
    links = [lattice.links[p.system][i] for p in path for i in range(p.start, p.end)]
    features = []
    for system in range(len(lattice.systems)):
        own = [word.get(system) for word in links]
        for n, must_be_exact in ((1, True), (2, True), (1, False), (2, False), (3, False)):
            grams = (own[i : i + n] for i in range(len(own) - n + 1))
            features.append(
                sum(
                    all(link and (link.exact or not must_be_exact) for link in gram)
                    and all(link.position == gram[0].position + k for k, link in enumerate(gram))
                    for gram in grams
                )
            )
    matches = sum(f * w for f, w in zip(features, weights.matches, strict=True))
    return matches + weights.length * (len(links) - 2)


@pytest.mark.parametrize("seed", range(25))
def test_a_wide_beam_equals_exhaustive_enumeration(seed):
    draws = random.Random(seed)
    words = ["cat", "cats", "Dog", "dog", "ran", ",", "."]
    lines = [" ".join(draws.choices(words, k=draws.randint(0, 4))) for _ in range(3)]
    lattice = Lattice(lines, STEM, radius=draws.randint(1, 3))
    weights = Weights(length=draws.uniform(-5, 0), matches=[draws.random() for _ in range(15)])
    best = max(score_by_counting_ngrams(lattice, path, weights) for path in paths(lattice))
    found = search(lattice, weights, beam=5000)
    assert found.score == pytest.approx(best)
    assert score_by_counting_ngrams(lattice, found.phrases, weights) == pytest.approx(best)


def test_tuning_beats_every_noisy_input():
    draws = random.Random(0)
    references = [[f"w{n}" for n in draws.sample(range(500), 12)] for _ in range(30)]

    def noisy(words):
        return " ".join(w if draws.random() > 0.15 else f"x{draws.randrange(999)}" for w in words)

    def bleu(lines):
        return corpus_bleu(lines, [[" ".join(words) for words in references]]).score

    systems = [[noisy(words) for words in references] for _ in range(3)]
    lattices = [Lattice(row, STEM, 7) for row in zip(*systems, strict=True)]
    tuned = tune_length(lattices, 10, bleu)
    assert tuned.dev_bleu == bleu(combine(lattices, tuned.weights, 10))
    assert tuned.dev_bleu > max(map(bleu, systems)) + 10
