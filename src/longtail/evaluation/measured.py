"""An experiment's stored measurements, with each system's candidate chosen on dev."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from statistics import fmean, pvariance

import numpy as np

from longtail.data.encoded import EncodedText, Indices
from longtail.data.files import load_word_counts, raw_text
from longtail.data.lines import read_lines
from longtail.data.tokenisers import TextProcessor
from longtail.data.vocabulary import Vocabulary
from longtail.evaluation.designs import design_of
from longtail.evaluation.rarity import THIRDS, rarity_subsets, word_thirds
from longtail.evaluation.significance import effect_of
from longtail.evaluation.verdicts import Design, Effect, draws
from longtail.metrics.scorer import Measurement, Measurements, Scorer
from longtail.metrics.statistics import Aligned, align
from longtail.settings import Side
from longtail.study.choosing import Contest, build_metrics
from longtail.study.experiment import Experiment
from longtail.study.folders import words_folder
from longtail.study.layout import Layout, translation_file
from longtail.training.records import RECORD_FILE, TrainingRecord

_BATCHES_OF_DEV_RESAMPLES = 4  # 200 resamples, since every point of a grid is scored on each


class Measured:
    """The statistics of each sentence of every output, and the texts that they were taken on."""

    def __init__(self, experiment: Experiment, layout: Layout) -> None:
        self.experiment, self._layout = experiment, layout
        corpus, tests = experiment.name, list(experiment.corpus.test)
        self.all_tests = experiment.corpus.all_tests
        self.sets = {name: [name] for name in ("dev", *tests)} | {self.all_tests: tests}
        self.metrics = build_metrics(experiment.metrics)
        self._load = cache(Measurements.load)
        self._stored = {
            (name, seed): self._load(layout.measurements(corpus, name, seed)).sets
            for name, output in experiment.outputs.items()
            for seed in output.seeds
        }
        self.records = {
            run: TrainingRecord.load(layout.model(corpus, *run) / RECORD_FILE)
            for run in experiment.trainings
        }
        self._rechosen = cache(self._winners_of_resamples)
        self._effects: dict[tuple[str, ...], Effect] = {}
        self.over_limit: list[str] = []  # the grids in which no point keeps within its `max_loss`
        self.winners = {system: self._best_on_dev(system) for system in experiment.systems}
        self.target_text = TextProcessor.load(layout.text(corpus, "target"))
        words = words_folder(experiment, layout, "target")
        self._recase, self.word_counts = TextProcessor.load(words).recase, load_word_counts(words)
        ranking = experiment.rarity_vocabulary
        self.has_subwords = ranking is not None
        if ranking:
            self._subwords = layout.subwords(corpus, ranking.name)
            self._vocabulary = Vocabulary.load(self._subwords)

    def has(self, name: str, set_name: str) -> bool:
        """Return whether a system or candidate translated a set. Outside ones may lack dev."""
        return self._has(self.winners.get(name, name), set_name)

    def of(self, name: str, seed: int, set_name: str) -> Measurement:
        """Return the measurement of a system, or of one of its candidates."""
        parts = [self._stored[self.winners.get(name, name), seed][p] for p in self.sets[set_name]]
        return Measurement.model_construct(
            statistics={
                metric: [row for part in parts for row in part.statistics[metric]]
                for metric in parts[0].statistics
            },
            signatures=parts[0].signatures,
            words=[line for part in parts for line in part.words],
        )

    def aligned(self, metric: str, *measurements: Measurement) -> Aligned:
        return align(metric, self.metrics[metric], measurements)

    def pairs(
        self, system: str, control: str, metric: str, set_name: str, subset: str = "all"
    ) -> dict[int, Aligned]:
        """Return the statistics of a control and then a system's, for each seed that both have."""
        lines, pairs = self._lines(set_name, subset), {}
        for seed in self.experiment.seeds_of(system):
            if seed in self.experiment.seeds_of(control):
                sides = (self.of(name, seed, set_name) for name in (control, system))
                pairs[seed] = self.aligned(metric, *sides).on(lines)
        return pairs

    def effect(
        self, system: str, control: str, metric: str, set_name: str, subset: str = "all"
    ) -> Effect:
        """Return a system's gain over a control, which scores.tsv and the verdicts share."""
        if (key := (system, control, metric, set_name, subset)) in self._effects:
            return self._effects[key]
        pairs, lines = self.pairs(*key), self._lines(set_name, subset)
        design = self.design([system], [control], list(pairs))

        @cache
        def score(output: str) -> float:
            runs = (self.aligned(metric, self.of(output, seed, set_name)) for seed in pairs)
            return fmean(run.on(lines).score() for run in runs)

        effect = self._effects[key] = effect_of(list(pairs.values()), design)
        effect.choice_variance = self.choice_variance(
            design, [system, control], lambda won: score(won[system]) - score(won[control])
        )
        return effect

    def choice_variance(
        self, design: Design, systems: Sequence[str], gain: Callable[[Mapping[str, str]], float]
    ) -> float:
        """Return the variance of a gain, as these systems choose again on resampled dev sets.

        `gain` is given each system's winner. Points that are level on dev can lie far apart on a
        test set, and other seeds would choose others. Only an interval over seeds takes this in.
        """
        has_grid = any(len(self.experiment.systems[name].candidates) > 1 for name in systems)
        if design.luck != "measured" or not has_grid:
            return 0.0
        choices = list(zip(*map(self._rechosen, systems), strict=True))
        gains = {
            winners: gain(dict(zip(systems, winners, strict=True))) for winners in set(choices)
        }
        return pvariance(gains[winners] for winners in choices)

    def design(
        self, systems: Sequence[str], controls: Sequence[str], seeds: Sequence[int]
    ) -> Design:
        """Return what a comparison of some systems with their controls can be about."""
        design = design_of(self.experiment, self.winners, systems, controls, seeds)
        if design.luck == "measured":
            for name in (*systems, *controls):
                places = self.experiment.outputs[self.winners[name]].outside
                runs = {tuple(self.of(name, seed, self.all_tests).words) for seed in seeds}
                # Copies of one outside run, under several seeds' names, are still one run.
                if any("{seed}" in place for place in places) and len(runs) < len(seeds):
                    return Design(luck="unknown")
        return design

    @cached_property
    def token_counts(self) -> Indices:
        """How often each subword of the ranking vocabulary occurs in the training targets."""
        return EncodedText.load(self._subwords, "train.target").counts(len(self._vocabulary))

    def subsets(self, set_name: str, names: Sequence[str]) -> dict[str, Indices]:
        """Cut a set into equal parts by rarity, and return the line numbers of each.

        Pooled sets are cut one by one, or the parts would differ in domain as well as in rarity.
        """
        pieces: dict[str, list[Indices]] = {name: [] for name in names}
        start = 0
        for part in self.sets[set_name]:
            subsets = self._subsets_of_one(part, names)
            for name, lines in subsets.items():
                pieces[name].append(start + lines)
            start += sum(map(len, subsets.values()))
        return {name: np.concatenate(lines) for name, lines in pieces.items() if lines}

    def _lines(self, set_name: str, subset: str) -> Indices | None:
        return None if subset == "all" else self.subsets(set_name, THIRDS)[subset]

    def _subsets_of_one(self, set_name: str, names: Sequence[str]) -> dict[str, Indices]:
        if not self.has_subwords:
            words = self.as_in_training(self.reference_words(set_name))
            return word_thirds(words, self.word_counts, names)
        text = EncodedText.load(self._subwords, f"{set_name}.target")
        return rarity_subsets(text, self.token_counts, names)

    def raw(self, set_name: str, side: Side) -> list[str]:
        folder = self._layout.corpus(self.experiment.name)
        return [line for p in self.sets[set_name] for line in read_lines(raw_text(folder, p, side))]

    def translations(self, name: str, seed: int, set_name: str) -> list[str]:
        """Return the raw output of a system, or of one of its candidates."""
        output = self.winners.get(name, name)
        producer = self.experiment.outputs[output].producer
        folder = self._layout.translations(self.experiment.name, producer, seed)
        files = (translation_file(folder, output, part) for part in self.sets[set_name])
        return [line for path in files for line in read_lines(path)]

    def reference_words(self, set_name: str) -> list[str]:
        corpus, lines = self.experiment.corpus, self.raw(set_name, "target")
        return Scorer([lines], corpus.languages[1], corpus.casing == "lowercase").reference_words[0]

    def as_in_training(self, words: Sequence[str]) -> list[str]:
        return list(map(self._recase, words))

    def subword_counts(self, prepared: Iterable[str]) -> Indices:
        """Count the subwords of lines that `target_text` has prepared."""
        return EncodedText.encode(prepared, self._vocabulary).counts(len(self._vocabulary))

    def _best_on_dev(self, name: str) -> str:
        contest = Contest.of_system(self.experiment, self._layout, name, self._best_on_dev)
        winner, is_over_limit = contest.decide(self._load)
        if is_over_limit and name not in self.over_limit:
            self.over_limit.append(name)
        return winner

    def _winners_of_resamples(self, name: str) -> list[str]:
        contest = Contest.of_system(self.experiment, self._layout, name, self.winners.__getitem__)
        batches = draws(len(self.raw("dev", "source")))[:_BATCHES_OF_DEV_RESAMPLES]
        return contest.winners_of_resamples(np.concatenate(batches).astype(float), self._load)

    def _has(self, output: str, set_name: str) -> bool:
        stored = self._stored[output, self.experiment.outputs[output].seeds[0]]
        return stored.keys() >= set(self.sets[set_name])
