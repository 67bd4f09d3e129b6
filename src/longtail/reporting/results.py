"""scores.tsv, looked up and formatted for table cells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from longtail.corpus.settings import POOLED
from longtail.study.plan import Plan

BySeed = NDArray[np.float64]

METRIC_NAMES = {"bleu": "sacreBLEU", "multi_bleu": "multi-bleu"}


class Where(NamedTuple):
    corpus: str
    set: str
    subset: str = "all"


class Results:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        # As text, or a corpus named "NA" and a test set named "2016" would not be found again.
        self.table = pd.read_csv(plan.layout.scores, sep="\t", dtype=str, keep_default_na=False)
        keys = self.table[["corpus", "set", "subset", "system", "metric", "seed"]]
        self._values = dict(
            zip(
                keys.itertuples(index=False, name=None),
                map(float, self.table["value"]),
                strict=True,
            )
        )

    def get(self, where: Where, system: str, metric: str) -> BySeed:
        """NaN where a score does not exist, such as HD-D of a very short text."""
        keys = ((*where, system, metric, str(seed)) for seed in self.plan.study.seeds)
        return np.array([self._values.get(key, np.nan) for key in keys])

    def all_tests(self, corpus: str) -> Where:
        first, *others = self.plan.study.corpora[corpus].test
        return Where(corpus, POOLED if others else first)

    def stars(self, where: Where, system: str) -> str:
        """Only for a system that is better, by sentences and by BLEU, with every seed."""
        planned = self.plan.systems[system]
        if not planned.against:
            return ""
        wins, losses = (self.get(where, system, count) for count in ("sign_wins", "sign_losses"))
        own, other = (self.get(where, name, planned.metric) for name in (system, planned.against))
        if not ((wins > losses) & (own > other)).all():
            return ""
        p = self.get(where, system, "p_sign").max()
        return "**" if p < 0.01 else "*" if p < 0.05 else ""

    def bleu(self, where: Where, system: str) -> str:
        """In the metric of the system's experiment, with its stars."""
        scores = self.get(where, system, self.plan.systems[system].metric)
        return mean_and_spread(scores) + self.stars(where, system)

    def corpus_label(self, corpus: str) -> str:
        """The language pair, as in the papers, unless two corpora share it."""
        pairs = [settings.languages for settings in self.plan.study.corpora.values()]
        pair = self.plan.study.corpora[corpus].languages
        return "→".join(pair).upper() if pairs.count(pair) == 1 else corpus

    def seeds_note(self) -> str:
        seeds = len(self.plan.study.seeds)
        return f"Mean ± standard deviation over {seeds} seeds." if seeds > 1 else "One seed."

    def stars_note(self, against: str, systems: Sequence[str]) -> str:
        if not any(self.plan.systems[system].against for system in systems):
            return ""
        every = ", with every seed" if len(self.plan.study.seeds) > 1 else ""
        return f"* and **: better than {against} by the sign test at p < 0.05 and 0.01{every}. "


def mean_and_spread(values: BySeed, digits: int = 2) -> str:
    if np.isnan(values).any():
        return "-"
    spread = f" ± {values.std(ddof=1):.{digits}f}" if len(values) > 1 else ""
    return f"{values.mean():.{digits}f}{spread}"


def gain(values: BySeed, baseline: BySeed) -> str:
    difference = (values - baseline).mean()
    return "-" if np.isnan(difference) else f"{difference:+z.2f}"
