"""An experiment's stored measurements, with each system's candidate chosen on dev."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from statistics import fmean

from longtail.corpus.files import raw_text
from longtail.evaluation.metrics import Measurement, Measurements, Scorer, score_of_sum
from longtail.evaluation.rarity import rarity_subsets
from longtail.lines import read_lines
from longtail.settings import Side
from longtail.study.experiment import Experiment
from longtail.study.layout import Layout
from longtail.subwords.encoded import EncodedText, Indices
from longtail.subwords.vocabulary import Vocabulary
from longtail.text.folder import load_word_counts
from longtail.text.processor import TextProcessor
from longtail.training.records import RECORD_FILE, TrainingRecord


class Measured:
    def __init__(self, experiment: Experiment, layout: Layout) -> None:
        self.experiment, self._layout = experiment, layout
        corpus, tests = experiment.name, list(experiment.corpus.test)
        self.all_tests = experiment.corpus.all_tests
        self.sets = {name: [name] for name in ("dev", *tests)} | {self.all_tests: tests}
        self._stored = {
            (name, seed): Measurements.load(layout.measurements(corpus, name, seed)).sets
            for name, output in experiment.outputs.items()
            for seed in output.seeds
        }
        self.records = {
            run: TrainingRecord.load(layout.model(corpus, *run) / RECORD_FILE)
            for run in experiment.trainings
        }
        self.winners = {system: self._best_on_dev(system) for system in experiment.systems}
        self._subwords = layout.subwords(corpus, experiment.rarity_vocabulary.name)
        self._vocabulary = Vocabulary.load(self._subwords)
        self._text = TextProcessor.load(layout.text(corpus, "target"))
        self.word_counts = load_word_counts(layout.text(corpus, "target"))

    def of(self, name: str, seed: int, set_name: str) -> Measurement:
        """Of a system, or of one of its candidates."""
        parts = [self._stored[self.winners.get(name, name), seed][p] for p in self.sets[set_name]]
        return Measurement.model_construct(
            statistics={
                metric: [row for part in parts for row in part.statistics[metric]]
                for metric in parts[0].statistics
            },
            signatures=parts[0].signatures,
            words=[line for part in parts for line in part.words],
        )

    @cached_property
    def token_counts(self) -> Indices:
        """In the training targets."""
        return EncodedText.load(self._subwords, "train.target").counts(len(self._vocabulary))

    def subsets(self, set_name: str, names: Sequence[str]) -> dict[str, Indices]:
        texts = (EncodedText.load(self._subwords, f"{part}.target") for part in self.sets[set_name])
        return rarity_subsets(EncodedText.from_ids(chain(*texts)), self.token_counts, names)

    def raw(self, set_name: str, side: Side) -> list[str]:
        folder = self._layout.corpus(self.experiment.name)
        return [line for p in self.sets[set_name] for line in read_lines(raw_text(folder, p, side))]

    def reference_words(self, set_name: str) -> list[str]:
        corpus, lines = self.experiment.corpus, self.raw(set_name, "target")
        return Scorer([lines], corpus.languages[1], corpus.casing == "lowercase").reference_words[0]

    def as_in_training(self, words: Sequence[str]) -> list[str]:
        return list(map(self._text.recase, words))

    def subword_counts(self, prepared: Sequence[str]) -> Indices:
        return EncodedText.encode(prepared, self._vocabulary).counts(len(self._vocabulary))

    def _best_on_dev(self, name: str) -> str:
        """By the mean over seeds. The first listed wins a tie."""
        system = self.experiment.systems[name]

        def dev_bleu(candidate: str) -> float:
            runs = (self._stored[candidate, seed]["dev"] for seed in self.experiment.seeds_of(name))
            return fmean(score_of_sum(system.metric, run.of(system.metric).sum(0)) for run in runs)

        return max(system.candidates, key=dev_bleu)
