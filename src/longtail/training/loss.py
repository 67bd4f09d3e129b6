"""The loss of one decoder on one batch, and the view of that batch that an objective gets.

Shapes: B sentences, S source and T target positions, D features, V target subwords.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from longtail.data.vocabulary import BOS, EOS, PAD, UNK
from longtail.errors import LongtailError
from longtail.kernels.divergence import (
    PairTerms,
    TaughtTerms,
    cross_entropies,
    paired_losses,
    taught_losses,
)
from longtail.kernels.loss import Terms, barred_by, projected_loss
from longtail.models.layers import Packing
from longtail.models.model import Model
from longtail.training.corpus import TrainingCorpus


def decoder_features(
    model: Model,
    source: Tensor,
    targets: Mapping[str, Tensor],
    word_dropout: float = 0.0,
    cutoff: float = 0.0,
) -> dict[str, Tensor]:
    """Return the [B, T, D] features of each decoder in `targets`, from one pass of the encoder.

    Each subword that the model reads becomes UNK with probability `word_dropout`, and has its
    embedding zeroed with probability `cutoff`.
    """
    embeddings = [model.encoder.embedding, *(model.decoders[name].embedding for name in targets)]
    with _cutting_off(embeddings, cutoff):
        memory, found = model.encoder(_with_unknowns(source, word_dropout)), {}
        for name, target in targets.items():
            previous = F.pad(target[:, :-1], (1, 0), value=BOS).where(target != PAD, PAD)
            found[name] = model.decoders[name](memory, _with_unknowns(previous, word_dropout))
    return found


def _with_unknowns(tokens: Tensor, rate: float) -> Tensor:
    if not rate:
        return tokens
    is_subword = (tokens != PAD) & (tokens != BOS) & (tokens != EOS)
    is_drawn = torch.rand(tokens.shape, device=tokens.device) < rate
    return tokens.masked_fill(is_subword & is_drawn, UNK)


@contextmanager
def _cutting_off(embeddings: Iterable[nn.Module], rate: float) -> Iterator[None]:
    def cut(module: nn.Module, tokens: Any, vectors: Tensor) -> Tensor:
        return vectors * (torch.rand_like(vectors[..., :1]) >= rate)

    with ExitStack() as hooks:
        for embedding in set(embeddings) if rate else ():
            hooks.enter_context(embedding.register_forward_hook(cut))
        yield


class Run(NamedTuple):
    """What made a batch's features."""

    model: Model
    decoder: str
    word_dropout: float = 0.0


class Teacher(Protocol):
    """A model as `longtail.load` returns it."""

    def network_for(self, corpus: TrainingCorpus) -> Model:
        """Return its network, with the one decoder, or refuse if it has other subwords."""


@dataclass
class DecoderBatch:
    """A batch with the decoder's predictions for it. Each is computed when it is first used."""

    source: Tensor  # [B, S] subword ids, ending in EOS and then padded
    target: Tensor  # [B, T] likewise
    features: Tensor  # [B, T, D], from which the output layer predicts each target subword
    projection: nn.Linear  # the output layer
    corpus: TrainingCorpus
    label_smoothing: float
    step: int  # the number of the update, from 1
    run: Run | None = None
    weights: Tensor = field(init=False)  # [B, T], from the objective's weights; 1 without any

    @property
    def mask(self) -> Tensor:
        """[B, T]: true at real target positions, and false at padding."""
        return self.target != PAD

    @property
    def source_mask(self) -> Tensor:
        return self.source != PAD

    @cached_property
    def logits(self) -> Tensor:
        """[B, T, V], in float32."""
        logits: Tensor = self.projection(self.features).float()
        return logits

    @cached_property
    def log_probs(self) -> Tensor:
        """[B, T, V]"""
        return self.logits.log_softmax(2)

    @cached_property
    def gold_log_probs(self) -> Tensor:
        """[B, T]: the log-probability of each target subword."""
        return self.log_probs.gather(2, self.target[..., None]).squeeze(2)

    @property
    def cross_entropy(self) -> Tensor:
        """[B, T]: the usual loss, with the study's label smoothing and with `weights`."""
        smoothing, barred = self.label_smoothing, barred_by(self.projection)
        return cross_entropies(self.log_probs, self.target, self.weights, smoothing, barred)

    def forward(
        self, source: Tensor | None = None, model: Teacher | None = None, cutoff: float = 0.0
    ) -> "DecoderBatch":
        """Run the model again with fresh dropout, and return a batch like this one.

        `source` takes the place of the batch's. A teacher as `model` runs without dropout or
        gradient. `cutoff` is the chance that a token's embedding is zeroed.
        """
        assert self.run
        source, run = self.source if source is None else source, self.run
        if model:
            network = model.network_for(self.corpus)
            network.to(self.target.device).eval().requires_grad_(False)
            run = Run(network, next(iter(network.decoders)))
        targets = {run.decoder: self.target}
        [features] = decoder_features(run.model, source, targets, run.word_dropout, cutoff).values()
        projection = run.model.decoders[run.decoder].projection
        again = replace(self, source=source, features=features, projection=projection)
        again.weights = self.weights
        return again

    def paired_loss(
        self,
        other: "DecoderBatch",
        share: float = 0.0,
        divergence: float = 0.0,
        reverse_divergence: float = 0.0,
    ) -> Tensor:
        """[B, T]: with p from this batch and q from another run of the same model, the loss

            (1 - share) CE(p) + share CE(q) + divergence KL(p || q) + reverse_divergence KL(q || p)

        It is much faster than the same sum written with `cross_entropy` and `log_probs`.
        """
        if other.projection is not self.projection:
            raise LongtailError("'paired_loss' is for two runs of one model; use their 'log_probs'")
        rows = Packing(self.mask)
        features = torch.stack([rows.pack(self.features), rows.pack(other.features)])
        terms = PairTerms(self.label_smoothing, share, divergence, reverse_divergence)
        targets, weights = rows.pack(self.target), rows.pack(self.weights)
        losses = paired_losses(features, self.projection, targets, weights, terms)
        return rows.unpack(losses[:, None]).squeeze(2)

    def taught_loss(
        self, taught: "DecoderBatch", likelihood: float, divergence: float, temperature: float = 1.0
    ) -> Tensor:
        """[B, T]: with p from a teacher's batch and q from this one, the loss

            likelihood CE(q) + divergence KL(p || q)

        In the divergence, both are at the `temperature`. It is fast as `paired_loss` is.
        """
        rows = Packing(self.mask)
        with torch.no_grad():
            logits = taught.projection(rows.pack(taught.features))
        terms = TaughtTerms(self.label_smoothing, likelihood, divergence, temperature)
        features, targets, weights = map(rows.pack, (self.features, self.target, self.weights))
        losses = taught_losses(features, self.projection, logits, targets, weights, terms)
        return rows.unpack(losses[:, None]).squeeze(2)


