"""The commands on studies."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import chdir, nullcontext
from importlib.resources import files
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longtail.cli.options import print_lines
from longtail.errors import LongtailError
from longtail.study.layout import RESULTS, Layout

if TYPE_CHECKING:
    from longtail.running.costs import Cost
    from longtail.running.history import ResultsFolder
    from longtail.running.tasks import Task


# Commands on studies.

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
    options = [f"--snakefile={home / 'Snakefile'}"]
    if not has_cores:
        options.append("--cores=all")
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *options, *arguments])


StudyArgument = Annotated[
    Path | None, typer.Argument(help="A study's file, name or results folder. Default: all.")
]
StudyOption = Annotated[Path | None, typer.Option(help="The study's file, as for `run`.")]


def status(study: StudyArgument = None, configfile: StudyOption = None) -> None:
    """Show each system as waiting, running, done or failed, and what the next run will do."""
    from longtail.reporting.terminal import format_statuses
    from longtail.running.freshness import describe, forecast
    from longtail.running.history import current_plan
    from longtail.running.progress import statuses
    from longtail.running.tasks import tasks_of

    pages = []
    for found in _find(study or configfile):
        with chdir(folder := found.folder):
            plan = current_plan(found)
            expected = forecast(tasks_of(plan), plan.study)
            rows = [row._replace(log=folder / row.log) for row in statuses(plan, expected)]
            pages.append(format_statuses(plan.study.name, rows))
            # The table says all that there is to say of the trainings.
            if others := {
                task: outlook for task, outlook in expected.items() if task.step != "train"
            }:
                pages.append(describe(others))
    print("\n\n".join(pages))


def expand(
    study: Annotated[Path | None, typer.Argument(help="The study's file.")] = None,
    configfile: StudyOption = None,
) -> None:
    """Print a study with `adaptive:` and `bmtl:` written out as the systems that they stand for."""
    from longtail.study.loading import load_study, study_text
    from longtail.study.presets import expanded

    keys = expanded(load_study([study or configfile or Path(_STUDY_FILE)]))
    print_lines([study_text(keys).rstrip()])


def clean(
    study: StudyArgument = None,
    configfile: StudyOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", "-n", help="Show what would go, with its size.")
    ] = False,
    states: Annotated[
        bool, typer.Option("--states", help="Also remove what lets finished trainings go on.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove without asking.")] = False,
) -> None:
    """Remove the trainings and results that no study file, score or edit needs. It asks first."""
    from rich.filesize import decimal

    from longtail.running.cleaning import bytes_freed, leftovers_in, remove
    from longtail.store.locks import held

    total = 0
    for folder, root, file in _find(study or configfile):
        layout, what = Layout(root), f"the study '{root.name}'"
        with chdir(folder), nullcontext() if dry_run else held(layout.lock, what, wait=False):
            leftovers = leftovers_in(layout, file, states)
            sizes = bytes_freed(leftovers)
            for leftover, size in zip(leftovers, sizes, strict=True):
                print(f"{decimal(size):>10}  {folder / leftover.place}  ({leftover.what})")
            if dry_run:
                total += sum(sizes)
            elif leftovers and (yes or _agrees(f"Remove these {decimal(sum(sizes))} of {what}?")):
                remove(leftovers, layout)
                total += sum(sizes)
    print(f"{decimal(total):>10}  {'would be freed' if dry_run else 'freed'}")


def _agrees(question: str) -> bool:
    sys.stdout.flush()
    if not sys.stdin.isatty():
        raise LongtailError("nothing was removed, as there is no terminal to ask on; add --yes")
    return typer.confirm(question, err=True)


def _find(wanted: Path | None) -> list["ResultsFolder"]:
    from longtail.running.history import find_results

    if not (found := find_results(wanted)):
        raise LongtailError(f"no study has been started in {wanted or RESULTS.absolute()}")
    return found


def report(
    study: Annotated[
        Path | None,
        typer.Argument(help="A study's file or name, or a folder with scores.tsv and study.json."),
    ] = None,
    shareable: Annotated[
        bool,
        typer.Option("--shareable", help="Write only report-shareable.html, without corpus text."),
    ] = False,
) -> None:
    """Rebuild the tables, figures and report of any results folder."""
    from longtail.reporting.report import write_shareable_report
    from longtail.reporting.results import Results
    from longtail.reporting.tables import left_out
    from longtail.running.history import find_scored
    from longtail.running.work import report_stored_scores

    folder = find_scored(study)
    if shareable:
        print(f"Wrote {write_shareable_report(folder)}", file=sys.stderr)
    else:
        report_stored_scores(folder)
    for note in chain.from_iterable(left_out(Results(folder)).values()):
        print(f"note: {note}", file=sys.stderr)


def job(
    stamp: Path,
    study: Annotated[Path, typer.Option(help="The study as JSON.")],
    threads: int = 1,
) -> None:
    """Run one job of the workflow."""
    from longtail.running.work import run_job

    run_job(study, stamp, threads)


def step(name: str, job: str, output: Path, threads: int = 1, options: str = "{}") -> None:
    """Do a step's work on a job that is given as JSON, as each rank of a training does."""
    from longtail.running.work import do_step
    from longtail.steps import STEPS
    from longtail.steps.job import Resources

    resources = Resources(threads=threads, **json.loads(options))
    do_step(name, STEPS[name].model_validate_json(job), output, resources)


