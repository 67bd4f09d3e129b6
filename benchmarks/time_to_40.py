"""How much sooner `recipe: auto` reaches 40 dev BLEU on Multi30k than Transformer-Tiny does.

Each system's budget is raised until its model has the score. A training that goes on from a saved
state is the same as a fresh one with the larger budget, and so is the time in its record.
"""

import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import longtail
from benchmarks.measuring import Row
from longtail.data.lines import read_lines
from longtail.study.auto import LENGTH_PENALTIES
from longtail.training.records import RECORD_FILE, TrainingRecord

_STUDY = Path("studies/multi30k-tiny.yaml")
_RESULTS = Path("results") / _STUDY.stem
_GOAL = 40
_LONGEST_WAIT = 4  # for the peer, as a multiple of our time


def _trained(system: str, steps: int) -> Path:
    """Return the folder of the system's training with this budget, which is run if need be."""
    folder = _RESULTS / "models/multi30k" / system / "seed1"
    budget = f"systems={{{system}: {{training: {{steps: {steps}}}}}}}"
    command = [sys.executable, "-m", "longtail", "run", folder, "--configfile", _STUDY]
    subprocess.run([*command, "--config", budget, "--quiet"], check=True)
    return folder


def _dev_bleu(checkpoint: Path) -> float:
    """Return the multi-bleu at beam 5, with the length penalty that suits the model best."""
    texts = _RESULTS / "corpora/multi30k/raw"
    sources, references = (list(read_lines(texts / f"dev.{s}.txt")) for s in ("source", "target"))
    model = longtail.load(checkpoint)
    translations = (model.translate(sources, beam=5, length_penalty=p) for p in LENGTH_PENALTIES)
    scores = (
        longtail.score(outputs, references, "de", metrics="multi-bleu", lowercase=True, check=False)
        for outputs in translations
    )
    return float(max(score["multi_bleu"] for score in scores))


def _race(
    system: str, checkpoint: str, budgets: range, most_seconds: float = math.inf
) -> tuple[float, bool]:
    """Return the seconds of the first budget to reach the goal or the limit, and if the goal."""
    for steps in budgets:
        folder = _trained(system, steps)
        seconds = TrainingRecord.load(folder / RECORD_FILE).seconds
        bleu = _dev_bleu(folder / checkpoint)
        print(f"{system}: {bleu:.2f} BLEU after {steps} updates and {seconds:.0f} s", flush=True)
        if bleu >= _GOAL or seconds >= most_seconds:
            break
    return seconds, bleu >= _GOAL


def run() -> Iterator[Row]:
    ours, has_arrived = _race("auto", "best", range(1500, 8001, 500))
    if not has_arrived:
        raise SystemExit(f"the recipe never reached {_GOAL} BLEU")
    # If the peer falls short, its whole time stands in, and the true ratio is higher.
    theirs, has_arrived = _race("tiny", "average", range(250, 8001, 250), _LONGEST_WAIT * ours)
    peer = "Transformer-Tiny" if has_arrived else "Transformer-Tiny, which fell short"
    yield Row("time-to-40", "s", ours, theirs, peer, theirs / ours)
