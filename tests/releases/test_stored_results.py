"""What a release stored opens whole today. record_release.py made each archive."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running import longtail, run_here, snakemake

from longtail.lines import read_lines
from longtail.study.loading import load_study
from longtail.study.plan import Plan
from longtail.training.records import TrainingRecord

RELEASES = [path.parent for path in Path(__file__).parent.glob("*/finished.tar.xz")]
RESULTS = Path("results/tiny")


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def unpack(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def study_file(name):
        with tarfile.open(request.param / f"{name}.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
        return tmp_path / "tiny.yaml"

    return study_file


def contents(pattern):
    found = {path: path.read_bytes() for path in RESULTS.glob(pattern)}
    assert found
    return found


def scores():
    table = pd.read_csv(RESULTS / "scores.tsv", sep="\t", dtype={"set": str})
    return table.set_index(["system", "set", "subset", "metric"])["value"].to_dict()


@pytest.mark.parametrize(
    ("model", "options", "system"),
    [
        ("exp-T0.35/seed1/last", [], "exp-T0.35"),
        ("bmtl1/seed1/best", ["--decoder=bpe90"], "bmtl1-bpe90"),
    ],
)
def test_its_models_translate_as_before(unpack, model, options, system):
    unpack("finished")
    [before] = contents(f"translations/toy/*/seed1/2016.{system}.txt").values()
    sources = Path("my data/news.en").read_text()
    result = longtail(
        "translate", RESULTS / "models/toy" / model, "--precision=fp32", *options, input=sources
    )
    assert result.stdout == before.decode(), result.stderr


def test_its_report_rebuilds(unpack):
    unpack("finished")
    before = contents("tables/*.tsv")
    del before[RESULTS / "tables/claims.tsv"]  # one seed used to give no verdict
    shutil.rmtree(RESULTS / "tables")
    assert longtail("report", RESULTS).returncode == 0
    assert contents("tables/*.tsv").items() >= before.items()
    assert "Table 4" in (RESULTS / "report.html").read_text()


def test_a_run_trains_and_translates_nothing_again(unpack):
    study = unpack("finished")
    before, records = scores(), contents("models/*/*/*/training.json")
    result = snakemake(study)
    assert result.returncode == 0, result.stderr
    assert not {"train", "translate", "combine"} & {p.name for p in (RESULTS / "logs").iterdir()}
    assert contents("models/*/*/*/training.json") == records
    after = scores()
    # Pooled test sets used to be cut into thirds as one, and are now cut one by one.
    before = {key: own for key, own in before.items() if key[1] != "pooled" or key[2] == "all"}
    assert {key: after[key] for key in before} == pytest.approx(before, nan_ok=True)
    assert "Nothing to be done" in snakemake(study).stderr


@pytest.mark.parametrize("kept", ["state", "models"])
def test_its_trainings_are_found_when_all_else_is_lost(unpack, kept, trainings):
    study = unpack("finished")
    records = contents("models/*/*/*/training.json")
    weights_file = RESULTS / "corpora/toy/weights/exp-T0.35/weights.json"
    lost_weights = json.loads(weights_file.read_text())["decoders"]["bpe120"]
    for folder in {"state", "models", "corpora", "translations"} - {kept}:
        shutil.rmtree(RESULTS / folder)
    run_here(Plan(load_study([study])))
    weights = json.loads(weights_file.read_text())["decoders"]["bpe120"]
    assert weights["weights"] == pytest.approx(lost_weights["weights"], rel=1e-12)
    if weights == lost_weights:
        assert trainings == []
    else:
        # NumPy rounds otherwise without AVX-512, and only a hash of the lost weights is left.
        assert ["token weights" in fingerprint.data for fingerprint, _ in trainings] == [True]
        del records[RESULTS / "models/toy/exp-T0.35/seed1/training.json"]
    assert contents("models/*/*/*/training.json").items() >= records.items()


def test_weights_that_round_otherwise_repeat_no_training(unpack, trainings, monkeypatch):
    def rounded_up(log_shape):
        return np.nextafter(1 + (np.e - 1) * np.exp(log_shape - log_shape.max()), np.inf)

    monkeypatch.setattr("longtail.training.weights._from_one_to_e", rounded_up)
    run_here(Plan(load_study([unpack("finished")])), until="measure")
    assert trainings == []


@pytest.mark.parametrize(
    "name",
    [
        "corpora/toy/raw/2016.target.txt",
        "corpora/toy/words/target/word-counts.tsv",
        "corpora/toy/subwords/joint-120-merges/2016.target.tokens.npy",
        "corpora/toy/language-model/model.arpa",
        "translations/toy/baseline/seed1/dev.baseline.txt",
    ],
)
def test_a_truncated_result_is_not_taken_over(unpack, name, trainings):
    study, path = unpack("finished"), RESULTS / name
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    run_here(Plan(load_study([study])), until="measure")
    assert len(path.read_bytes()) == len(whole)
    assert trainings == []


def test_a_finished_training_says_why_it_cannot_go_on(unpack):
    study = unpack("finished")
    result = snakemake(study, "--dry-run", "--config", "adaptive={training: {steps: 500}}")
    assert "starts afresh; the earlier training cannot go on, as its linear" in result.stdout


@pytest.mark.parametrize("name", ["finished", "interrupted"])
def test_cleaning_takes_none_of_its_work(unpack, name):
    unpack(name)
    assert longtail("clean").stdout.strip() == "0 bytes  freed"


def test_an_interrupted_training_goes_on(unpack, trainings):
    study = unpack("interrupted")
    run_here(Plan(load_study([study])), until="measure")
    [(_, first_update)] = trainings
    assert 1 < first_update < 400
    assert TrainingRecord.load(RESULTS / "models/toy/baseline/seed1/training.json").step == 400
    assert len(list(read_lines(RESULTS / "translations/toy/baseline/seed1/dev.baseline.txt"))) == 30
