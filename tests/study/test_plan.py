import pytest
from generated import write_study

from longtail.steps import jobs
from longtail.study.loading import load_study
from longtail.study.plan import Plan


@pytest.fixture
def plan_with(tmp_path):
    return lambda **overrides: Plan(load_study([write_study(tmp_path)], overrides))


def test_systems_and_what_they_are_tested_against(plan_with):
    assert {name: system.against for name, system in plan_with().systems.items()} == {
        "baseline": None,
        "baseline-ft": None,
        "exp": "baseline-ft",
        "k2": "baseline-ft",
        "baseline1-bpe50": None,
        "baseline1-bpe90": None,
        "bmtl1-bpe50": "baseline1-bpe50",
        "bmtl1-bpe90": "baseline1-bpe90",
        "baseline1-memt": None,
        "bmtl1-memt": "baseline1-memt",
    }


def test_fine_tuned_systems_differ_only_in_their_weights(plan_with):
    control, exp, k2 = (
        jobs.TrainJob.of(plan_with(), "toy", name, 1) for name in ("baseline-ft", "exp", "k2")
    )
    assert control.start.parts[-3:] == ("baseline", "seed1", "last")
    assert [exp.weighting.form, k2.weighting.form] == ["exponential", "chi-square"]
    assert exp.model_copy(update={"weighting": None}) == control


@pytest.mark.parametrize("model", ["baseline", "k2", "bmtl1"])
def test_a_job_arrives_as_it_was_sent(plan_with, model):
    for kind in (jobs.TrainJob, jobs.TranslateJob):
        job = kind.of(plan_with(), "toy", model, 1)
        assert kind.model_validate_json(job.json_text) == job


def test_cores_are_shared_among_trainings_that_run_together(plan_with):
    plan = plan_with()
    assert [plan.threads(name, 12) for name in ("baseline", "bmtl1", "exp")] == [3, 3, 4]
    assert plan.threads("baseline", 2) == 1
    assert plan_with(bmtl=None).threads("baseline", 12) == 12
