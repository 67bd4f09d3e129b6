"""The counts and the time left that a run shows, against sums done by hand."""

import pytest
from rich.console import Console
from small_study import edit, plan_of, write_small_study

from longtail.running.progress import Board, Entry, training_time_left
from longtail.running.tasks import tasks_of
from longtail.running.view import draw, seconds_to_next_line, summary
from longtail.training.records import PROGRESS_FILE, Progress, TrainingRecord
from longtail.training.workspace import RUNNING_FILE


@pytest.fixture
def board_of(tmp_path, monkeypatch):
    """Gives the trainings of a baseline of 1,000 updates, and of two fine-tunings of 300."""
    monkeypatch.chdir(tmp_path)
    budgets = {"training": {"steps": 1000}, "fine_tuning": {"steps": 300}}
    study = write_small_study(tmp_path, adaptive=budgets)

    def board_of(**changes):
        board = Board()
        trainings = [t for t in tasks_of(plan_of(edit(study, **changes))) if t.step == "train"]
        board.entries = [Entry(task) for task in trainings]
        return board

    return board_of


def run_to(entry, step, total=1000, seconds_per_update=2):
    entry.state, entry.title = "running", f"Training {entry.task.keys[1]}"
    left = seconds_per_update * (total - step)
    Progress(
        step=step, total_steps=total, loss=3, tokens_per_second=900, seconds_left=left, dev_bleu=7.5
    ).save(entry.training.workspace / PROGRESS_FILE)
    (entry.training.workspace / RUNNING_FILE).touch()


@pytest.mark.parametrize(("step", "seconds_per_update"), [(2, 2), (2, 30), (50, 0.1)])
def test_nothing_is_said_until_a_rate_has_been_measured(board_of, step, seconds_per_update):
    board = board_of()
    assert training_time_left(board) is None
    run_to(board.entries[0], step, seconds_per_update=seconds_per_update)
    assert summary(board) == f"0 done, 1 running, 2 left; baseline at {step}/1,000"
    assert "left" not in str(board.entries[0].progress())


@pytest.mark.parametrize(("at_once", "updates"), [(1, 600 + 300 + 300), (4, 600 + 300)])
def test_fine_tunings_take_their_baselines_rate_and_wait_for_it(board_of, at_once, updates):
    board = board_of()
    board.most_trainings_at_once = at_once
    run_to(board.entries[0], 400)
    assert training_time_left(board) == ("about", 2 * updates)


def test_a_finished_training_gives_its_rate_and_saved_updates_are_not_counted(board_of):
    board = board_of(adaptive={"fine_tuning": {"steps": None, "epochs": 5}})
    baseline, resumed, _ = board.entries
    baseline.state = "done"
    baseline.record = TrainingRecord(parameters=1, step=1000, seconds=9000, updates_per_epoch=50)
    resumed.updates_made = 70
    assert training_time_left(board) == ("about", 9 * (180 + 250))
    assert "about 1 h 4 min of training to go" in summary(board)


def test_what_cannot_be_known_makes_the_estimate_a_bound(board_of):
    def estimate(board):
        run_to(board.entries[0], 400)
        return training_time_left(board)

    queued, failed = board_of(), board_of()
    queued.is_on_cluster, failed.entries[1].state = True, "failed"
    assert estimate(queued) == ("at least", 2 * 900)
    assert estimate(failed) == ("at least", 2 * 600)
    wide = {"wide": {"like": "baseline", "model": {"width": 64}}}
    assert estimate(board_of(systems=wide)) == ("at least", 2 * 1200)
    patient = {"training": {"patience": 3}}
    assert estimate(board_of(adaptive=patient)) is None  # it may be sooner, or later
    assert estimate(board_of(systems=None)) == ("at most", 2 * 1200)


@pytest.mark.parametrize(("minutes", "most"), [(25, 12), (3 * 24 * 60, 90)])
def test_plain_lines_are_few_but_never_over_an_hour_apart(minutes, most):
    times = [0]
    while times[-1] <= 60 * minutes:
        times.append(times[-1] + seconds_to_next_line(times[-1]))
    assert most / 2 < len(times[1:-1]) <= most
    assert times[-1] - times[-2] <= 3600


def test_the_drawing_fits_a_small_terminal(board_of):
    board = board_of()
    run_to(board.entries[0], 400)
    board.entries[0].title = "Training [bold]" + "x" * 80
    corpus = board.entries[0].task.needs[0]
    board.entries += [Entry(corpus, "done" if number < 10 else "running") for number in range(40)]
    console = Console(width=70, record=True)
    console.print(draw(board, 75, columns=70, lines=20))
    text = console.export_text()
    lines = [line.rstrip() for line in text.splitlines()]
    assert len(lines) < 20
    assert lines[1].startswith("Preparing")
    assert lines[1].endswith("10/40")
    assert lines[3] == "0:01:15 so far, and about 40 min of training to go"
    assert lines[5].startswith("Training [bold]x")
    assert lines[5].endswith("…  400/1,000  dev BLEU 7.5  0:20:00 left")
    assert lines[-1].startswith("and 19 more")
