"""No run deletes or overwrites a training, a log or a file that a person made."""

import os
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from running import SNAKEFILE, longtail
from small_study import RESULTS, edit, plan_of, run

from longtail.cli import studies
from longtail.data.files import raw_text
from longtail.decoding.settings import ChosenSearch, ChosenSearches
from longtail.errors import LongtailError
from longtail.lexicon.table import Lexicon
from longtail.running.freshness import forecast
from longtail.running.logs import read_log, start_log
from longtail.running.tasks import tasks_of
from longtail.steps import _training
from longtail.study import auto
from longtail.study.layout import translation_file
from longtail.training.weights import frequency_weights

MODEL = RESULTS / "models/toy/baseline/seed1"
TUNED = RESULTS / "models/toy/baseline-ft/seed1"
LEARNT_LEXICON = RESULTS / "corpora/toy/lexicons/train/lexicon.tsv"
CORRECTION = "nut\t1\tNuss\t1\t1.000\n"


def append(path, text):
    with path.open("a") as stream:
        stream.write(text)


def kept(name):
    return sorted(path.read_text() for path in RESULTS.glob(f"edits/*/{name}"))


def test_a_renamed_study_finds_its_trainings_and_needs_the_old_folder_no_longer(study, trainings):
    scores = (RESULTS / "scores.tsv").read_text()
    renamed = study.rename("final.yaml").absolute()
    run(renamed, until="train")
    assert f"is trained already in {RESULTS}/state" in longtail("status", renamed).stdout
    run(renamed)
    assert trainings == []
    assert Path("results/final/scores.tsv").read_text() == scores

    shutil.rmtree(RESULTS)
    run(edit(renamed, adaptive={"training": {"steps": 55}}), until="translate")
    assert trainings[0][1] == 51


def test_a_stored_training_is_not_ruled_out_before_the_recipe_has_seen_the_corpus(
    study, monkeypatch
):
    narrow = auto.SCALES[0]._replace(width=16, merges=20)
    monkeypatch.setattr(auto, "SCALES", (narrow._replace(megabytes=0, width=32), narrow))
    run(edit(study, adaptive=None, systems={"base": {"training": {"steps": 2}}}), until="translate")

    def announced():
        plan = plan_of(study)
        outlooks = forecast(tasks_of(plan), plan.study)
        return next(outlook.start.message for outlook in outlooks.values() if outlook.start)

    edit(study, name="renamed")
    assert "unless a stored training turns out to fit" in announced()
    run(study, until="train")
    assert announced().startswith("is trained already in")


def test_token_weights_that_round_otherwise_repeat_no_displaced_training(
    study, trainings, monkeypatch
):
    run(edit(study, adaptive={"bpe": {"size": 90}}), until="measure")
    trainings.clear()

    monkeypatch.setattr(
        "longtail.training.weights.frequency_weights",
        lambda *given: np.nextafter(frequency_weights(*given), np.inf),
    )
    run(edit(study, name="renamed", adaptive={"bpe": {"size": 100}}))
    assert trainings == []


def test_notes_and_a_corrected_lexicon_come_back_with_their_model(study, trainings):
    learnt = LEARNT_LEXICON.read_text()
    append(TUNED / "last/lexicon.tsv", CORRECTION)
    (TUNED / "my notes").mkdir()
    (TUNED / "my notes/.draft").write_text("sent to the journal")
    others = set(RESULTS.rglob("lexicon.tsv")) - {TUNED / "last/lexicon.tsv"}
    assert {path.read_text() for path in others} == {learnt}

    run(edit(study, adaptive={"fine_tuning": {"steps": 5}}))
    assert (TUNED / "last/lexicon.tsv").read_text() == learnt
    assert kept("models/toy/baseline-ft/seed1/last/lexicon.tsv") == [learnt + CORRECTION]
    (TUNED / "last/notes.txt").write_text("five updates")
    trainings.clear()

    run(edit(study, adaptive={"fine_tuning": {"steps": 4}}))
    assert (TUNED / "last/lexicon.tsv").read_text() == learnt + CORRECTION
    assert (TUNED / "my notes/.draft").read_text() == "sent to the journal"
    assert not (TUNED / "last/notes.txt").exists()
    assert kept("**/*.*") == ["five updates"]
    assert trainings == []


def test_a_note_written_during_a_training_is_kept_and_a_failure_leaves_the_old_model(
    study, monkeypatch
):
    def fails(job, workspace, resources):
        raise LongtailError("the disk is full")

    def is_watched(job, workspace, resources):
        (TUNED / "notes.txt").write_text("waiting")
        train(job, workspace, resources)

    train, before = _training.train, (TUNED / "last/weights.safetensors").read_bytes()
    edit(study, adaptive={"fine_tuning": {"steps": 5}})
    monkeypatch.setattr(_training, "train", fails)
    with pytest.raises(LongtailError, match="the disk is full"):
        run(study)
    assert (TUNED / "last/weights.safetensors").read_bytes() == before

    monkeypatch.setattr(_training, "train", is_watched)
    run(study, until="translate")
    assert kept("models/toy/baseline-ft/seed1/notes.txt") == ["waiting"]


