"""`recipe: auto` sizes a training to its corpus, and gives way to any key."""

import json
from pathlib import Path

import pytest
from custom_study import write_custom_study
from small_study import plan_of, run

from longtail.errors import LongtailError
from longtail.reporting.report import table_files
from longtail.reporting.results import Results, Where
from longtail.study import auto
from longtail.study.lookups import Answers
from longtail.study.plan import Plan
from longtail.study.schema import Study
from longtail.training.records import TrainingRecord

CORPUS = {
    "languages": "en-de",
    "train": {"tsv": "a.tsv"},
    "dev": {"split": 5},
    "test": {"test": {"split": 5}},
}


def planned(megabytes=4, **sections):
    study = Study.model_validate({"name": "s", "corpora": {"toy": CORPUS}, **sections})
    stored = Study.model_validate_json(study.model_dump_json())
    plans = (Plan(s, answers=Answers(sizes={"toy": int(megabytes * 1e6)})) for s in (study, stored))
    [experiment], [again] = (plan.experiments.values() for plan in plans)
    assert again.models == experiment.models
    return experiment


def model_of(keys, megabytes=4):
    return planned(megabytes, systems={"base": keys}).models["base"]


def test_a_larger_corpus_gets_a_larger_model_and_larger_updates():
    models = [model_of({}, megabytes) for megabytes in (0.001, 0.7, 2, 4, 30, 300, 3000)]
    for measure in (
        lambda model: model.source.size,
        lambda model: model.architecture.width * model.architecture.feed_forward,
        lambda model: model.training.batch_tokens * model.training.accumulate,
    ):
        values = list(map(measure, models))
        assert values == sorted(values)
        assert len(set(values)) >= 4
    for model in models:
        assert model.training.warmup <= model.training.validate_every
        assert (model.training.ends_with_decay, model.checkpoint) == (True, "best")


@pytest.mark.parametrize(("megabytes", "weight_decay"), [(1, 0.1), (1.01, 0.4), (3, 0.4), (4, 0.2)])
def test_the_weight_decay_is_that_of_the_corpus_size(megabytes, weight_decay):
    assert model_of({}, megabytes).training.weight_decay == weight_decay


def test_a_finished_study_keeps_its_settings_when_the_recipe_changes(monkeypatch):
    systems = {"base": {"model": {"dropout": [0.1, 0.2]}}, "tuned": {"from": "base"}}
    keys = {"name": "s", "corpora": {"toy": CORPUS}, "systems": systems}
    study = Study.model_validate(keys | {"adaptive": {"recipe": "auto", "systems": "linear"}})
    ran = Plan(study, answers=Answers(sizes={"toy": 1000}))
    monkeypatch.setattr(auto, "SCALES", auto.SCALES[-1:])
    monkeypatch.setattr(auto, "LENGTH_PENALTIES", [4, 5])
    monkeypatch.setattr(auto, "fine_tuning_keys", lambda training: {"steps": 7, "patience": None})
    stored = Answers.model_validate_json(ran.answers.model_dump_json())
    again = Plan(Study.model_validate_json(study.model_dump_json()), answers=stored)
    assert again.experiments == ran.experiments

    today = Plan(study).experiments["toy"]
    tuned = today.models["tuned"]
    assert (tuned.architecture.width, tuned.training.steps) == (512, 7)
    assert today.systems["base"].candidates[0].endswith("length_penalty4")


def test_a_finished_study_keeps_the_defaults_that_its_methods_had():
    def strengths(plan):
        searches = plan.experiments["toy"].searches
        return [searches[name].decoding.settings["strength"] for name in ("usual", "given")]

    systems = {
        "base": {"search": {"length_penalty": 1}},
        "usual": {"models": "base", "decoding": "Lexicon"},
        "given": {"like": "usual", "decoding": {"use": "lexicon", "strength": 2}},
    }
    study = Study.model_validate({"name": "s", "corpora": {"toy": CORPUS}, "systems": systems})
    ran = Plan(study, answers=Answers())
    assert strengths(ran) == [7, 2]
    stored = ran.answers.model_dump_json().replace('"strength":7.0', '"strength":9.0')
    assert strengths(Plan(study, answers=Answers.model_validate_json(stored))) == [9, 2]


def test_any_key_overrides_the_recipe_and_the_rest_stays():
    plain = model_of({})
    keys = {"bpe": {"size": 300}, "model": {"width": 64}, "training": {"epochs": 7}}
    changed = model_of(keys)
    assert changed.source.name == "joint-300-merges"
    assert changed.architecture == plain.architecture.model_copy(update={"width": 64})
    assert changed.training == plain.training.model_copy(update={"steps": None, "epochs": 7})
    assert model_of({"model": {"architecture": "cgru"}}).architecture.embedding == 256


def test_the_other_defaults_suit_a_given_optimizer_or_schedule():
    muon, adam = (model_of({"training": {"optimizer": name}}).training for name in ("muon", "adam"))
    assert adam.learning_rate < muon.learning_rate
    assert adam.warmup > muon.warmup
    linear = model_of({"training": {"schedule": "linear"}}).training
    assert linear.patience is None
    assert linear.steps < muon.steps


