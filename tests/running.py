"""The workflow and the command, run as users run them."""

import subprocess
import sys
from pathlib import Path

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"


def _run(module, *arguments, **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def snakemake(study, *arguments):
    options = ["--snakefile", SNAKEFILE, "--configfile", study.name, "--cores", 2]
    return _run("snakemake", *options, *arguments, cwd=study.parent)


def longtail(*arguments, **options):
    return _run("longtail", *arguments, **options)
