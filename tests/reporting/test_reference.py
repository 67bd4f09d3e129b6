"""The published results open whole, and their tables are what their scores give."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from longtail.reporting.figures import all_figures
from longtail.reporting.report import table_files
from longtail.reporting.results import Results
from longtail.study.loading import load_study
from longtail.study.lookups import Answers
from longtail.study.plan import Plan

ROOT = Path(__file__).parents[2]
FOLDERS = sorted(ROOT.glob("results/reference/*/"))

pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def test_the_tables_follow_from_the_scores(folder):
    stored = {path.name: path.read_text() for path in folder.glob("tables/*")}
    assert table_files(Results(folder)) == stored


def test_the_study_file_is_the_one_that_ran(folder):
    written = load_study([ROOT / "studies" / f"{folder.name}.yaml"], {"local_copies": None})
    stored = Results(folder).plan
    # The stored study spells out defaults that have changed, so compare what the two mean.
    spelt = {"systems": True, "adaptive": {"checkpoint"}, "corpora": {"__all__": {"systems"}}}
    assert stored.study.model_dump(exclude=spelt) == written.model_dump(exclude=spelt)
    # Today's recipe and methods must choose alike.
    chosen = {"sizings", "fine_tunings", "length_penalties", "method_defaults"}
    answers = Answers(**stored.answers.model_dump(exclude=chosen))
    for name, experiment in Plan(written, folder, answers).experiments.items():
        ran = stored.experiments[name]
        assert replace(experiment, corpus=ran.corpus, adaptive=ran.adaptive) == ran


def test_a_stored_interval_is_kept_wherever_the_rule_is_the_same(folder):
    """It differs only where sides share no training, and for claims with nothing trained apart."""
    stored = json.loads((folder / "study.json").read_text())["corpora"]
    for name, summary in Results(folder).summary.corpora.items():
        old = [*stored[name]["findings"], *stored[name].get("contrasts", [])]
        assert len(summary.findings) + len(summary.contrasts) >= len(old)
        for record, new in zip(old, [*summary.findings, *summary.contrasts], strict=False):
            before, effect = record["effect"], new.effect
            assert effect.mean == before["mean"]
            is_alike = effect.design.paired and getattr(new, "claim", "") != "memt"
            if "low" not in before:  # today's format stores the variances
                assert effect.model_dump().items() >= before.items()
            elif effect.seeds == 1 or is_alike:
                assert effect.interval == pytest.approx((before["low"], before["high"]))


def test_no_panel_is_empty_and_no_two_of_its_systems_look_alike(folder):
    for plot in all_figures(Results(folder)):
        for axes in plot.figure.axes:
            lines, _ = axes.get_legend_handles_labels()
            looks = {(line.get_color(), line.get_marker(), line.get_linestyle()) for line in lines}
            assert len(looks) == len(lines) > 0, plot.name
