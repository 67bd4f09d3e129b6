"""A study expanded into an experiment for each corpus."""

from pathlib import Path

from longtail.corpus.parts import Download
from longtail.study.adaptive import add_adaptive
from longtail.study.bmtl import add_bmtl
from longtail.study.experiment import Experiment
from longtail.study.layout import RESULTS, Layout
from longtail.study.schema import Study


class Plan:
    def __init__(self, study: Study, root: Path | None = None) -> None:
        self.study = study
        self.layout = Layout(root or RESULTS / study.name)
        self.experiments = {name: _experiment(study, name) for name in study.chosen}

    @property
    def downloads(self) -> dict[str, Download]:
        """By their place in the downloads folder."""
        return {str(d.cached): d for e in self.experiments.values() for d in e.corpus.downloads}

    @property
    def trainings(self) -> list[tuple[str, str, int]]:
        """The corpus, model and seed of each."""
        return [(name, *run) for name, e in self.experiments.items() for run in e.trainings]

    @property
    def outputs(self) -> list[tuple[str, str, int]]:
        return [
            (corpus, name, seed)
            for corpus, experiment in self.experiments.items()
            for name, output in experiment.outputs.items()
            for seed in output.seeds
        ]

    @property
    def combinations(self) -> int:
        return sum(len(e.combinations) * len(e.seeds) for e in self.experiments.values())

    def threads(self, corpus: str, model: str, cores: int) -> int:
        """A fair share among the trainings that can run beside this one."""

        def is_fine_tuned(corpus: str, model: str) -> bool:
            return bool(self.experiments[corpus].models[model].start)

        own = is_fine_tuned(corpus, model)
        peers = sum(is_fine_tuned(corpus, model) == own for corpus, model, _ in self.trainings)
        return max(1, cores // peers)


def _experiment(study: Study, name: str) -> Experiment:
    corpus = study.corpora[name]
    adaptive, bmtl = corpus.adaptive or study.adaptive, corpus.bmtl or study.bmtl
    experiment = Experiment(name, corpus, study.seeds, adaptive, bmtl)
    if adaptive:
        add_adaptive(experiment, adaptive)
    if bmtl:
        add_bmtl(experiment, bmtl)
    return experiment
