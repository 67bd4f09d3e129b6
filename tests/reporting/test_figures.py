from pathlib import Path

from longtail.reporting.figures import all_figures
from longtail.reporting.results import Results

DISTILLATION = Path(__file__).parents[2] / "results/reference/multi30k-distillation"


def test_seeds_of_unequal_length_each_have_their_own_curve():
    results = Results(DISTILLATION)
    [axes] = next(p for p in all_figures(results) if p.name == "systems-curves").figure.axes
    drawn = [[tuple(point) for point in line.get_xydata()] for line in axes.lines]
    recorded = [
        [(validation.step, validation.bleu["bpe"]) for validation in run.record.validations]
        for run in results.summary.corpora["multi30k"].trainings
    ]
    assert sorted(drawn) == sorted(recorded)
    assert len(axes.get_legend().texts) == 4
