"""The records that the report needs besides scores.tsv.

Corpus text is kept in `Examples`, apart from `Summary`, so that the summary can be shared.
"""

from collections import defaultdict
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, Field

from longtail.data.corpus import CorpusCounts
from longtail.data.files import TextStatistics
from longtail.evaluation.verdicts import Effect, Verdict, joint_verdict
from longtail.migrations.records import (
    summary_of_format_4,
    summary_of_format_5,
    summary_of_format_6,
)
from longtail.settings import Side
from longtail.store.records import Stored
from longtail.store.results import Provenance
from longtail.study.experiment import Experiment
from longtail.study.lookups import Answers
from longtail.study.schema import Study
from longtail.training.records import TrainingRecord

Claim = Literal["overall", "rare", "diversity", "size", "decoders", "memt", "compact"]


class Finding(BaseModel):
    """The measured effect of a claim, or of one part of it. It holds if it exceeds the floor."""

    claim: Claim
    variant: str = ""  # the BMTL variant; empty for the claims about weighting
    quantity: str
    effect: Effect
    floor: float = 0.0
    brevity: Effect | None = None  # the part of a gain in BLEU that is the brevity penalty


class Contrast(BaseModel):
    """A system's gain over its control, in the metric's own direction."""

    system: str
    against: str
    metric: str
    higher_is_better: bool
    effect: Effect
    brevity: float | None = None  # the part of a gain in BLEU that is the brevity penalty


class TrainingRun(BaseModel):
    """The record and provenance of one model's training with one seed."""

    model: str
    seed: int
    record: TrainingRecord
    provenance: Provenance


class CorpusSummary(BaseModel):
    """What a study found on one corpus, apart from its scores and example sentences."""

    counts: CorpusCounts
    texts: dict[Side, TextStatistics]
    provenance: Provenance  # with the hashes of its files
    winners: dict[str, str]  # each system's chosen candidate
    trainings: list[TrainingRun]
    findings: list[Finding]
    contrasts: list[Contrast] = Field(default_factory=list)
    # In each of the study's metrics, the best system against the second best.
    leads: list[Contrast] = Field(default_factory=list)
    over_limit: list[str] = Field(default_factory=list)  # grids with no point within `max_loss`
    ceilings: dict[str, float] = Field(default_factory=dict)  # by dev or test set
    # The findings and contrasts of formats 1 to 4, until migrations/effects.py restores them.
    old_effects: dict[str, list[dict[str, Any]]] | None = None

    @property
    def claim_verdicts(self) -> dict[tuple[Claim, str], Verdict]:
        """The verdict on each claim's measured parts, by the claim and its variant."""
        parts = defaultdict(list)
        for finding in self.findings:
            parts[finding.claim, finding.variant].append(finding.effect.verdict(finding.floor))
        return {claim: joint_verdict(verdicts) for claim, verdicts in parts.items()}


class Summary(Stored):
    """The content of study.json: the study's settings and a summary of each corpus."""

    # Format 1 has no contrasts and no answers, 2 has no ceilings, and 3 has no `brevity`.
    # Up to format 4, a study had other defaults, an effect was stored as an interval, and
    # there are no leads. Up to format 5, a model folder's search.json was not read.
    # Up to format 6, the defaults of methods were not kept.
    FORMAT: ClassVar[int] = 7

    study: Study
    corpora: dict[str, CorpusSummary]
    provenance: Provenance  # of the scoring
    answers: Answers = Field(default_factory=Answers)  # all that planning the study looked up

    @classmethod
    def upgraded(cls, record: dict[str, Any]) -> dict[str, Any]:
        if record["format"] <= 4:
            record = summary_of_format_4(record)
        if record["format"] <= 5:
            record = summary_of_format_5(record)
        return summary_of_format_6(record) if record["format"] <= 6 else record


def study_metrics(experiment: Experiment) -> list[str]:
    """Return the metrics that a study names, and any others that decide for one of its systems."""
    deciding = (system.metric for system in experiment.systems.values())
    return list(dict.fromkeys([*experiment.listed_metrics, *deciding]))
