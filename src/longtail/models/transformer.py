"""The Transformer (Vaswani et al. 2017)."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from longtail.models.interface import Decoder, DecoderState, Encoder, Memory
from longtail.models.settings import TransformerSettings
from longtail.subwords.vocabulary import PAD


def sinusoids(start: int, length: int, width: int, device: torch.device) -> Tensor:
    """[length, width] position encodings: all the sines, then all the cosines."""
    positions = torch.arange(start, start + length, device=device)
    angles = positions[:, None] / 10_000 ** (torch.arange(0, width, 2, device=device) / width)
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def _linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Embedding(nn.Embedding):
    def __init__(self, size: int, settings: TransformerSettings) -> None:
        super().__init__(size, settings.width)
        nn.init.normal_(self.weight, std=settings.width**-0.5)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, tokens: Tensor, start: int = 0) -> Tensor:
        width = self.embedding_dim
        positions = sinusoids(start, tokens.size(1), width, tokens.device)
        return self.dropout(super().forward(tokens) * width**0.5 + positions)


class Attention(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.heads = settings.heads
        self.dropout = settings.attention_dropout
        self.query = _linear(settings.width, settings.width)
        self.key_value = _linear(settings.width, 2 * settings.width)
        self.output = _linear(settings.width, settings.width)

    def keys_values(self, x: Tensor) -> Tensor:
        """[B, S, D] to [B, 2, heads, S, D / heads]"""
        return self.key_value(x).unflatten(2, (2, self.heads, -1)).permute(0, 2, 3, 1, 4)

    def forward(self, x: Tensor, keys_values: Tensor, visible: Tensor | None) -> Tensor:
        queries = self.query(x).unflatten(2, (self.heads, -1)).transpose(1, 2)
        dropout = self.dropout if self.training else 0.0
        mixed = F.scaled_dot_product_attention(queries, *keys_values.unbind(1), visible, dropout)
        return self.output(mixed.transpose(1, 2).flatten(2))


class FeedForward(nn.Sequential):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__(
            _linear(settings.width, settings.feed_forward),
            nn.ReLU(),
            nn.Dropout(settings.activation_dropout),
            _linear(settings.feed_forward, settings.width),
        )


class Residual(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.pre_norm = settings.norm == "pre"
        self.norm = nn.LayerNorm(settings.width)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if self.pre_norm:
            return x + self.dropout(sublayer(self.norm(x)))
        return self.norm(x + self.dropout(sublayer(x)))


class EncoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.attention = Attention(settings)
        self.feed_forward = FeedForward(settings)
        self.residuals = nn.ModuleList(Residual(settings) for _ in range(2))

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        x = self.residuals[0](
            x, lambda y: self.attention(y, self.attention.keys_values(y), visible)
        )
        return self.residuals[1](x, self.feed_forward)


class DecoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.attention = Attention(settings)
        self.source_attention = Attention(settings)
        self.feed_forward = FeedForward(settings)
        self.residuals = nn.ModuleList(Residual(settings) for _ in range(3))

    def forward(self, x, attend_to_target, source, visible) -> Tensor:
        x = self.residuals[0](x, attend_to_target)
        x = self.residuals[1](x, lambda y: self.source_attention(y, source, visible))
        return self.residuals[2](x, self.feed_forward)


def _final_norm(settings: TransformerSettings) -> nn.Module:
    return nn.LayerNorm(settings.width) if settings.norm == "pre" else nn.Identity()


class TransformerEncoder(Encoder):
    def __init__(self, settings: TransformerSettings, vocabulary_size: int) -> None:
        super().__init__()
        self.embedding = Embedding(vocabulary_size, settings)
        self.layers = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.encoder_layers))
        self.norm = _final_norm(settings)

    def forward(self, source: Tensor) -> Memory:
        mask = source != PAD
        x = self.embedding(source)
        for layer in self.layers:
            x = layer(x, mask[:, None, None])
        return Memory(self.norm(x), mask)


class TransformerDecoder(Decoder):
    def __init__(self, settings: TransformerSettings, vocabulary_size: int) -> None:
        super().__init__()
        self.embedding = Embedding(vocabulary_size, settings)
        self.layers = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.decoder_layers))
        self.norm = _final_norm(settings)
        self.projection = nn.Linear(settings.width, vocabulary_size, bias=False)
        nn.init.normal_(self.projection.weight, std=settings.width**-0.5)

    def forward(self, memory: Memory, previous: Tensor) -> Tensor:
        length = previous.size(1)
        earlier = torch.ones(length, length, dtype=torch.bool, device=previous.device).tril()
        x = self.embedding(previous)
        for layer in self.layers:

            def attend(y, attention=layer.attention):
                return attention(y, attention.keys_values(y), earlier)

            source = layer.source_attention.keys_values(memory.states)
            x = layer(x, attend, source, memory.mask[:, None, None])
        return self.norm(x)

    def start(self, memory: Memory) -> DecoderState:
        sources = [layer.source_attention.keys_values(memory.states) for layer in self.layers]
        no_targets = [source[:, :, :, :0] for source in sources]
        return DecoderState([memory.mask[:, None, None], *sources], no_targets)

    def step(self, previous: Tensor, state: DecoderState) -> Tensor:
        visible, *sources = state.per_sentence
        targets = state.per_hypothesis
        x = self.embedding(previous.reshape(-1, 1), targets[0].size(3)).view(*previous.shape, -1)
        for i, layer in enumerate(self.layers):

            def attend(y, attention=layer.attention, i=i):
                single = y.flatten(0, 1)[:, None]
                targets[i] = torch.cat([targets[i], attention.keys_values(single)], dim=3)
                return attention(single, targets[i], None).view(y.shape)

            x = layer(x, attend, sources[i], visible)
        return self.norm(x)
