"""Every number of a study, gathered from stored measurements into scores.tsv."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from longtail.corpus.folder import raw_text
from longtail.corpus.settings import POOLED
from longtail.evaluation.diversity import lexical_diversity
from longtail.evaluation.metrics import Measurement, Measurements, Scorer, score_of_sum
from longtail.evaluation.rarity import rarity_thirds
from longtail.evaluation.significance import paired_bootstrap, sign_test
from longtail.lines import read_lines
from longtail.study.plan import REFERENCE, Plan, System
from longtail.subwords.encoded import EncodedText, Indices
from longtail.training.records import RECORD_FILE, TrainingRecord


class _Score(NamedTuple):
    subset: str
    metric: str
    value: float
    against: str = ""
    signature: str = ""


def write_scores(plan: Plan) -> None:
    rows = (row for corpus in plan.study.corpora for row in _corpus_rows(plan, corpus))
    table = pd.DataFrame(rows, columns=["corpus", "system", "seed", "set", *_Score._fields])
    table.to_csv(plan.layout.scores, sep="\t", index=False, float_format="%.12g")


def _corpus_rows(plan: Plan, corpus: str) -> Iterator[tuple[object, ...]]:
    layout, tests = plan.layout, list(plan.study.corpora[corpus].test)
    sets = {name: [name] for name in ("dev", *tests)} | ({POOLED: tests} if tests[1:] else {})
    thirds = _thirds(plan, corpus, sets)
    reference = {name: _reference_diversity(plan, corpus, parts) for name, parts in sets.items()}
    for seed in plan.study.seeds:
        stored = {
            system: Measurements.load(layout.measurements(corpus, system, seed)).sets
            for system in plan.systems
        }
        parameters = {
            model: TrainingRecord.load(layout.model(corpus, model, seed) / RECORD_FILE).parameters
            for model in plan.models
        }
        for set_name, parts in sets.items():
            measured = {system: _pool([stored[system][p] for p in parts]) for system in stored}
            for name, system in plan.systems.items():
                size = _Score("all", "parameters", sum(parameters[m] for m in system.models))
                for score in (*_scores(name, system, measured, thirds[set_name]), size):
                    yield corpus, name, seed, set_name, *score
            for metric, value in reference[set_name].items():
                yield corpus, REFERENCE, seed, set_name, *_Score("all", metric, value)


def _scores(
    name: str, system: System, measured: Mapping[str, Measurement], thirds: Mapping[str, Indices]
) -> Iterator[_Score]:
    own = measured[name]
    for subset, lines in {"all": np.arange(len(own.words)), **thirds}.items():
        for metric, signature in own.signatures.items():
            value = score_of_sum(metric, own.of(metric)[lines].sum(0))
            yield _Score(subset, metric, value, signature=signature)
        if system.against:
            pair = measured[system.against].of(system.metric)[lines], own.of(system.metric)[lines]
            sign = sign_test(system.metric, *pair)
            tests = {
                "sign_wins": sign.wins,
                "sign_losses": sign.losses,
                "p_sign": sign.p,
                "p_bootstrap": paired_bootstrap(system.metric, *pair),
            }
            for test, value in tests.items():
                yield _Score(subset, test, value, system.against, own.signatures[system.metric])
    for measure, value in lexical_diversity(own.words).items():
        yield _Score("all", measure, value)


def _pool(parts: Sequence[Measurement]) -> Measurement:
    return Measurement(
        statistics={
            metric: [row for part in parts for row in part.statistics[metric]]
            for metric in parts[0].statistics
        },
        signatures=parts[0].signatures,
        words=[line for part in parts for line in part.words],
    )


def _thirds(
    plan: Plan, corpus: str, sets: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, Indices]]:
    folder = plan.layout.subwords(corpus, plan.rarity_vocabulary.name)
    counts = dict(enumerate(EncodedText.load(folder, "train.target").counts().tolist()))
    thirds = {}
    for name, parts in sets.items():
        texts = [EncodedText.load(folder, f"{part}.target") for part in parts]
        thirds[name] = rarity_thirds(list(chain(*texts)), counts)
    return thirds


def _reference_diversity(plan: Plan, corpus: str, parts: Sequence[str]) -> dict[str, float]:
    settings, folder = plan.study.corpora[corpus], plan.layout.corpus(corpus)
    lines = [line for part in parts for line in read_lines(raw_text(folder, part, "target"))]
    scorer = Scorer([lines], settings.languages[1], settings.casing == "lowercase")
    return lexical_diversity(scorer.reference_words[0])
