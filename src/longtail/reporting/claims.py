"""The papers' claims, each with its verdict at this study's scale."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple, get_args

from longtail.analysis.summary import Claim, Finding
from longtail.evaluation.verdicts import CONFIDENCE, Effect, Verdict, joint_verdict
from longtail.reporting.bmtl import family_label
from longtail.reporting.published import published_claim, published_range
from longtail.reporting.results import Results
from longtail.reporting.table import Column, Table
from longtail.study.presets.bmtl import baselines_of

RULE = (
    f"Each {CONFIDENCE:.0%} interval takes in the variance between seeds and that of the test set. "
    "A claim is supported if every one of its intervals lies above its floor, contradicted if any "
    "lies below, and otherwise inconclusive. With (one seed) the interval covers the test set "
    "alone, and another seed may give another verdict. Weighting means the mean of Exp and K2, or "
    "whichever of them was run. MEMT tunes its length on dev; with (inputs' length not tuned) its "
    "inputs had no such chance, so its gain may be length alone: list several values under "
    "'search.length_penalty'. A verdict excludes the published effect if one of its intervals lies "
    "wholly outside the range of the paper's figures, which were measured at full scale."
)


class Part(NamedTuple):
    """One quantity that a claim rests on, formatted as table cells."""

    quantity: str
    effect: str
    interval: str
    floor: str


class Judgement(NamedTuple):
    """The verdict on one claim for one corpus, and for one variant if the claim is BMTL's."""

    claim: str
    place: str
    verdict: Verdict
    seeds: int
    parts: list[Part]
    published: str
    caveats: tuple[str, ...] = ()
    excludes_published: bool | None = None  # None if the paper gives no figure

    @property
    def labelled_verdict(self) -> str:
        limits = ["one seed", *self.caveats] if self.seeds == 1 else self.caveats
        label = f"{self.verdict} ({'; '.join(limits)})" if limits else self.verdict
        if self.excludes_published is None:
            return label
        verb = "excludes" if self.excludes_published else "does not exclude"
        return f"{label}; {verb} the published effect"


def judgements(results: Results) -> Iterator[Judgement]:
    """Yield a judgement of each claim, for each corpus and variant that tested it."""
    for claim in get_args(Claim):
        text, published = published_claim(claim)
        for corpus, summary in results.summary.corpora.items():
            own = (finding for finding in summary.findings if finding.claim == claim)
            for variant, group in groupby(own, key=lambda finding: finding.variant):
                findings = list(group)
                verdicts = [finding.effect.verdict(finding.floor) for finding in findings]
                parts = [part for finding in findings for part in _parts(finding)]
                if claim == "compact":
                    saved = _parameters_saved(results, corpus, variant)
                    verdicts.append("supported" if saved > 0 else "contradicted")
                    parts.append(Part("Parameters saved", f"{saved:.1%}", "exact", "0"))
                place = f"{results.corpus_label(corpus)} {family_label(variant)}".strip()
                seeds = findings[0].effect.seeds
                caveats = _caveats(results, corpus, claim, variant)
                exclusions = list(filter(None, map(_exclusion, findings)))
                has_figures = any(published_range(claim, own.quantity) for own in findings)
                yield Judgement(
                    claim=text,
                    place=place,
                    verdict=joint_verdict(verdicts),
                    seeds=seeds,
                    parts=parts,
                    published=". ".join([published, *exclusions]),
                    caveats=caveats,
                    excludes_published=bool(exclusions) if has_figures else None,
                )


def untested_claims(results: Results) -> list[str]:
    """Return the wording of the claims that no corpus of this study tested."""
    tested = {f.claim for summary in results.summary.corpora.values() for f in summary.findings}
    return [published_claim(claim)[0] for claim in get_args(Claim) if claim not in tested]


def claims_table(results: Results) -> Table:
    rows = []
    for judged in judgements(results):
        labels = [judged.claim, judged.place, judged.labelled_verdict]
        rows += [[*labels, *part, str(judged.seeds), judged.published] for part in judged.parts]
    titles = (
        "Claim",
        "On",
        "Verdict",
        "Quantity",
        "Effect",
        "Interval",
        "Floor",
        "Seeds",
        "Published",
    )
    return Table("claims", RULE, list(map(Column, titles)), rows, 4)


def _caveats(results: Results, corpus: str, claim: Claim, variant: str) -> tuple[str, ...]:
    """Return what limits a verdict, apart from the number of seeds."""
    experiment = results.plan.experiments[corpus]
    if not variant and experiment.adaptive:  # the claims about weighting have no variant
        is_shared = experiment.adaptive.baseline_seed is not None and len(experiment.seeds) > 1
        return ("all from one baseline",) if is_shared else ()
    if claim != "memt":
        return ()
    inputs = map(experiment.system_of, experiment.combinations[f"{variant}-memt"].inputs)
    return () if all(map(experiment.tunes_length, inputs)) else ("inputs' length not tuned",)


def _exclusion(finding: Finding) -> str | None:
    """Return a remark if a finding's interval lies wholly outside the published range."""
    if not (published := published_range(finding.claim, finding.quantity)):
        return None
    least, greatest = published
    if finding.effect.high >= least and finding.effect.low <= greatest:
        return None
    side = "below" if finding.effect.high < least else "above"
    if finding.claim != "rare":
        return f"Our interval lies {side} that"
    return f"{finding.quantity}: our interval lies {side} their {least:+.2f} to {greatest:+.2f}"


def _parts(finding: Finding) -> Iterator[Part]:
    digits = 4 if finding.claim == "diversity" else 2

    def part(quantity: str, effect: Effect, floor: str) -> Part:
        mean, low, high = (f"{own:+z.{digits}f}" for own in (effect.mean, effect.low, effect.high))
        return Part(quantity, mean, f"{low} to {high}", floor)

    yield part(finding.quantity, finding.effect, f"{finding.floor:g}")
    if finding.brevity:
        yield part("Of that, the brevity penalty", finding.brevity, "-")


def _parameters_saved(results: Results, corpus: str, variant: str) -> float:
    """Return the fraction of its baselines' summed parameters that a BMTL variant saves."""
    own, rival = (
        results.get(results.all_tests(corpus), f"{family}-memt", "parameters").mean()
        for family in (variant, baselines_of(variant))
    )
    return 1 - own / rival
