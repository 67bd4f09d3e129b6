"""Whether a verdict's interval excludes the published effect, from stored results alone."""

from pathlib import Path

import pytest
from scipy.stats import t

from longtail.evaluation.verdicts import Design, Effect
from longtail.reporting.claims import judgements
from longtail.reporting.published import published_range
from longtail.reporting.results import Results

REFERENCE = Path(__file__).parents[2] / "results/reference"


@pytest.mark.parametrize(
    ("low", "high", "remark"),
    [
        (-0.33, 0.29, "below"),
        (-0.33, 0.31, None),
        (0.4, 0.5, None),
        (0, 2, None),
        (0.9, 2, "above"),
    ],
)
def test_an_interval_is_set_against_the_published_range(low, high, remark):
    results = Results(REFERENCE / "multi30k-converged")
    [summary] = results.summary.corpora.values()
    summary.findings[0].effect = Effect(
        mean=(low + high) / 2,
        seeds=3,
        design=Design(luck="measured"),
        seed_variances=[0],
        test_variance=((high - low) / 2 / t.ppf(0.975, 99)) ** 2,
        sentences=100,
        differing=100,
    )
    judged = next(judgements(results))
    verb = "excludes" if remark else "does not exclude"
    assert judged.labelled_verdict == f"{judged.verdict}; {verb} the published effect"
    assert str(judged.parts[0].published) == "+0.30 to +0.88"
    assert str(judged.parts[0].published_here) == "+0.30 to +0.39"


def test_one_seed_neither_decides_a_claim_nor_excludes_its_published_effect():
    decoders, memt, compact = judgements(Results(REFERENCE / "iwslt15-bmtl"))
    assert decoders.labelled_verdict == compact.labelled_verdict == "needs seeds"
    assert str(decoders.parts[0].interval) == "-0.63 to -0.02"
    assert decoders.covers == "test set only"
    assert memt.labelled_verdict.startswith("inconclusive (about these 4 models)")


def test_every_quantity_has_a_published_range_but_the_one_that_was_only_plotted():
    summaries = [s for f in REFERENCE.glob("*/") for s in Results(f).summary.corpora.values()]
    findings = [finding for summary in summaries for finding in summary.findings]
    assert {f.claim for f in findings if not published_range(f.claim, f.quantity)} == {"size"}