BatchFunction = Callable[[DecoderBatch], Tensor]


@dataclass(frozen=True)
class DecoderLoss:
    """An objective, made ready for one decoder.

    Unless `position_losses` replaces it, the loss of a position with the gold probability p is

        (1 - smoothing) w f (-log p) + smoothing mean(-log p over V) - entropy_alpha H

    where w is the position's weight, f = (1 - p)^focal_gamma + focal_offset carries no gradient,
    and H is the entropy. This is the fused loss, which never holds all the logits at once.
    """

    terms: Terms
    token_weights: Tensor | None = None  # [V]
    weight_dropout: float = 0.0  # the chance that a position's weight falls back to 1
    share: float = 1.0  # this decoder's part in the loss of a model with several
    position_weights: BatchFunction | None = None
    position_losses: BatchFunction | None = None
    corpus: TrainingCorpus | None = None  # those two functions need it
    helpers: nn.ModuleDict = field(default_factory=nn.ModuleDict)  # trained with the model

    def loss(
        self,
        features: Tensor,
        projection: nn.Linear,
        targets: Tensor,
        source: Tensor | None = None,
        step: int = 0,
        run: Run | None = None,
    ) -> Tensor:
        """Return the loss summed over the real positions of [B, T] targets."""
        rows = Packing(targets != PAD)
        gold = rows.pack(targets)
        if self.position_weights or self.position_losses:
            assert self.corpus
            assert source is not None
            smoothing = self.terms.smoothing
            batch = DecoderBatch(
                source, targets, features, projection, self.corpus, smoothing, step, run
            )
            batch.weights = self._weights(targets)
            if self.position_weights:
                factors = _for_each_position(self.position_weights(batch), batch, "weights")
                batch.weights = batch.weights * factors.detach()
            if self.position_losses:
                return _for_each_position(self.position_losses(batch), batch, "loss").sum()
            weights = rows.pack(batch.weights)
        else:
            weights = self._weights(gold)
        gold = gold.where(rows.is_real(), -1)
        return projected_loss(rows.pack(features), projection, gold, weights, self.terms)

    def _weights(self, targets: Tensor) -> Tensor:
        if self.token_weights is None:
            return torch.ones_like(targets, dtype=torch.float32)
        weights = self.token_weights[targets]
        if self.weight_dropout:
            weights = weights.masked_fill(torch.rand_like(weights) < self.weight_dropout, 1.0)
        return weights


def _for_each_position(values: Tensor, batch: DecoderBatch, method: str) -> Tensor:
    """Zero the padding. A sum or a mean is refused, as it would be scaled wrongly unseen."""
    shape = batch.target.shape
    allowed = [shape, (len(batch.target), 1)] if method == "weights" else [shape]
    if not isinstance(values, Tensor) or values.shape not in allowed:
        found = list(values.shape) if isinstance(values, Tensor) else type(values).__name__
        raise LongtailError(
            f"the objective's '{method}' must return a tensor with a value for each target "
            f"position, here of the shape {list(shape)}, not {found}"
        )
    return values.float().where(batch.mask, 0.0)


LIKELIHOOD = DecoderLoss(Terms())
