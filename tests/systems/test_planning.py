"""What the keys under `systems:` stand for, and what is said of mistakes in them."""

from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from custom_study import BASE, write_custom_study
from generated import ALL_SYSTEMS, write_study
from running import longtail
from small_study import plan_of

from longtail.errors import LongtailError
from longtail.running.tasks import tasks_of
from longtail.study.choosing import best_candidate

ROOT = Path(__file__).parents[2]


@pytest.fixture
def experiment_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def planned(*lines, top=""):
        systems = "".join(f"  {line}\n" for line in lines)
        return plan_of(write_custom_study(tmp_path, f"{top}systems:{BASE}{systems}")).experiments[
            "toy"
        ]

    return planned


def test_what_is_left_out_comes_from_the_recipes(experiment_with):
    models = experiment_with("bare: {recipe: transformer-base}", "tuned: {from: base}").models
    bare, base, tuned = (models[name] for name in ("bare", "base", "tuned"))
    assert (bare.architecture.width, bare.training.warmup, bare.source.size) == (512, 4000, 32_000)
    changes = {"steps": None, "epochs": 15, "learning_rate": 1.75e-4, "warmup": 1000}
    training = base.training.model_copy(update=changes)
    assert tuned == replace(base, training=training, start="base", targets={"tuned": base.source})


def test_a_grid_has_every_combination_and_its_searches_share_models(experiment_with):
    line = "g: {like: base, training: {learning_rate: [1e-3, 0.02], adam_betas: [0.8, 0.9]}, "
    experiment = experiment_with(line + "search: {beam: [1, 2]}}")
    rates = ["g-learning_rate0.001", "g-learning_rate0.02"]
    assert list(experiment.models) == ["base", *rates]
    assert experiment.systems["g"].candidates == tuple(
        f"{r}-beam{b}" for r in rates for b in (1, 2)
    )
    assert experiment.models[rates[0]].training.adam_betas == (0.8, 0.9)
    assert [planned.search.beam for planned in experiment.searches.values()] == [1, 2, 1, 2]


def test_whole_methods_can_be_a_grid_and_another_method_drops_the_old_settings(experiment_with):
    experiment = experiment_with(
        "a: {from: base, objective: [Anti_Focal, {use: focal, gamma: 2}]}",
        "b: {from: base, objective: {use: focal, gamma: 2}}",
        "c: {like: b, objective: {use: entropy}}",
    )
    assert len(experiment.systems["a"].candidates) == 2
    assert (experiment.models["c"].loss.focal_gamma, experiment.models["c"].loss.entropy_alpha) == (
        0,
        0.1,
    )


def test_like_lays_settings_over_a_method_that_is_only_named(experiment_with):
    experiment = experiment_with(
        "a: {from: base, objective: focal}",
        "b: {like: a, objective: {gamma: 3}}",
        "c: {combine: [a, b], radius: 3}",
        "d: {like: c, use: memt, beam: 5}",
        "e: {like: c, use: mbr}",
    )
    assert experiment.models["b"].loss.focal_gamma == 3
    assert experiment.combinations["d"].named.settings.items() >= {"radius": 3, "beam": 5}.items()
    assert experiment.combinations["e"].named.settings == {}


def test_own_systems_may_name_the_presets(tmp_path):
    systems = {
        "mine": {"like": "exp", "objective": {"T": 3}},
        "linear": {"models": "bmtl1-bpe90", "against": "bmtl1-bpe90", "seeds": 2},
        "more": {"from": "bmtl1", "against": "bmtl1"},
    }
    experiment = plan_of(write_study(tmp_path, systems=systems, seeds=[1, 2])).experiments["toy"]
    assert experiment.models["mine"].weighting.temperature == 3
    assert (experiment.systems["mine"].against, experiment.systems["mine"].metric) == (
        "baseline-ft",
        "multi_bleu",
    )
    assert experiment.shared_seeds("linear") == (2,)
    assert experiment.systems["more-bpe50"].against == "bmtl1-bpe50"
    assert experiment.rarity_vocabulary.name == "joint-160-merges"


@pytest.mark.parametrize("name", ["tiny", "paper-adaptive", "paper-bmtl", "multi30k-bpe-sweep"])
def test_the_printed_expansion_is_the_same_study(tmp_path, name):
    weighted = {"weighted": {"form": "chi-square", "delta": 0.2}}
    study = write_study(tmp_path, adaptive={"systems": ALL_SYSTEMS}, bmtl=weighted)
    study = study if name == "tiny" else ROOT / "studies" / f"{name}.yaml"
    printed = longtail("expand", study).stdout
    assert not {"adaptive", "bmtl"} & yaml.safe_load(printed).keys()
    (expanded := tmp_path / "expanded.yaml").write_text(printed)
    before, after = (
        {task.output: task.job.settings for task in tasks_of(plan_of(file))[:-2]}
        for file in (study, expanded)
    )
    assert before == after