def plan(
    study: Annotated[Path | None, typer.Argument(help="The study's file.")] = None,
    configfile: Annotated[Path | None, typer.Option(help="The same, as for `run`.")] = None,
    only: Annotated[str | None, typer.Option(help="One corpus, or language pair.")] = None,
    cores: Annotated[int | None, typer.Option(min=1, help="Of the run. Default: all.")] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only check the files and download addresses.")
    ] = False,
) -> None:
    """Check a study's inputs, prepare its data, and estimate each training from a short trial."""
    from longtail.parallel import usable_cores
    from longtail.running.costs import costs_of, preparation_of_trainings
    from longtail.running.preflight import check_inputs
    from longtail.running.stamps import Stamps
    from longtail.running.tasks import tasks_of
    from longtail.study.loading import load_study
    from longtail.study.plan import Plan

    file, cores = study or configfile or Path("study.yaml"), cores or usable_cores()
    planned = Plan(load_study([file], {"only": only} if only else {}))
    tasks = tasks_of(planned)
    check_inputs(tasks, planned.study)
    print("Every file is there, and every download can start.", file=sys.stderr)
    if check:
        return

    if preparation := preparation_of_trainings(tasks):
        print("Preparing the data, which the run will use too.", file=sys.stderr)
        command = [sys.executable, "-m", "longtail", "run"]
        command += [str(Stamps(planned).of(task.output)) for task in preparation]
        command += [f"--cores={cores}", "--quiet", f"--configfile={file}"]
        command += ["--config", f"only={only}"] if only else []
        if subprocess.run(command, stdout=sys.stderr).returncode:
            raise LongtailError("the data could not be prepared")
    planned = Plan(planned.study)  # the corpora's sizes are known now
    tasks = tasks_of(planned)
    for choice in planned.chosen_by_recipe():
        print(f"recipe auto chose: {choice}")
    print("Trying each kind of training for half a minute.", file=sys.stderr)
    costs = dict(costs_of(planned, tasks, cores))
    print(_describe(costs, cores) if costs else "Nothing is left to train.")


def _describe(costs: Mapping["Task", "Cost | None"], cores: int) -> str:
    from longtail.reporting.table import Column, Table

    rows = [[*task.keys, *_cells(cost)] for task, cost in costs.items() if task.step == "train"]
    titles = ("Corpus", "Model", "Seed", "Updates", "Hours", "On", "Memory", "GPU memory", "Disk")
    known = {task: cost for task, cost in costs.items() if cost}
    lines = [Table("plan", "", list(map(Column, titles)), rows, 2).plain().rstrip(), ""]
    lines += _totals(known, cores) if known else []
    if len(known) < len(costs):
        lines.append("That leaves out what waits for another system; a dash marks such a training.")
    return "\n".join(lines)


def _cells(cost: "Cost | None") -> list[str]:
    from rich.filesize import decimal

    if not cost:
        return ["-"] * 6
    hours = f"{'≤ ' if cost.may_end_early else ''}{cost.seconds / 3600:,.2f}"
    threads = f"{cost.threads} core{'s' if cost.threads > 1 else ''}"
    device, gpu_memory = ("GPU", decimal(cost.gpu_memory)) if cost.gpu_memory else (threads, "-")
    return [
        f"{cost.updates:,}",
        hours,
        device,
        decimal(cost.memory),
        gpu_memory,
        decimal(cost.disk),
    ]


def _totals(costs: Mapping["Task", "Cost"], cores: int) -> list[str]:
    from rich.filesize import decimal

    from longtail.running.costs import seconds_side_by_side
    from longtail.running.progress import Estimate

    if any(cost.gpu_memory for cost in costs.values()):
        seconds, how = sum(cost.seconds for cost in costs.values()), "one after another"
    else:
        seconds, how = seconds_side_by_side(costs, cores), f"with --cores {cores}"
    may_end_early = any(cost.may_end_early for cost in costs.values())
    time = Estimate("at most" if may_end_early else "about", seconds)
    disk, free = sum(cost.disk for cost in costs.values()), shutil.disk_usage(Path()).free
    lines = [
        f"Training takes {time} {how}. Translating the test sets and scoring come on top.",
        f"It needs up to {decimal(disk)} of disk, and {decimal(free)} are free.",
    ]
    if shards := [cost for cost in costs.values() if cost.lines]:
        count, work = sum(cost.lines for cost in shards), sum(cost.seconds for cost in shards)
        translating = f"translating {count:,} lines to train on"
        lines.insert(1, f"That includes {translating}, which is {Estimate('about', work)} of jobs.")
    if disk > free:
        lines.append("warning: the disk may fill. Then make room, and run again to go on")
    return lines
