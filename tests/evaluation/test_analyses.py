import math
import random
from collections import Counter

import pytest
from sacrebleu import corpus_bleu

from longtail.evaluation.diversity import lexical_diversity
from longtail.evaluation.metrics import Scorer
from longtail.evaluation.rarity import rarity, rarity_thirds
from longtail.evaluation.significance import paired_bootstrap, sign_test

COUNTS = {"the": 90, "cat": 9, "gnu": 1, "yak": 0}


def test_rarity_is_the_mean_surprisal_with_unseen_tokens_counted_once():
    expected = -(math.log(0.9) + 2 * math.log(0.01)) / 3
    assert rarity(["the", "yak", "emu"], COUNTS, 100) == pytest.approx(expected)


def test_low_holds_the_rarest_sentences():
    lines = ["gnu", "the the", "cat", "the cat", "the", "cat gnu", "the gnu"]
    thirds = rarity_thirds([line.split() for line in lines], COUNTS)
    assert {name: rows.tolist() for name, rows in thirds.items()} == {
        "high": [1, 4, 3],
        "middle": [6, 2],
        "low": [5, 0],
    }


def test_diversity_follows_its_definitions_and_keeps_digits_and_punctuation():
    words = random.Random(0).choices(["a", "A", "b", ",", "7", *map(str, range(30))], k=200)

    def mtld(sequence):
        factors, segment = 0, []
        for word in sequence:
            segment.append(word)
            if len(set(segment)) / len(segment) <= 0.72:
                factors, segment = factors + 1, []
        rest = (1 - len(set(segment)) / len(segment)) / 0.28 if segment else 0
        return len(sequence) / (factors + rest)

    drawn = (1 - math.comb(200 - n, 42) / math.comb(200, 42) for n in Counter(words).values())
    assert lexical_diversity([" ".join(words[:90]), "", " ".join(words[90:])]) == pytest.approx(
        {
            "ttr": len(set(words)) / 200,
            "hdd": sum(drawn) / 42,
            "mtld": (mtld(words) + mtld(words[::-1])) / 2,
        }
    )


def test_short_texts_leave_measures_out():
    assert lexical_diversity([""]) == {}
    assert set(lexical_diversity(["a b c"])) == {"ttr", "mtld"}


REFERENCES = [" ".join(f"w{line}x{i}" for i in range(8)) for line in range(40)]


def system(error_rate, seed):
    draws = random.Random(seed)
    return [
        " ".join(word if draws.random() > error_rate else "oops" for word in line.split())
        for line in REFERENCES
    ]


def statistics(lines):
    return Scorer([REFERENCES], "en").measure(lines).of("bleu")


def test_the_sign_test_equals_a_direct_computation():
    baseline, candidate = system(0.25, 1), system(0.15, 2)
    before = corpus_bleu(baseline, [REFERENCES]).score
    swapped = [
        corpus_bleu([*baseline[:i], line, *baseline[i + 1 :]], [REFERENCES]).score
        for i, line in enumerate(candidate)
    ]
    wins, losses = sum(s > before for s in swapped), sum(s < before for s in swapped)
    tail = sum(math.comb(wins + losses, k) for k in range(min(wins, losses) + 1))
    found = sign_test("bleu", statistics(baseline), statistics(candidate))
    assert found == pytest.approx((wins, losses, 2 * tail / 2 ** (wins + losses)))


def test_identical_systems_get_p_of_one_and_distant_ones_a_small_p():
    poor, good = statistics(system(0.4, 1)), statistics(system(0.05, 2))
    assert sign_test("bleu", poor, poor).p == paired_bootstrap("bleu", poor, poor) == 1
    assert paired_bootstrap("bleu", poor, good) == paired_bootstrap("bleu", good, poor) < 0.01
    assert paired_bootstrap("bleu", poor, poor[::-1]) == 1
