import os
import shutil

import pytest
from running import longtail
from small_study import RESULTS, edit, plan_of

from longtail.data.lines import write_lines
from longtail.running.history import record_start
from longtail.running.progress import statuses
from longtail.training.records import PROGRESS_FILE, Progress
from longtail.training.workspace import RUNNING_FILE

FAILED_LOG = RESULTS / "logs/train/toy/k2-T1/seed1.log"
PROGRESS = "step 15/20  loss 3.250  dev BLEU 7.5  4,321 tokens/s  0:01:15 left"


@pytest.fixture
def plan(study):
    """The baseline is done, Exp is running, K2 failed and Baseline-FT was killed an hour ago."""
    changes = {"systems": {"k2": {"T": 1}}, "fine_tuning": {"steps": 20}}
    plan = plan_of(edit(study, adaptive=changes))
    layout = plan.layout
    progress = Progress(
        step=15, total_steps=20, loss=3.25, tokens_per_second=4321, seconds_left=75, dev_bleu=7.5
    )
    for model in ("exp-T0.35", "baseline-ft"):
        progress.save(layout.state("toy", model, 1) / PROGRESS_FILE)
        (lock := layout.state("toy", model, 1) / RUNNING_FILE).touch()
    os.utime(lock, (0, lock.stat().st_mtime - 3600))
    write_lines(FAILED_LOG, ["step 1", "error: training diverged"])
    return plan


def test_each_state_is_told_apart(plan):
    found = {status.name: status[3:] for status in statuses(plan)}
    assert found["baseline"][0] == "done"
    assert found["exp-T0.35"][:2] == ("running", PROGRESS)
    assert found["baseline-ft"][:2] == (
        "waiting",
        "train: training.steps changed from 4 to 20; "
        "it goes on from update 4 of the earlier training",
    )
    assert found["k2-T1"] == ("failed", "training diverged", FAILED_LOG)


def test_the_command_reads_the_study_file_again_from_any_folder(study, tmp_path):
    record_start(plan_of(study), [study], {})
    moved = shutil.move(study.parent, tmp_path / "moved")
    assert longtail("status", cwd=moved).stdout.endswith("tiny: 3 done\n")
    edit(moved / study.name, adaptive={"search": {"beam": 2}})
    shown = longtail("status", moved / RESULTS, cwd=tmp_path).stdout
    assert "translate (3): search.beam changed from 1 to 2" in shown
    assert "tiny: 3 waiting" in shown
