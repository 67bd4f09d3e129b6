"""What splitting and protection cost, and the memory of `longtail translate` as its input grows."""

import random
import shutil
import string
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import longtail
from benchmarks.measuring import SCRATCH, Row, lines_a_second, peak_megabytes, rate_row
from longtail.data.files import raw_text
from longtail.data.lines import read_lines, write_lines
from longtail.study.loading import load_study
from longtail.study.plan import Plan

_TURNS = 10
_FOLDER = SCRATCH / "translating"


def run() -> Iterator[Row]:
    model, captions = _baseline("studies/multi30k-baseline.yaml", "multi30k", "test2016")
    plain = [line for line in captions if not any(map(str.isdigit, line))]
    demo = _baseline("config.yaml", "software", "test")
    yield _race("translate-plain", model, plain)
    yield _race("translate-test2016", model, captions)
    yield _race("translate-demo", *demo)
    small, large = (_peak_megabytes(*demo, count) for count in (100_000, 1_000_000))
    yield Row("translate-memory", "MB", large, small, "a tenth of the lines", small / large)
    shutil.rmtree(_FOLDER)


def _baseline(study: str, corpus: str, test_set: str) -> tuple[Path, list[str]]:
    """Return the folder of a study's baseline, and the sources of a test set."""
    layout = Plan(load_study([Path(study)])).layout
    sources = read_lines(raw_text(layout.corpus(corpus), test_set, "source"))
    return layout.model(corpus, "baseline", 1) / "last", list(sources)


def _race(case: str, model: Path, lines: list[str]) -> Row:
    translate = longtail.load(model, device="cpu").translate
    rivals: dict[str, Callable[[list[str]], object]] = {
        "ours": translate,
        "whole lines": partial(translate, split=False, protect=False),
    }
    ours, whole = lines_a_second(rivals, lines, _TURNS).values()
    return rate_row(case, "lines/s", ours, whole, "ours, without splitting and protection")


def _peak_megabytes(model: Path, sentences: list[str], count: int) -> float:
    """Return the peak memory of translating so many lines, which are made of the sentences' words.

    What could add up is the number of lines, words and shapes of batch. So the lines can be short,
    if they vary. One in a hundred has a new name, a number and a tag.
    """
    counts = Counter(word for line in sentences for word in line.lower().split() if word.isalpha())
    words, draws = [word for word, _ in counts.most_common(500)], random.Random(0)

    def line(number: int) -> str:
        if number % 100:
            return " ".join(draws.choices(words, k=2))
        name = "".join(draws.choices(string.ascii_lowercase, k=5))
        return f"Save <b>{name}</b> {draws.randrange(1000)} times."

    write_lines(given := _FOLDER / "lines.en", map(line, range(count)))
    return peak_megabytes(["translate", "--beam=1", "--device=cpu", str(model)], Path(), given)
