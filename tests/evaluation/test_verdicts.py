"""The verdict rule, against textbook tests and in simulation."""

import numpy as np
import pytest
from scipy.stats import t, ttest_1samp, ttest_rel

from longtail.evaluation.verdicts import GIVEN_OUTPUTS, Design, Effect, joint_verdict

APART = Design(luck="measured", paired=False)
PAIRED = Design(luck="measured")

# Standard deviations at 1,000 sentences, estimated from three-seed runs on Multi30k:
# of the system's and the control's true quality between seeds, of one training's luck with the
# test set, and of the luck that all a system's trainings have with it.
REAL_LUCK = {
    "a Transformer's BLEU": (0, 0, 0.35, 0.16),  # with and without a lexical module, at 800 updates
    "BMTL's BLEU": (0.37, 0.97, 0.32, 0.11),  # the 10K decoder and its baseline, at 1,200 updates
    "BMTL's rare F": (0, 2.9, 0.9, 0.24),
}


def effect_of(scores, design):
    """From each side's score with each seed on each sentence: [2, seeds, sentences]."""
    sentences = scores.shape[-1]
    flat = scores.reshape(-1, sentences).T / sentences
    differing = np.count_nonzero((scores[0] != scores[1]).any(0))
    return Effect.measure(
        lambda copies: (copies @ flat).T.reshape(2, -1, len(copies)), sentences, differing, design
    )


def simulated(random, luck, seeds, sentences, gain=0):
    """Return one study's effect. Sentences' scores have heavy tails, as real ones do."""
    *by_seed, by_training, by_system = luck

    def by_sentence(*shape):
        return random.laplace(scale=(1000 / 2) ** 0.5, size=(*shape, sentences))

    scores = by_training * by_sentence(2, seeds)
    scores += np.reshape(by_seed, (2, 1, 1)) * random.normal(size=(2, seeds, 1))
    scores[0] += gain + by_system * by_sentence()
    return effect_of(scores, APART if seeds > 1 else Design(luck="unknown"))


def is_decided(effect):
    return effect.verdict() in ("supported", "contradicted")


@pytest.mark.parametrize("sentences", [20, 30, 200, 2000])
@pytest.mark.parametrize("seeds", [1, 2, 3, 5])
def test_at_most_one_null_effect_in_twenty_is_decided(seeds, sentences):
    random, can_decide = np.random.default_rng([seeds, sentences]), seeds > 1 and sentences >= 30
    trials = [luck for luck in REAL_LUCK.values() for _ in range(150 if can_decide else 10)]
    share = np.mean([is_decided(simulated(random, luck, seeds, sentences)) for luck in trials])
    assert share <= (0.05 if can_decide else 0)


@pytest.mark.parametrize("ratio", [0, 0.2, 0.5, 1])
@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_the_level_holds_however_unequal_the_seed_variances_are(seeds, ratio):
    """The worst case for the rule is a test set so large that it adds no variance."""
    trials = 4000
    scores = np.random.default_rng(0).normal(size=(trials, 2, seeds)) * [[1], [ratio]]
    fixed = {"seeds": seeds, "design": APART, "test_variance": 0, "sentences": 99, "differing": 99}
    effects = (
        Effect(mean=means[0] - means[1], seed_variances=variances, **fixed)
        for means, variances in zip(scores.mean(2), scores.var(2, ddof=1).tolist(), strict=True)
    )
    sampling_error = 2 * (0.05 * 0.95 / trials) ** 0.5
    assert np.mean(list(map(is_decided, effects))) <= 0.05 + sampling_error


def test_three_seeds_find_a_gain_of_two_bleu_between_transformers():
    random, luck = np.random.default_rng(0), REAL_LUCK["a Transformer's BLEU"]
    verdicts = [simulated(random, luck, 3, 1000, gain=2).verdict() for _ in range(100)]
    assert verdicts.count("supported") >= 90


def test_given_outputs_get_the_paired_t_test_over_sentences():
    scores = np.random.default_rng(0).normal(size=(2, 1, 60))
    scores[0] += 0.3
    effect, expected = effect_of(scores, GIVEN_OUTPUTS), ttest_rel(scores[0, 0], scores[1, 0])
    assert effect.interval == pytest.approx(expected.confidence_interval(), abs=0.02)
    assert effect.p() == pytest.approx(expected.pvalue, rel=0.2)
    assert effect.verdict_in("bleu", True).endswith("(about these outputs)")


def by_seed(system, control):
    """Return scores that are the same on each of 40 sentences."""
    return np.array([system, control], float)[..., None].repeat(40, -1)


