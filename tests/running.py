"""The workflow and the command, run as users run them."""

import itertools
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from longtail.reporting.report import write_report
from longtail.steps.jobs import JOBS
from longtail.steps.resources import Resources
from longtail.steps.running import run_step
from longtail.study.scores import write_scores

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"


def _run(module, *arguments, **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def snakemake(study, *arguments, cores=2):
    options = ["--snakefile", SNAKEFILE, "--configfile", study.name]
    options += ["--cores", cores] if cores else []
    return _run("snakemake", *options, *arguments, cwd=study.parent)


def longtail(*arguments, **options):
    return _run("longtail", *arguments, **options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def jobs_of(plan):
    """Each step's name, job and output, in an order in which they can run."""
    layout = plan.layout
    for corpus, experiment in plan.experiments.items():
        wanted = [("corpus", layout.corpus, ())]
        wanted += [("text", layout.text, (side,)) for side in ("source", "target")]
        wanted += [("subwords", layout.subwords, (name,)) for name in experiment.vocabularies]
        wanted += [
            ("weights", layout.weights, (n,)) for n, m in experiment.models.items() if m.weighting
        ]
        wanted += [("train", layout.model, run) for run in experiment.trainings]
        wanted += [("translate", layout.translations, run) for run in experiment.trainings]
        wanted += [("language_model", layout.language_model, ())] * bool(experiment.bmtl)
        combined = itertools.product(experiment.combinations, experiment.seeds)
        wanted += [("combine", layout.translations, run) for run in combined]
        wanted += [
            ("measure", layout.measurements, run[1:]) for run in plan.outputs if run[0] == corpus
        ]
        for step, place, keys in wanted:
            yield step, JOBS[step].of(plan, corpus, *keys), place(corpus, *keys)


def run_here(plan, until=None):
    """The steps in this process, which saves starting one for each. Returns the job of `until`."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        for step, job, output in jobs_of(plan):
            if step == until:
                return job
            run_step(step, job.json_text, output, Resources())
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    write_scores(plan)
    write_report(plan.layout.root)
    return None


def compile_latex(folder, tables):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs}"
    body = "\n\\clearpage\n".join(tables)
    (folder / "page.tex").write_text(
        rf"{preamble}\begin{{document}}{body}\end{{document}}", "utf-8"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "page.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout
    return True