def test_linked_lexicons_are_separated_and_only_the_learnt_ones_are_replaced(study, monkeypatch):
    for record in RESULTS.glob("models/*/*/*/.handed-out.json"):
        record.unlink()
    for path in RESULTS.glob("models/*/*/*/*/lexicon.tsv"):
        path.unlink()
        os.link(LEARNT_LEXICON, path)
    run(study, until="text")
    append(corrected := MODEL / "best/lexicon.tsv", CORRECTION)
    assert sum(CORRECTION in path.read_text() for path in RESULTS.rglob("lexicon.tsv")) == 1

    monkeypatch.setattr("longtail.lexicon.learning.learn_lexicon", lambda *given: Lexicon({}))
    LEARNT_LEXICON.unlink()
    run(study, until="scores")
    assert [path for path in RESULTS.rglob("lexicon.tsv") if Lexicon.load(path).words] == [
        corrected
    ]
    assert kept("**/*.*") == []


def test_an_altered_result_is_rebuilt_and_each_version_of_it_is_kept(study, caplog):
    names = ["models/toy/baseline/seed1/last/source/truecaser.txt", "scores.tsv"]
    before = {name: (RESULTS / name).read_text() for name in names}
    for text in ("first\n", "second\n"):
        for name in names:
            append(RESULTS / name, text)
        assert (MODEL / "best/source/truecaser.txt").read_text() == before[names[0]]
        run(study)
    for name, text in before.items():
        assert (RESULTS / name).read_text() == text
        assert kept(name) == [f"{text}first\n", f"{text}second\n"]
        assert f"{RESULTS / name} is not as a run left it, so a copy is kept" in caplog.text


def test_report_takes_a_lone_study_keeps_a_persons_tables_and_asks_which_of_two(study, capsys):
    (RESULTS / "tables/mine.tex").write_text("for the paper")
    (RESULTS / "report.html").unlink()
    studies.report()
    assert (RESULTS / "report.html").exists()
    assert "note: Figure 2 is left out" in capsys.readouterr().err
    assert kept("**/*.*") == kept("tables/mine.tex") == ["for the paper"]
    shutil.copytree(RESULTS, "results/other")
    with pytest.raises(LongtailError, match=r"which study.* results/other, results/tiny"):
        studies.report()


def test_each_model_holds_the_search_that_won_on_dev_and_stays_fresh(study, trainings, monkeypatch):
    def perfect_with_one_penalty(job, output, resources):
        side = "target" if job.search.length_penalty == 1.5 else "source"
        for name, system in product(job.sets, job.systems.values()):
            shutil.copy(raw_text(job.corpus, name, side), translation_file(output, system, name))

    assert ChosenSearches.of_model(MODEL / "best").decoders == {
        "bpe100": ChosenSearch(beam=1, length_penalty=0.6, precision="fp32")
    }
    (TUNED / "last/search.json").write_text(mine := '{"format": 1, "decoders": {}}')
    monkeypatch.setattr("longtail.steps.translate.run", perfect_with_one_penalty)
    run(edit(study, adaptive={"search": {"beam": 3, "length_penalty": [0, 1.5, 2]}}))
    assert ChosenSearches.of_model(MODEL / "last").decoders == {
        "bpe100": ChosenSearch(beam=3, length_penalty=1.5, precision="fp32")
    }
    assert (TUNED / "last/search.json").read_text() == mine
    plan = plan_of(study)
    assert [task.step for task in forecast(tasks_of(plan), plan.study)] == ["report"]
    assert trainings == []


def test_a_log_keeps_its_earlier_attempts_and_only_the_last_can_fail(tmp_path):
    log = tmp_path / "seed1.log"
    for text in ("step 1\nerror: the disk is full", "step 2\n", "step 3\n", ""):
        log.unlink(missing_ok=True)  # as Snakemake does
        start_log(log, has_work=bool(text), keeps_earlier=bool(text))
        append(log, text)
    lines = [line for line in log.read_text().splitlines() if line and "started again" not in line]
    assert lines == ["step 1", "error: the disk is full", "step 2", "step 3"]
    assert read_log(log) == "step 3\n"


@pytest.mark.slow
def test_a_job_that_reads_the_workflow_again_sees_the_study_as_the_run_began(study):
    """Snakemake starts a rule with `run:` as it starts a job on a cluster."""
    Path("Snakefile").write_text(
        f"""
include: "{SNAKEFILE}"

if workflow.is_main_process:
    Path("{study.name}").write_text("seeds: [")

rule queued:
    input: "results/tiny/scores.tsv"
    output: "seen"
    run:
        Path("seen").write_text(f"{{plan.study.name}} {{plan.study.save_minutes}}")
"""
    )
    options = ["--cores=1", f"--configfile={study.name}", "--config", "save_minutes=4"]
    command = [sys.executable, "-m", "snakemake", "seen", *options]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert Path("seen").read_text() == "tiny 4.0"
