"""Commands on studies."""

import json
import os
import sys
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import typer

from longtail.errors import LongtailError
from longtail.steps.resources import OPTIONS_VARIABLE, Resources
from longtail.study.layout import RESULTS

_STUDY_FILE = "study.yaml"


def init(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path()) -> None:
    """Write a commented study file to start from."""
    if (path := folder / _STUDY_FILE).exists():
        raise LongtailError(f"{path} exists already")
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(files("longtail.study").joinpath("template.yaml").read_bytes())
    print(
        f"Wrote {path}. Put your files' names in it, then run this in its folder:\n"
        f"  longtail run --cores all --configfile {_STUDY_FILE}",
        file=sys.stderr,
    )


def run(context: typer.Context) -> None:
    """Run the workflow in this folder. Options go to Snakemake; without a study, it is the demo."""
    package = Path(__file__).parents[1]
    home = package / "pipeline"
    if not home.is_dir():  # an editable install
        home = package.parents[1]
    # A profile can also be named alone, as in --profile slurm.
    arguments = list(context.args)
    for index, (option, value) in enumerate(pairwise(context.args), 1):
        shipped = home / "workflow" / "profiles" / value.removeprefix("workflow/profiles/")
        if option == "--profile" and not Path(value).exists() and shipped.is_dir():
            arguments[index] = str(shipped)
    has_cores = any(
        word.startswith(("-c", "--cores", "-j", "--jobs", "--profile")) for word in arguments
    )
    options = [f"--snakefile={home / 'Snakefile'}", *["--cores=all"] * (not has_cores)]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *options, *arguments])


def status(
    study: Annotated[
        Path | None, typer.Argument(help="A study's file, name or results folder. Default: all.")
    ] = None,
    configfile: Annotated[Path | None, typer.Option(help="The study's file, as for `run`.")] = None,
) -> None:
    """Show each system as waiting, running, done or failed, with its log."""
    from longtail.reporting.terminal import format_statuses
    from longtail.study.status import find_plans, statuses

    if not (plans := find_plans(study or configfile)):
        raise LongtailError(f"no study has been started in {study or RESULTS.absolute()}")
    print("\n\n".join(format_statuses(plan.study.name, statuses(plan)) for plan in plans))


def report(folder: Annotated[Path, typer.Argument(help="With scores.tsv and study.json.")]) -> None:
    """Rebuild the tables, figures and report of any results folder."""
    from longtail.reporting.report import write_report

    write_report(folder)


def step(
    name: str,
    job: str,
    output: Path,
    threads: int = 1,
    options: Annotated[str, typer.Option(envvar=OPTIONS_VARIABLE)] = "{}",
) -> None:
    """Run one job of the workflow."""
    from longtail.steps.running import run_step

    run_step(name, job, output, Resources(threads=threads, **json.loads(options)))
