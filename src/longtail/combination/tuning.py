"""MEMT's weights, tuned on a dev set by rounds of search and MERT."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from longtail.combination.combiner import Combiner, Row
from longtail.combination.compiled import Array
from longtail.combination.lattice import Lattice, Surface, surface_of
from longtail.combination.mert import Pool, optimise
from longtail.combination.moves import FIRST_MATCH, LENGTH, MATCH_FEATURES, UNKNOWN_WORDS
from longtail.combination.statistics import STATISTICS, References, statistics
from longtail.evaluation.metrics import sacre_bleu
from longtail.stored import Stored

log = logging.getLogger(__name__)

WEIGHTS_FILE = "weights.json"

_CLIMBS = 4


class Weights(Stored):
    length: float
    language_model: float
    unknown_words: float
    matches: list[tuple[float, float, float, float, float]]  # for each system, in order
    dev_bleu: float

    @classmethod
    def of(cls, vector: Array, dev_bleu: float) -> Self:
        length, language_model, unknown_words = vector[:FIRST_MATCH].tolist()
        return cls(
            length=length,
            language_model=language_model,
            unknown_words=unknown_words,
            matches=vector[FIRST_MATCH:].reshape(-1, MATCH_FEATURES).tolist(),
            dev_bleu=dev_bleu,
        )

    @property
    def vector(self) -> Array:
        return np.array(
            [self.length, self.language_model, self.unknown_words, *np.ravel(self.matches)]
        )


@dataclass
class _Sentence:
    """All the outputs found for it so far."""

    lattice: Lattice | str
    surface: Surface
    references: References
    features: Array
    statistics: Array

    def extend(self, combiner: Combiner, weights: Array) -> str:
        """Search again, and return the best output."""
        if isinstance(self.lattice, str):
            best, path = self.lattice, np.arange(len(self.surface.opens))
            positions, ends, features = path, np.array([len(path)]), np.zeros((1, len(weights)))
        else:
            outputs = combiner.search(self.lattice, weights, combiner.settings.nbest)
            best, (positions, ends, features) = self.lattice.text(outputs.path(0)), outputs
        features = np.vstack([self.features, features], dtype=np.float32)
        counted = np.vstack(
            [self.statistics, statistics(self.surface, positions, ends, self.references)]
        )
        rows = np.hstack([features.view(np.int32), counted])
        distinct = np.sort(np.unique(rows.view(f"V{rows[0].nbytes}"), return_index=True)[1])
        self.features, self.statistics = features[distinct], counted[distinct]
        return best


def tune(
    combiner: Combiner,
    rows: Sequence[Row],
    references: Sequence[Sequence[str]],
    lowercase: bool = False,
) -> Weights:
    """Each round moves to the mean of several climbs, which fits noise less than the best one."""
    matches, settings = MATCH_FEATURES * len(rows[0]), combiner.settings
    # A word that all systems have, in context, earns 1; one is worth adding if about half do.
    weights = np.array([-0.5, 0, 0, *[1 / matches] * matches]) / 1.5
    signed = np.isin(np.arange(len(weights)), (LENGTH, UNKNOWN_WORDS))
    sentences = [
        _Sentence(
            lattice,
            surface_of(lattice, lowercase)
            if isinstance(lattice, str)
            else lattice.surface(lowercase),
            References.of(lines, lowercase),
            np.zeros((0, len(weights)), np.float32),
            np.zeros((0, STATISTICS), np.int32),
        )
        for lattice, *lines in zip(combiner.lattices(rows), *references, strict=True)
    ]
    bleu, tried = sacre_bleu(references, combiner.language, lowercase), []
    for number in range(settings.rounds + 1):
        extend = partial(_Sentence.extend, combiner=combiner, weights=weights)
        outputs = combiner.map(extend, sentences, "Searching")
        tried.append(Weights.of(weights, bleu.corpus_score(outputs, None).score))
        log.info("round %d of %d: dev BLEU %.2f", number, settings.rounds, tried[-1].dev_bleu)
        if number < settings.rounds:
            pool = Pool.of([s.features for s in sentences], [s.statistics for s in sentences])
            randoms = [np.random.default_rng([settings.seed, number, i]) for i in range(_CLIMBS)]
            climbs = combiner.map(partial(optimise, pool, weights, signed), randoms, "Optimising")
            weights = np.mean(climbs, axis=0)
    return max(tried, key=lambda weights: weights.dev_bleu)