def test_paired_seeds_get_the_t_test_on_their_differences():
    effect = effect_of(by_seed([31, 33, 39], [30, 31, 35]), PAIRED)
    expected = ttest_1samp([1, 2, 4], 0)
    assert effect.interval == pytest.approx(expected.confidence_interval())
    assert effect.p() == pytest.approx(expected.pvalue)


def test_equally_noisy_sides_that_share_no_training_have_twice_the_degrees_of_freedom():
    effect = effect_of(by_seed([4, 5, 6], [3, 1, 2]), APART)
    assert effect.interval == pytest.approx(t.interval(0.95, 4, 3, (2 / 3) ** 0.5))
    assert (effect.verdict(), effect.verdict(higher_is_better=False)) == (
        "supported",
        "contradicted",
    )
    assert effect.verdict(floor=1) == "inconclusive"


def test_luck_that_differs_by_seed_and_sentence_is_counted_once():
    scores = np.random.default_rng(0).normal(size=(2, 5, 500))
    effect = effect_of(scores, PAIRED)
    assert effect.shared_variance == pytest.approx(2 / 500 / 5, rel=0.15)
    assert effect.test_variance == pytest.approx(2 / 500 / 5, rel=0.15)


def test_two_like_systems_that_tie_on_dev_are_not_told_apart_by_their_choices():
    """Each has two length penalties that are level on dev, and 1.5 BLEU apart on test."""
    random, luck = np.random.default_rng(0), REAL_LUCK["a Transformer's BLEU"]
    gains = 1.5 * np.subtract(*random.integers(2, size=(2, 200)))
    effects = [simulated(random, luck, 3, 1000, gain) for gain in gains]
    assert np.mean(list(map(is_decided, effects))) > 0.3
    for effect in effects:
        effect.choice_variance = gains.var()
    assert np.mean(list(map(is_decided, effects))) <= 0.05


def test_p_is_below_the_level_exactly_where_the_verdict_is_decided():
    random, luck = np.random.default_rng(0), REAL_LUCK["BMTL's BLEU"]
    effects = [simulated(random, luck, 3, 100, gain=3) for _ in range(40)]
    assert [effect.p() < 0.05 for effect in effects] == list(map(is_decided, effects))
    assert set(map(is_decided, effects)) == {True, False}


def test_one_training_needs_seeds_and_keeps_the_test_sets_interval():
    scores = np.random.default_rng(0).normal(size=(2, 1, 60))
    scores[0] += 9
    effect = effect_of(scores, Design(luck="unknown"))
    assert (effect.verdict_in("bleu", True), effect.more_seeds()) == ("needs seeds", 2)
    assert (effect.interval, effect.covers) == (
        effect_of(scores, GIVEN_OUTPUTS).interval,
        "test set only",
    )


@pytest.mark.parametrize(("sentences", "differing"), [(1, 1), (3, 3), (20, 20), (1000, 5)])
def test_too_few_sentences_give_no_interval_and_no_p(sentences, differing):
    scores = np.zeros((2, 1, sentences))
    scores[0, 0, :differing] = 1
    effect = effect_of(scores, GIVEN_OUTPUTS)
    assert effect.mean == pytest.approx(differing / sentences)
    assert (effect.verdict(), effect.interval, effect.p()) == ("too few sentences", None, None)


def test_identical_outputs_get_p_of_one():
    effect = effect_of(np.ones((2, 1, 40)), GIVEN_OUTPUTS)
    assert (effect.verdict(), effect.interval, effect.p()) == ("inconclusive", (0, 0), 1)


def test_the_forecast_is_the_fewest_seeds_whose_t_test_would_decide():
    effect = effect_of(by_seed([0, 1, 2], [0, 0, 0]), PAIRED)  # a mean of 1 and a deviation of 1
    enough = next(seeds for seeds in range(2, 50) if t.ppf(0.975, seeds - 1) < seeds**0.5)
    assert effect.more_seeds() == enough - 3 == 4
    assert effect_of(by_seed([-1, 0, 1.01], [0, 0, 0]), PAIRED).more_seeds() is None


def test_a_claim_needs_all_its_parts():
    assert joint_verdict(["supported", "supported"]) == "supported"
    assert joint_verdict(["supported", "inconclusive"]) == "inconclusive"
    assert joint_verdict(["supported", "needs seeds"]) == "needs seeds"
    assert joint_verdict(["supported", "inconclusive", "contradicted"]) == "contradicted"
