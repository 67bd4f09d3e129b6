"""One or more models that translate together: n-best lists, and scores of given translations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from longtail.decoding.batching import in_batches
from longtail.decoding.scorers import (
    Adjusted,
    Adjustment,
    Ensemble,
    ModelScorer,
    SearchScorer,
    mean_of_probabilities,
)
from longtail.decoding.search import Hypothesis, n_best_search
from longtail.decoding.settings import Search
from longtail.decoding.translator import length_limits, searching, split_long_sources
from longtail.errors import LongtailError
from longtail.models.folder import TranslationModel
from longtail.subwords.batching import cut_by_tokens
from longtail.subwords.encoded import EncodedText
from longtail.subwords.vocabulary import BOS, PAD

MAX_SCORED_TOKENS = 2000  # in a source or a translation that is given
_SCORED_TOKENS_AT_ONCE = 2048


class Translation(NamedTuple):
    text: str
    score: float  # what the search ranks by: the log-probability over length ** length_penalty


class ForcedScore(NamedTuple):
    log_probability: float
    subwords: int  # with the end of the sentence


class ModelEnsemble:
    """Models that each have one decoder loaded, and that share their vocabularies."""

    def __init__(self, models: Sequence[TranslationModel]) -> None:
        if len({_vocabularies(model) for model in models}) > 1:
            raise LongtailError(
                "the models of an ensemble need the same source and target vocabularies; "
                "to join others, combine their translations"
            )
        self.models, self._first = models, models[0]
        [self._vocabulary] = self._first.target_vocabularies.values()
        self._decoders = [next(iter(model.network.decoders.values())) for model in models]
        self._device = self._first.network.device

    def n_best(
        self, lines: Sequence[str], search: Search, count: int, adjust: Adjustment | None = None
    ) -> list[list[Translation]]:
        """Return up to `count` translations of each raw line, the best first."""
        parts, owners = split_long_sources(self._encode_sources(lines))
        found = [[Hypothesis([], 0.0)] for _ in lines]
        for line, own in zip(owners, self._search(parts, search, count, adjust), strict=True):
            # A long line is translated in parts, whose best combinations are its n-best list.
            joined = (
                Hypothesis(a.tokens + b.tokens, a.score + b.score)
                for a, b in product(found[line], own)
            )
            found[line] = sorted(joined, key=lambda hypothesis: -hypothesis.score)[:count]
        restore, decode = self._first.target_text.restore, self._vocabulary.decode
        return [[Translation(restore(decode(ids)), score) for ids, score in own] for own in found]

    def translate(
        self, lines: Sequence[str], search: Search, adjust: Adjustment | None = None
    ) -> list[str]:
        return [best.text for [best] in self.n_best(lines, search, 1, adjust)]

    def force(
        self, lines: Sequence[str], translations: Sequence[str], search: Search
    ) -> list[ForcedScore]:
        """Return how probable the models find each of the given translations."""
        if len(lines) != len(translations):
            raise LongtailError(f"{len(translations):,} translations for {len(lines):,} sources")
        prepared = [self._first.target_text.prepare(line) for line in translations]
        sources = EncodedText.from_ids(self._encode_sources(lines))
        targets = EncodedText.from_ids(self._vocabulary.encode(prepared))
        lengths, totals = np.maximum(sources.lengths, targets.lengths), np.zeros(len(lines))
        if lengths.max(initial=0) > MAX_SCORED_TOKENS:
            line = int(lengths.argmax()) + 1
            raise LongtailError(f"line {line} has over {MAX_SCORED_TOKENS:,} subwords")
        with self._running(search):
            order = np.argsort(lengths, kind="stable")
            for batch in cut_by_tokens(order, lengths, _SCORED_TOKENS_AT_ONCE):
                source, target = (self._tensor(text, batch) for text in (sources, targets))
                totals[batch] = self._log_probabilities(source, target).tolist()
        return list(map(ForcedScore, totals.tolist(), targets.lengths.tolist()))

    def _log_probabilities(self, source: Tensor, target: Tensor) -> Tensor:
        previous, by_model = F.pad(target[:, :-1], (1, 0), value=BOS).where(target != PAD, PAD), []
        for model, decoder in zip(self.models, self._decoders, strict=True):
            logits = decoder.projection(decoder(model.network.encoder(source), previous))
            by_model.append(logits.float().log_softmax(2).gather(2, target[..., None]).squeeze(2))
        return mean_of_probabilities(by_model).where(target != PAD, 0.0).sum(1)

    def _search(
        self, sources: list[Sequence[int]], search: Search, count: int, adjust: Adjustment | None
    ) -> list[list[Hypothesis]]:
        search = search.model_copy(update={"beam": max(search.beam, count)})
        ratio = fmean(own for model in self.models for own in model.length_ratios.values())

        def search_batch(source: Tensor) -> list[list[Hypothesis]]:
            scorer, limits = self._scorer(source, adjust), length_limits(source != PAD, ratio)
            return n_best_search(scorer, len(self._vocabulary), limits, search, count)

        with self._running(search):
            return in_batches(search_batch, sources, search.beam, self._device)

    def _scorer(self, source: Tensor, adjust: Adjustment | None) -> SearchScorer:
        members = [
            ModelScorer(decoder, model.network.encoder(source))
            for model, decoder in zip(self.models, self._decoders, strict=True)
        ]
        scorer = Ensemble(members) if len(members) > 1 else members[0]
        return Adjusted(scorer, adjust, source) if adjust else scorer

    def _encode_sources(self, lines: Sequence[str]) -> list[list[int]]:
        prepared = [self._first.source_text.prepare(line) for line in lines]
        return self._first.source_vocabulary.encode(prepared)

    def _tensor(self, text: EncodedText, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(text.padded(rows)).to(self._device)

    @contextmanager
    def _running(self, search: Search) -> Iterator[None]:
        for model in self.models:
            model.network.eval()
        with searching(self._device, search.precision):
            yield


def _vocabularies(model: TranslationModel) -> tuple[bytes, ...]:
    return tuple(
        v.serialised for v in (model.source_vocabulary, *model.target_vocabularies.values())
    )
