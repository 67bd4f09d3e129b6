"""How much sooner our recipes reach 40 dev BLEU on Multi30k than Transformer-Tiny does.

Each system's budget is raised until its model has the score. A training that goes on from a saved
state is the same as a fresh one with the larger budget, and so is the time in its record. The peer
has one core, and our systems take the other in turn.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch

import longtail
from benchmarks.measuring import SCRATCH, Row
from longtail.data.files import raw_text
from longtail.data.lines import read_lines
from longtail.settings import SIDES
from longtail.study.auto import LENGTH_PENALTIES
from longtail.study.layout import RESULTS
from longtail.study.loading import load_study
from longtail.study.plan import Plan
from longtail.training.records import RECORD_FILE, TrainingRecord

_STUDY = Path("studies/multi30k-tiny.yaml")
_CORPUS = "multi30k"
_FOLDER = SCRATCH / "time-to-40"  # apart from all studies, whose stored trainings would be reused
_GOAL = 40
_LONGEST_WAIT = 4  # for the peer, as a multiple of the time of `recipe: auto`


def _train(plan: Plan, system: str, steps: int) -> Path:
    """Train the system with this budget, and return the training's folder."""
    folder, study = plan.layout.model(_CORPUS, system, 1), plan.study
    assert study.local_copies
    config = [
        f"systems={{{system}: {{training: {{steps: {steps}}}}}}}",
        f"downloads={study.downloads.resolve()}",
        f"local_copies={study.local_copies.resolve()}",
    ]
    command = [sys.executable, "-m", "longtail", "run", folder.relative_to(_FOLDER / system)]
    options = ["--cores=1", "--quiet", "--configfile", _STUDY.resolve(), "--config", *config]
    subprocess.run([*command, *options], cwd=_FOLDER / system, check=True)
    return folder


def _dev_bleu(plan: Plan, checkpoint: Path) -> float:
    """Return the multi-bleu at beam 5, with the length penalty that suits the model best."""
    corpus = plan.layout.corpus(_CORPUS)
    sources, references = (list(read_lines(raw_text(corpus, "dev", side))) for side in SIDES)
    model = longtail.load(checkpoint)
    translations = (model.translate(sources, beam=5, length_penalty=p) for p in LENGTH_PENALTIES)
    scores = (
        longtail.score(outputs, references, "de", metrics="multi-bleu", lowercase=True, check=False)
        for outputs in translations
    )
    return float(max(score["multi_bleu"] for score in scores))


def _race(
    system: str, budgets: range, is_too_long: Callable[[float], bool] | None = None
) -> tuple[float, bool]:
    """Return the seconds of the first budget to reach the goal or the limit, and if the goal."""
    torch.set_num_threads(1)
    (_FOLDER / system).mkdir(parents=True)
    study = load_study([_STUDY])
    plan = Plan(study, _FOLDER / system / RESULTS / study.name)
    checkpoint = plan.experiments[_CORPUS].models[system].checkpoint
    for steps in budgets:
        folder = _train(plan, system, steps)
        seconds = TrainingRecord.load(folder / RECORD_FILE).seconds
        bleu = _dev_bleu(plan, folder / checkpoint)
        print(f"{system}: {bleu:.2f} BLEU after {steps} updates and {seconds:.0f} s", flush=True)
        if bleu >= _GOAL or (is_too_long and is_too_long(seconds)):
            break
    return seconds, bleu >= _GOAL


def run() -> Iterator[Row]:
    shutil.rmtree(_FOLDER, ignore_errors=True)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        quick = pool.submit(_race, "quick", range(2800, 4001, 400))
        auto = pool.submit(_race, "auto", range(3000, 8001, 500))

        def is_too_long(seconds: float) -> bool:
            return auto.done() and seconds >= _LONGEST_WAIT * auto.result()[0]

        theirs, they_arrived = _race("tiny", range(2000, 8001, 250), is_too_long)
    # If the peer falls short, its whole time stands in, and the true ratio is higher.
    peer = "Transformer-Tiny" if they_arrived else "Transformer-Tiny, which fell short"
    for case, race in {"time-to-40": auto, "time-to-40-quick": quick}.items():
        ours, we_arrived = race.result()
        if not we_arrived:
            raise SystemExit(f"{case}: our system never reached {_GOAL} BLEU")
        yield Row(case, "s", ours, theirs, peer, theirs / ours)
