"""Every number of a study, gathered from stored measurements."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from longtail.analysis.gathering import gather
from longtail.analysis.measured import Measured
from longtail.evaluation.bleu import gain_from_brevity
from longtail.evaluation.diversity import diversity_signatures, lexical_diversity
from longtail.evaluation.metrics import Measurement, Scorer
from longtail.evaluation.rarity import HALVES, THIRDS, word_accuracy
from longtail.evaluation.settings import BLEU_METRICS
from longtail.evaluation.significance import compare_aligned
from longtail.study.experiment import REFERENCE
from longtail.study.plan import Plan
from longtail.subwords.encoded import Indices
from longtail.subwords.frequency import DECILES, deciles


class _Score(NamedTuple):
    subset: str
    metric: str
    value: float
    against: str = ""
    signature: str = ""


def write_scores(plan: Plan) -> None:
    measured = [Measured(experiment, plan.layout) for experiment in plan.experiments.values()]
    rows = (
        (corpus.experiment.name, system, seed, name, *score)
        for corpus in measured
        for name in corpus.sets
        for system, seed, score in _SetScores(corpus, name)
    )
    table = pd.DataFrame(rows, columns=["corpus", "system", "seed", "set", *_Score._fields])
    table.to_csv(plan.layout.scores, sep="\t", index=False, float_format="%.12g")
    summary, examples = gather(plan, measured)
    summary.save(plan.layout.summary)
    examples.save(plan.layout.examples)


class _SetScores:
    def __init__(self, measured: Measured, name: str) -> None:
        self._measured, self._name, self._experiment = measured, name, measured.experiment
        self._thirds = measured.subsets(name, THIRDS)
        self._reference = measured.reference_words(name)
        self._prepared_reference = measured.as_in_training(self._reference)
        corpus = self._experiment.corpus
        scorer = Scorer([], corpus.languages[1], corpus.casing == "lowercase")
        self._signatures = diversity_signatures(scorer.case, scorer.kind_of_words)

    def __iter__(self) -> Iterator[tuple[str, int, _Score]]:
        for name in self._experiment.systems:
            for seed in self._experiment.seeds_of(name):
                yield from ((name, seed, score) for score in self._of_system(name, seed))
                if self._name == "dev":  # the points of a grid are never shown on a test set
                    yield from self._of_candidates(name, seed)
        described = self._of_text(self._reference, self._measured.raw(self._name, "target"))
        if self._measured.has_subwords:
            counts = self._measured.token_counts
            described |= self._by_decile("training_tokens", counts)
            described |= self._by_decile("training_types", (counts > 0).astype(np.int64))
        for seed in self._experiment.seeds:
            yield from ((REFERENCE, seed, score) for score in self._signed(described))

    def _of_candidates(self, system: str, seed: int) -> Iterator[tuple[str, int, _Score]]:
        for candidate in self._experiment.systems[system].candidates:
            if candidate != system:
                own = self._measured.of(candidate, seed, "dev")
                scores = (*self._quality(own, {}), *_plain(self._of_models(candidate, seed)))
                yield from ((candidate, seed, score) for score in scores)

    def _of_system(self, name: str, seed: int) -> Iterator[_Score]:
        measured, system = self._measured, self._experiment.systems[name]
        own, metric = measured.of(name, seed, self._name), system.metric
        yield from self._quality(own, self._thirds)
        if system.against and seed in self._experiment.shared_seeds(name):
            yield from self._tests(name, own, system.against, seed)
        if self._name == "dev":
            statistics = measured.aligned(metric, own)
            for half, lines in measured.subsets("dev", HALVES).items():
                yield _Score("all", f"{metric}_{half}_half", statistics.score(0, lines))
        prepared = measured.as_in_training(own.words)
        raw = measured.translations(name, seed, self._name)
        yield from self._signed(self._of_text(own.words, raw))
        yield from _plain(self._of_models(measured.winners[name], seed))
        if self._name == measured.all_tests:
            yield from _plain(
                word_accuracy(prepared, self._prepared_reference, measured.word_counts)
            )

    def _quality(self, own: Measurement, subsets: Mapping[str, Indices]) -> Iterator[_Score]:
        for metric, signature in own.signatures.items():
            statistics = self._measured.aligned(metric, own)
            for subset, lines in {"all": None, **subsets}.items():
                yield _Score(subset, metric, statistics.score(0, lines), signature=signature)

    def _tests(self, system: str, own: Measurement, control: str, seed: int) -> Iterator[_Score]:
        """Test the deciding metric on the set and its thirds, and the others on the whole set."""
        measured, (deciding, *others) = self._measured, self._experiment.judged_by(system)
        theirs = measured.of(control, seed, self._name)

        def tests(metric: str, lines: Indices | None = None) -> dict[str, float]:
            pair = measured.aligned(metric, theirs, own)
            return compare_aligned(metric, pair, measured.metrics[metric].HIGHER_IS_BETTER, lines)

        for subset, lines in {"all": None, **self._thirds}.items():
            for test, value in tests(deciding, lines).items():
                yield _Score(subset, test, value, control)
        for metric in others:
            for test, value in tests(metric).items():
                yield _Score("all", f"{test}_{metric}", value, control)
        if self._name == "dev" and deciding in BLEU_METRICS:
            for half, lines in measured.subsets("dev", HALVES).items():
                before, after = (each.of(deciding)[lines].sum(0) for each in (theirs, own))
                brevity = float(gain_from_brevity(deciding, before, after))
                yield _Score("all", f"gain_brevity_{half}_half", brevity, control)

    def _of_text(self, words: list[str], raw: list[str]) -> dict[str, float]:
        if self._name != self._measured.all_tests or not self._measured.has_subwords:
            return lexical_diversity(words)
        counts = self._measured.subword_counts(map(self._measured.target_text.prepare, raw))
        return lexical_diversity(words) | self._by_decile("tokens", counts)

    def _signed(self, values: Mapping[str, float]) -> Iterator[_Score]:
        for score in _plain(values):
            yield score._replace(signature=self._signatures.get(score.metric, ""))

    def _by_decile(self, what: str, counts: Indices) -> dict[str, float]:
        sums = np.bincount(deciles(self._measured.token_counts), counts, DECILES)
        return {f"{what}_decile{number}": value for number, value in enumerate(sums.tolist(), 1)}

    def _of_models(self, name: str, seed: int) -> dict[str, float]:
        """Return the size of what made an output, and the weights that it was trained with."""
        output = self._experiment.outputs[name]
        records = [self._measured.records[model, seed] for model in output.models]
        values: dict[str, float] = {}
        if not output.outside:  # or else its size is not known
            values["parameters"] = sum(record.parameters for record in records)
        if output.trained_as:
            model = self._experiment.models[output.models[0]]
            if model.loss.entropy_alpha:
                values["alpha"] = model.loss.entropy_alpha
            if weights := records[0].weightings.get(model.targets[output.trained_as].decoder):
                values |= {"T": weights.temperature} if weights.temperature else {}
                values |= {"delta": weights.delta, "min_weight": weights.smallest}
                values |= {"max_weight": weights.largest}
        return values


def _plain(values: Mapping[str, float]) -> Iterator[_Score]:
    return (_Score("all", metric, value) for metric, value in values.items())
