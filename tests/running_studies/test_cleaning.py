import re
import shutil

from running import longtail
from small_study import RESULTS, differences_from_a_clean_run, edit, plan_of, run

from longtail.running.cleaning import clean
from longtail.running.started import record_start


def bytes_on_disk():
    files = (path.stat() for path in RESULTS.rglob("*") if path.is_file())
    return sum({stat.st_ino: stat.st_size for stat in files}.values())


def workspaces():
    return sorted(path.parts[-3] for path in RESULTS.glob("state/toy/*/seed1/*/"))


def test_displaced_trainings_stay_until_they_are_cleaned(study, trainings):
    run(
        edit(
            study, adaptive={"fine_tuning": {"learning_rate": 0.002}, "systems": {"exp": {"T": 1}}}
        )
    )
    assert len(workspaces()) == 5
    before, shown = bytes_on_disk(), longtail("clean", "--dry-run", study.name).stdout
    assert len(re.findall(r"\d+\.\d kB .*\(displaced training\)", shown)) == 2
    assert "models/toy/exp-T0.35/seed1  (no longer in the study)" in shown
    assert bytes_on_disk() == before

    freed = sum(size for _, size in clean([plan_of(study)], states=False, dry_run=False))
    assert freed == before - bytes_on_disk()
    assert workspaces() == ["baseline", "baseline-ft", "exp-T1"]
    trainings.clear()
    run(study)
    assert trainings == []


def test_an_edit_that_has_not_been_run_displaces_nothing(study):
    record_start(plan_of(study), [study], {})
    edit(study, adaptive={"training": {"learning_rate": 0.02}, "systems": None})
    for named in ([], ["tiny"], [study.name]):
        assert longtail("clean", *named).stdout.strip() == "0 bytes  freed"


def test_other_corpora_and_work_that_awaits_its_data_are_kept(study):
    toy = plan_of(study).study.corpora["toy"].model_dump(mode="json", exclude_none=True)
    edit(study, corpora={"other": toy})
    for name in ("models", "corpora"):
        shutil.rmtree(RESULTS / name)
    assert clean([plan_of(study, only="other")], states=False, dry_run=False) == []


def test_without_its_saved_state_a_training_is_kept_but_cannot_go_on(study, trainings):
    assert longtail("clean", "--states", study.name).stdout.count("(saved state)") == 3
    run(study)
    assert trainings == []
    edit(study, adaptive={"training": {"steps": 60}})
    assert "optimiser's state was not kept" in longtail("status", study.name).stdout
    run(study)
    assert differences_from_a_clean_run(study) == []
