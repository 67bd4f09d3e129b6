import os

import pytest
from generated import write_study
from rich.console import Console

from longtail.lines import write_lines
from longtail.reporting.live import progress_table
from longtail.study.loading import load_study
from longtail.study.plan import Plan
from longtail.study.status import statuses
from longtail.training.records import HEARTBEAT_FILE, PROGRESS_FILE, Progress

PROGRESS = "step 5/20  loss 3.250  dev BLEU 7.5  4,321 tokens/s  0:01:15 left"


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """bmtl1 is running, the baseline was killed an hour ago, Exp failed and K2 is done."""
    monkeypatch.chdir(tmp_path)
    plan = Plan(load_study([write_study(tmp_path)]))
    layout = plan.layout
    progress = Progress(
        step=5, total_steps=20, loss=3.25, tokens_per_second=4321, seconds_left=75, dev_bleu=7.5
    )
    for model in ("bmtl1", "baseline"):
        progress.save(layout.state("toy", model, 1) / PROGRESS_FILE)
        (heartbeat := layout.state("toy", model, 1) / HEARTBEAT_FILE).touch()
    os.utime(heartbeat, (0, heartbeat.stat().st_mtime - 3600))
    write_lines(layout.training_log("toy", "exp-T0.35", 1), ["step 1", "error: training diverged"])
    write_lines(layout.measurements("toy", "k2-T1.75", 1), ["{}"])
    return plan


def test_the_live_display_shows_only_running_trainings(plan):
    console = Console(width=120, record=True)
    console.print(progress_table(plan))
    [line] = console.export_text().splitlines()
    assert line.startswith("bmtl1")
    assert PROGRESS in line


def test_each_state_is_told_apart(plan):
    found = {status.name: status for status in statuses(plan)}
    assert found["bmtl1"][3:5] == ("running", PROGRESS)
    assert found["baseline"][3:5] == ("waiting", "interrupted near step 5; will resume")
    assert found["exp-T0.35"][3:] == (
        "failed",
        "training diverged",
        plan.layout.training_log("toy", "exp-T0.35", 1),
    )
    assert (found["k2-T1.75"].state, found["bmtl1-memt"].state) == ("done", "waiting")
