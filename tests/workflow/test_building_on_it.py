"""longtail among a lab's own rules, and under Snakemake's ways of asking for a part of it."""

import re
from pathlib import Path

import pytest
from running import SNAKEFILE, snakemake, snakemake_in
from small_study import RESULTS, differences_from_a_clean_run, edit, run, write_small_study

TRANSLATION = RESULTS / "translations/toy/baseline/seed1/2016.baseline.txt"
RULES_AFTER = f"""
rule copy:
    input: "{RESULTS}/scores.tsv", "{TRANSLATION}"
    output: "copied.txt"
    shell: "cat {{input:q}} >{{output}}"

rule copy_again:
    input: "copied.txt"
    output: "again.txt"
    shell: "cp {{input}} {{output}}"

rule mine:
    default_target: True
    input: "again.txt", "{RESULTS}/report.html"
"""
RULE_BEFORE = """
rule references:
    input: "edited.de"
    output: "my data/news.de"
    shell: "cp {input} {output:q}"
"""
INCLUDE = f'include: "{SNAKEFILE}"\n'
MODULE = f"""
configfile: "tiny.yaml"

module longtail:
    snakefile: "{SNAKEFILE}"
    config: config

use rule * from longtail as longtail_*
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    study = write_small_study(tmp_path_factory.mktemp("original"))
    run(study, until=None)
    return study


def run_lab(*arguments):
    result = snakemake_in(Path(), *arguments)
    assert result.returncode == 0, result.stderr
    return result


def copies_are_current():
    expected = (RESULTS / "scores.tsv").read_text() + TRANSLATION.read_text()
    return Path("again.txt").read_text() == expected


@pytest.mark.parametrize(
    ("opening", "options"),
    [(INCLUDE, ["--configfile=tiny.yaml"]), (MODULE, [])],
    ids=["include", "module"],
)
def test_rules_after_it_follow_an_edit_of_the_study(study, opening, options):
    Path("Snakefile").write_text(opening + RULES_AFTER)
    run_lab(*options)
    before = Path("again.txt").read_text()
    assert copies_are_current()

    edit(study, adaptive={"search": {"beam": 3}, "fine_tuning": {"steps": 5}})
    assert run_lab(*options).stdout.endswith(f"Report: {RESULTS}/report.html\n")
    assert copies_are_current()
    assert Path("again.txt").read_text() != before
    assert (RESULTS / "models/toy/baseline-ft/seed1/last/lexicon.tsv").exists()
    assert differences_from_a_clean_run(study) == []
    assert "Nothing to be done" in run_lab(*options).stderr


def test_a_rule_before_it_makes_and_remakes_a_file_of_the_corpus(study):
    Path("Snakefile").write_text(MODULE + RULE_BEFORE + RULES_AFTER)
    references = Path("my data/news.de").rename("edited.de")
    run_lab()
    before = Path("again.txt").read_text()

    references.write_text(references.read_text().replace("ma", "mo"))
    run_lab()
    assert copies_are_current()
    assert Path("again.txt").read_text() != before
    assert differences_from_a_clean_run(study) == []
    assert "Nothing to be done" in run_lab().stderr


def test_a_module_takes_a_study_that_is_a_part_of_the_config(study):
    keys = re.sub(r"(?m)^", "  ", study.read_text())
    Path("lab.yaml").write_text(f"journal: CL\nstudy:\n  name: tiny\n{keys}")
    module = MODULE.replace("tiny.yaml", "lab.yaml").replace(
        "config: config", 'config: config["study"]'
    )
    Path("Snakefile").write_text(module)
    assert "Nothing to be done" in run_lab("--dry-run").stdout

    Path("lab.yaml").write_text(f"study:\n  name: no name\n{keys}")
    assert "error: config: name: " in snakemake_in(Path(), "--dry-run").stderr


def test_a_module_keeps_the_rules_that_stay_on_a_clusters_submit_host(tmp_path):
    def local_rules(opening):
        # Only a cluster would show this from outside: elsewhere, every rule counts as local.
        (tmp_path / "Snakefile").write_text(f'{opening}print("local:", *workflow._localrules)\n')
        printed = snakemake_in(tmp_path, "-n", "--configfile", write_small_study(tmp_path)).stdout
        return set(re.search(r"^local: (.*)", printed, re.M)[1].replace("longtail_", "").split())

    in_module = local_rules(MODULE)
    assert {"download", "scores", "report"} < in_module == local_rules(INCLUDE)
    assert "train" not in in_module


def test_until_train_makes_a_fine_tuning_and_its_parent_and_nothing_later(study):
    edit(study, adaptive={"training": {"learning_rate": 0.02}})
    translation = TRANSLATION.stat().st_mtime_ns
    planned = snakemake(study, "--dry-run", "--until", "train")
    assert planned.returncode == 0, planned.stdout
    models = ["baseline", "baseline-ft", "exp-T0.35"]
    assert sorted(re.findall(r"^Training (\S+)", planned.stdout, re.M)) == models

    done = snakemake(study, "--until", "train")
    assert done.returncode == 0, done.stderr
    assert sorted(re.findall(r"\] Trained (\S+)", done.stderr)) == models
    assert TRANSLATION.stat().st_mtime_ns == translation
    assert "afresh" not in snakemake(study, "--dry-run").stdout


def test_a_table_runs_only_its_systems_and_comes_out_as_in_the_whole_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    other = {"like": "baseline", "bpe": {"size": 90}}
    study = write_small_study(tmp_path, systems={"other": other})
    table, figure = RESULTS / "tables/adaptive-table5.tex", RESULTS / "figures/adaptive-figure1.pdf"
    result = snakemake(study, table, figure)
    assert result.returncode == 0, result.stderr
    made = {path.name for path in RESULTS.glob("models/toy/*")}
    assert made == {"baseline", "baseline-ft", "exp-T0.35"}
    assert len(list(RESULTS.glob("corpora/toy/subwords/[!.]*"))) == 1
    assert figure.exists()
    assert not (RESULTS / "scores.tsv").exists()
    assert "Nothing to be done" in snakemake(study, table).stderr

    alone = table.read_text()
    table.write_text(mine := f"{alone}% for the journal\n")
    assert snakemake(study, table).returncode == 0
    assert snakemake(study).returncode == 0
    assert table.read_text() == alone
    assert [path.read_text() for path in RESULTS.glob("edits/**/*.*")] == [mine]
    assert "Nothing to be done" in snakemake(study, table).stderr


def test_a_table_that_the_study_cannot_fill_says_what_it_lacks(study):
    result = snakemake(study, RESULTS / "tables/bmtl-table1.tex")
    assert result.returncode
    assert re.search(r"^error: .*bmtl-table1.*'bmtl'", result.stderr, re.M), result.stderr


@pytest.mark.parametrize(
    ("options", "limits"), [([], []), (["--max-jobs-per-timespan=50/1s"], ["50"])]
)
def test_the_scheduler_polls_only_under_a_stricter_rate_limit_than_the_default(
    study, options, limits
):
    (RESULTS / "report.html").unlink()
    result = snakemake(study, "--verbose", *options)
    assert result.returncode == 0, result.stderr
    assert re.findall(r"Submitting maximum (\d+) job", result.stderr) == limits
