"""Whether a verdict's interval excludes the published effect, from stored results alone."""

from pathlib import Path

import pytest

from longtail.evaluation.verdicts import Effect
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
    results = Results(REFERENCE / "multi30k-adaptive")
    [summary] = results.summary.corpora.values()
    summary.findings[0].effect = Effect(mean=(low + high) / 2, low=low, high=high, seeds=3)
    judged = next(judgements(results))
    verb = "excludes" if remark else "does not exclude"
    assert judged.labelled_verdict == f"{judged.verdict}; {verb} the published effect"
    ending = f". Our interval lies {remark} that" if remark else ""
    assert judged.published == f"+0.30 to +0.88{ending}"


def test_every_quantity_has_a_published_range_but_the_one_that_was_only_plotted():
    summaries = [own for f in REFERENCE.glob("*/") for own in Results(f).summary.corpora.values()]
    findings = [finding for summary in summaries for finding in summary.findings]
    assert {f.claim for f in findings if not published_range(f.claim, f.quantity)} == {"size"}
