"""What a release stored opens whole today. record_release.py made each archive of a toy study."""

import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running import longtail, run_here, snakemake
from small_study import edit

from longtail.data.lines import read_lines
from longtail.reporting.results import Results
from longtail.reporting.verdicts import verdicts_table
from longtail.study.loading import load_study
from longtail.study.plan import Plan
from longtail.training.records import TrainingRecord
from longtail.training.weights import frequency_weights

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/finished.tar.xz"))
RESULTS = Path("results/tiny")
WEIGHTS = RESULTS / "corpora/toy/weights"
OLD_SPLIT = {"cleaning": {"leaks": "same-source"}}
TESTS_OF_GAINS = ("p_", "sign", "gain_")


def extract(archive, folder):
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return folder / "tiny.yaml"


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def unpack(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def study_file(name):
        """Unpack a study, and take the changelog's step."""
        study = extract(request.param / f"{name}.tar.xz", tmp_path)
        return edit(study, corpora={"toy": OLD_SPLIT})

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


def test_its_report_rebuilds_with_the_same_scores(unpack):
    unpack("finished")
    before = scores()
    shutil.rmtree(RESULTS / "tables")
    assert longtail("report", RESULTS).returncode == 0
    assert scores() == pytest.approx(before, nan_ok=True)
    table = (RESULTS / "tables/adaptive-table4.tsv").read_text()
    for system in ("baseline", "baseline-ft", "exp"):
        assert f"{before[system, '2016', 'all', 'multi_bleu']:.2f}" in table
    assert "Table 4" in (RESULTS / "report.html").read_text()


def test_a_stored_sampler_keeps_its_control_and_is_marked_for_its_fewer_updates(tmp_path):
    """The archive has the scores of a study on Multi30k, as that release published them."""
    extract(Path(__file__).with_name("378848b") / "sampler-scores.tar.xz", tmp_path)
    [row] = [row for row in verdicts_table(Results(tmp_path)).rows if row[1] == "sampler"]
    assert [*row[2:5], str(row[7])] == ["baseline-ft", "needs seeds", "multi-bleu", "-2.26‡"]


def test_a_run_trains_nothing_again_and_gives_the_same_scores(unpack):
    study = unpack("finished")
    before, records = scores(), contents("models/*/*/*/training.json")
    translations = contents("translations/*/*/*/*.txt")
    result = snakemake(study)
    assert result.returncode == 0, result.stderr
    assert "] Training " not in result.stderr
    assert contents("models/*/*/*/training.json") == records
    assert contents("translations/*/*/*/*.txt") == translations
    after = scores()
    # The oldest release cut pooled test sets into thirds as one, and tests have changed since.
    kept = [
        key
        for key in before
        if (key[1] != "pooled" or key[2] == "all") and not key[3].startswith(TESTS_OF_GAINS)
    ]
    expected = pytest.approx([before[key] for key in kept], nan_ok=True)
    assert [after[key] for key in kept] == expected
    assert "Nothing to be done" in snakemake(study).stderr


def lose_all_but(kept):
    """Keep the token weights too, as another processor may round them otherwise."""
    lost = {*RESULTS.glob("corpora/toy/*"), *(RESULTS / n for n in ("state", "models"))}
    for folder in lost - {RESULTS / kept, WEIGHTS} | {RESULTS / "translations"}:
        shutil.rmtree(folder)


@pytest.mark.parametrize("kept", ["state", "models"])
def test_its_trainings_are_found_when_all_else_is_lost(unpack, kept, trainings):
    study = unpack("finished")
    records = contents("models/*/*/*/training.json")
    lose_all_but(kept)
    run_here(Plan(load_study([study])), until="translate")
    assert trainings == []
    assert contents("models/*/*/*/training.json") == records


def test_weights_that_round_otherwise_repeat_no_training(unpack, trainings, monkeypatch):
    monkeypatch.setattr(
        "longtail.training.weights.frequency_weights",
        lambda *given: np.nextafter(frequency_weights(*given), np.inf),
    )
    run_here(Plan(load_study([unpack("finished")])), until="translate")
    assert trainings == []


def test_the_changelogs_lines_find_the_trainings_even_after_a_run_without_them(
    tmp_path, monkeypatch, trainings
):
    monkeypatch.chdir(tmp_path)
    study = extract(Path(__file__).with_name("d21094c") / "systems.tar.xz", tmp_path)
    before, original = scores(), study.read_text()
    weights = contents("models/*/*/*/*/weights.safetensors")
    assert longtail("report", RESULTS).returncode == 0

    quick = {"training": {"steps": 2, "warmup": 1}, "search": {"beam": 1, "length_penalty": 1}}
    run_here(Plan(load_study([edit(study, systems={"base": quick})])), until="measure")
    assert len(trainings) == 2

    study.write_text(original)
    base = {"recipe": "transformer-base", "checkpoint": "last"}
    base["search"] = {"split": False, "protect": False}
    corpus = {"tokeniser": "moses", **OLD_SPLIT}
    systems = {"base": base, "tuned": {"training": {"warmup": 1000}}}
    run_here(Plan(load_study([edit(study, corpora={"toy": corpus}, systems=systems)])))
    assert len(trainings) == 2
    assert contents("models/*/*/*/*/weights.safetensors") == weights
    for system in systems:
        key = system, "news", "all", "bleu"
        assert scores()[key] == before[key]


@pytest.mark.parametrize(
    "name",
    [
        "corpora/toy/raw/2016.target.txt",
        "corpora/toy/words/target/word-counts.tsv",
        "corpora/toy/subwords/joint-120-merges/2016.target.tokens.npy",
        "corpora/toy/language-model/model.arpa",
    ],
)
def test_a_truncated_result_is_not_taken_over(unpack, name, trainings):
    study, path = unpack("finished"), RESULTS / name
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    run_here(Plan(load_study([study])), until="measure" if "language" in name else "translate")
    assert len(path.read_bytes()) == len(whole)
    assert trainings == []


def test_a_finished_training_says_why_it_cannot_go_on(unpack):
    study = unpack("finished")
    run_here(Plan(load_study([study])), until="train")  # its corpus is read once more first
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
