from generated import write_study
from rich.console import Console

from longtail.reporting.live import progress_table
from longtail.study.loading import load_study
from longtail.study.plan import Plan
from longtail.training.records import PROGRESS_FILE, Progress


def test_only_running_trainings_are_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = Plan(load_study([write_study(tmp_path)]))
    progress = Progress(
        step=5, total_steps=20, loss=3.25, tokens_per_second=4321, seconds_left=75, dev_bleu=None
    )
    progress.save(plan.layout.model("toy", "bmtl1", 1) / PROGRESS_FILE)
    console = Console(width=120, record=True)
    console.print(progress_table(plan))
    [line] = console.export_text().splitlines()
    assert line.startswith("bmtl1")
    assert "step 5/20  loss 3.250  4,321 tokens/s  0:01:15 left" in line