def test_the_expansion_prints_numbers_as_they_were_typed():
    printed = longtail("expand", ROOT / "studies/multi30k-converged.yaml").stdout
    assert "learning_rate: [1e-4, 3.5e-4]" in printed
    assert "search: {beam: 5, length_penalty: 1}" in printed


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a: {form: base}", r"line 17: systems.a.form: unknown key; did you mean 'from'"),
        (
            "a: {like: bsae}",
            r"line 17: systems.a.like: there is no system 'bsae'; did you mean 'base'",
        ),
        ("a: {from: bas}", r"systems.a.from: there is no system 'bas'"),
        ("a: {from: no/such}", r"no/such is not a model folder"),
        ("a: {from: base, against: x}", r"systems.a.against: there is no system 'x'"),
        ("a: {from: base, against: a}", r"its own control"),
        ("a: {from: a}", r"builds on itself"),
        ("a: {like: a}", r"round in a circle"),
        ("a: {from: base, models: base}", r"cannot have both 'from' and 'models'"),
        ("a: {from: base, model: {width: 64}}", r"systems.a.model: 'width' cannot differ"),
        ("a: {from: base, bpe: {size: 5}}", r"takes no 'bpe'"),
        ("a: {like: base, training: {steps: [5, x]}}", r"systems.a.training.steps: .*not 'x'"),
        ("a: {like: base, training: {steps: []}}", r"is empty"),
        ("a: {like: base, training: {steps: [5, 5.0]}}", r"list each value once"),
        (
            f"a: {{model: {{width: {list(range(40))}, heads: {list(range(40))}}}}}",
            r"more than 250 points",
        ),
        ("a: {from: base, objective: focl}", r"no objective 'focl'; did you mean 'focal'"),
        ("a: {from: base, objective: {gamma: 1}}", r"systems.a.objective: needs 'use'"),
        (
            "a: {from: base, objective: {use: 'mine.py:Idea', strenght: 1}}",
            r"did you mean 'strength'",
        ),
        ("a: {from: base, objective: 'mine.py:Idea'}", r"objective.strength: this key is required"),
        ("a: {from: base, objective: 'mine.py:Ida'}", r"has no 'Ida'; its objectives are: Idea"),
        (
            "a: {from: base, objective: 'mine.py:Metric'}",
            r"must be a subclass of longtail.Objective",
        ),
        ("a: {from: base, objective: 'gone.py:X'}", r"gone.py: no such file"),
        ("a: {from: base, objective: {use: weights, file: gone.tsv}}", r"gone.tsv: no such file"),
        ("a: {like: base, augmentation: hint}", r"no augmentation 'hint'; did you mean 'hints'"),
        ("a: {like: base, augmentation: {use: hints, then: x}}", r"no augmentation 'x'"),
        ("a: {models: b}\n  b: {translations: '{set}'}", r"'b' has translations, but no model"),
        ("a: {combine: [base]}", r"systems.a.combine"),
        ("a: {models: base, seeds: 7}", r"7 is not a seed"),
        ("a: {models: base, metric: blue}", r"no metric 'blue'; did you mean 'bleu'"),
        ("a: {models: base, choose: {max_loss: {bleu: 1}}}", r"needs 'against'"),
        ("reference: {models: base}", r"the name 'reference' is taken"),
        (
            "a-beam1: {models: base}\n  a: {models: base, search: {beam: [1]}}",
            r"'a-beam1' is taken",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_is_named_with_its_place(experiment_with, line, message):
    with pytest.raises(LongtailError, match=message) as raised:
        experiment_with(line)
    assert "tiny.yaml, line " in str(raised.value)


@pytest.mark.parametrize(
    ("max_loss", "expected"), [({}, "bold"), ({"bleu": 0.2}, "careful"), ({"bleu": 0}, "timid")]
)
def test_the_best_point_is_chosen_among_those_near_the_control(max_loss, expected):
    scores = {"control": (30, 10), "timid": (29.95, 11), "careful": (29.85, 14), "bold": (28, 20)}

    def dev_score(name, metric):
        return scores[name][["bleu", "rare_f"].index(metric)]

    candidates = ["bold", "careful", "timid"]
    assert best_candidate(candidates, "rare_f", max_loss, "control", dev_score) == expected