def test_the_length_is_chosen_on_dev_unless_it_is_given():
    experiment = planned(systems={"base": {}, "fixed": {"search": {"length_penalty": 0.8}}})
    assert len(experiment.systems["base"].candidates) == len(auto.LENGTH_PENALTIES)
    assert experiment.systems["fixed"].candidates == ("fixed",)
    assert list(experiment.models) == ["base", "fixed"]


def test_the_papers_recipe_is_transformer_base():
    model = model_of({"recipe": "transformer-base"})
    assert (model.architecture.width, model.source.size, model.training.warmup) == (
        512,
        32000,
        4000,
    )
    assert (model.checkpoint, model.search.length_penalty) == ("last", 0.6)


def test_the_first_papers_systems_can_take_the_recipe():
    section = {"recipe": "auto", "model": {"dropout": 0.4}, "systems": {"exp": {"delta": 0.2}}}
    models = planned(adaptive=section).models
    baseline, tuned, weighted = (models[n] for n in ("baseline", "baseline-ft", "exp-delta0.2"))
    assert baseline.architecture == model_of({"model": {"dropout": 0.4}}).architecture
    assert baseline.source == model_of({}).source
    assert tuned.training == weighted.training
    assert (tuned.training.patience, tuned.training.schedule) == (None, "linear")
    assert tuned.training.learning_rate < baseline.training.learning_rate


def test_each_of_them_chooses_its_fine_tuning_from_one_grid():
    tuning = {"learning_rate": [1e-4, 3e-4], "steps": 70}
    section = {"recipe": "auto", "fine_tuning": tuning, "systems": {"exp": {"T": [1, 2]}}}
    experiment = planned(adaptive=section)

    def tried(system):
        outputs = (experiment.outputs[name] for name in experiment.systems[system].candidates)
        trainings = (experiment.models[output.models[0]].training for output in outputs)
        return {(training.learning_rate, training.steps) for training in trainings}

    assert tried("baseline-ft") == tried("exp") == {(1e-4, 70), (3e-4, 70)}
    assert len(experiment.models) == 1 + 2 + 2 * 2


def test_a_fault_in_that_grid_is_named_at_its_place(tmp_path):
    text = "adaptive:\n  recipe: auto\n  fine_tuning: {learning_rate: [1e-4, -1]}\n"
    with pytest.raises(LongtailError, match=r"line 12: adaptive.fine_tuning.learning_rate: "):
        plan_of(write_custom_study(tmp_path, text))


def test_a_fault_in_its_section_is_named_at_its_place(tmp_path):
    study = write_custom_study(tmp_path, "adaptive:\n  recipe: auto\n  model: {widht: 8}\n")
    with pytest.raises(LongtailError, match=r"line 12: adaptive.model.widht: .*'width'"):
        plan_of(study)


@pytest.mark.parametrize(
    ("sections", "model", "warmup"),
    [
        ({"adaptive": {"training": {"steps": "1K"}}}, "baseline", 100),
        ({"adaptive": {"fine_tuning": {"steps": 200}, "systems": "er"}}, "baseline-ft", 20),
        ({"systems": {"a": {"recipe": "transformer-base", "training": {"steps": 5}}}}, "a", 1),
        ({"adaptive": {"training": {"steps": 1000, "warmup": 4000}}}, "baseline", 4000),
        ({"adaptive": {"training": {"steps": 8000}}}, "baseline", 4000),
    ],
)
def test_a_warm_up_that_is_left_out_never_takes_the_whole_budget(sections, model, warmup):
    assert planned(**sections).models[model].training.warmup == warmup


def test_a_run_sizes_the_training_by_the_cleaned_corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small = auto.SCALES[0]._replace(width=16, feed_forward=16, encoder_layers=1, decoder_layers=1)
    scales = small._replace(megabytes=0.001), small._replace(width=24, merges=100_000)
    monkeypatch.setattr(auto, "SCALES", scales)
    study = write_custom_study(
        tmp_path, "systems: {base: {training: {steps: 8}, search: {beam: 1}}}"
    )
    assert plan_of(study).experiments["toy"].models["base"].architecture.width == 16
    run(study)
    folder = Path("results/tiny/models/toy/base/seed1")
    assert json.loads((folder / "best/model.json").read_text())["architecture"]["width"] == 24
    record = TrainingRecord.load(folder / "training.json")
    assert (record.decay_after, record.step) == (6, 8)
    assert record.validations[0].chrf


def test_table_3_has_each_setting_at_its_best_fine_tuning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = """adaptive:
  recipe: auto
  model: {width: 32, feed_forward: 32, encoder_layers: 1, decoder_layers: 1, dropout: 0}
  training: {steps: 150, batch_tokens: 400, learning_rate: 1e-2, warmup: 10}
  fine_tuning: {steps: 5, learning_rate: [1, 1e-4]}  # the first ruins the model
  search: {beam: 1, length_penalty: 1}
  systems: {exp: {T: 1}}
"""
    run(write_custom_study(tmp_path, text))
    results = Results(Path("results/tiny"))
    winners = results.summary.corpora["toy"].winners
    assert winners["baseline-ft"] == "baseline-ft-learning_rate0.0001"
    assert winners["exp"] == "exp-learning_rate0.0001-T1"
    table = table_files(results)["adaptive-table3.md"]
    [row] = [line for line in table.splitlines() if "T = 1" in line]
    assert f"{results.get(Where('toy', 'dev'), winners['exp'], 'multi_bleu')[1]:.2f}" in row
    assert "Each row has its best fine-tuning." in table
