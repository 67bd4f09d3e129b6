"""A bidirectional GRU encoder and a conditional-GRU decoder (Sennrich et al. 2017).

`layers.py` says what each building block computes.
"""

import torch
from torch import Tensor, nn

from longtail.data.vocabulary import PAD
from longtail.models.interface import Decoder, DecoderState, Encoder, Memory
from longtail.models.layers import (
    Dropout,
    Linear,
    additive_attention,
    conditional_gru,
    for_product,
    gates,
    in_loop,
    is_tracing,
    linear,
    scan,
)
from longtail.models.settings import CgruSettings


def _initialise(module: nn.Module) -> None:
    for parameter in module.parameters():
        if parameter.dim() > 1:
            nn.init.kaiming_normal_(parameter)


class BiGruLayer(nn.Module):
    """Two GRUs, one of which reads each sentence from the left and the other from the right."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.rightward, self.leftward = nn.GRU(inputs, width), nn.GRU(inputs, width)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """Return the states of both GRUs side by side, [S, B, 2 * width], for [S, B, D] inputs."""
        # Each sentence is reversed within its own length, so that padding comes last both ways.
        positions = torch.arange(len(x), device=x.device)[:, None]
        opposite = (lengths - 1 - positions).where(positions < lengths, positions)
        rows = (opposite * len(lengths) + torch.arange(len(lengths), device=x.device)).flatten()

        def reverse(y: Tensor) -> Tensor:
            return y.flatten(0, 1).index_select(0, rows).view(y.shape)

        rightward = scan(self.rightward, x)
        leftward = reverse(scan(self.leftward, reverse(x)))
        return torch.cat([rightward, leftward], dim=2)


class BiGruEncoder(Encoder):
    """A stack of bidirectional GRU layers, whose top states are called the annotations."""

    def __init__(self, settings: CgruSettings, vocabulary_size: int) -> None:
        super().__init__()
        width = settings.encoder_width
        inputs = [settings.embedding] + [2 * width] * (settings.encoder_layers - 1)
        self.embedding = nn.Embedding(vocabulary_size, settings.embedding)
        self.layers = nn.ModuleList(BiGruLayer(size, width) for size in inputs)
        self.dropout = Dropout(settings.dropout)
        _initialise(self)

    def forward(self, source: Tensor) -> Memory:
        mask = source != PAD
        x = self.embedding(source.T)
        for layer in self.layers:
            x = layer(for_product(self.dropout(x)), mask.sum(1))
        return Memory(self.dropout(x.transpose(0, 1)), mask)


class CgruDecoder(Decoder):
    """A decoder with two GRU cells in each step, and attention to the source between them."""

    def __init__(self, settings: CgruSettings, vocabulary_size: int) -> None:
        super().__init__()
        annotation, width = 2 * settings.encoder_width, settings.decoder_width
        self.embedding = nn.Embedding(vocabulary_size, settings.embedding)
        self.initial = Linear(annotation, width)
        self.first_gru = nn.GRUCell(settings.embedding, width)
        self.key = Linear(annotation, annotation, bias=False)
        self.query = Linear(width, annotation, bias=False)
        self.energy = Linear(annotation, 1, bias=False)
        self.context = Linear(annotation, width, bias=False)
        self.second_gru = nn.GRUCell(width, width)
        self.output = Linear(width, settings.embedding)
        self.dropout = Dropout(settings.dropout)
        self.projection = Linear(settings.embedding, vocabulary_size)
        _initialise(self)

    def forward(self, memory: Memory, previous: Tensor) -> Tensor:
        return self.features(self.start(memory).advance_through(self.read(previous.T)))

    def start(self, memory: Memory) -> "_Recurrence":
        return _Recurrence(self, memory)

    def attention(self, memory: Memory, previous: Tensor) -> Tensor:
        recurrence, weights = self.start(memory), []
        for token in self.read(previous.T).unbind():
            weights.append(recurrence.attention_weights(token))
            recurrence.advance(token)
        return torch.stack(weights, dim=1)[None]

    def read(self, tokens: Tensor) -> Tensor:
        """Return the tokens' share of the first GRU's gates.

        It needs no earlier state, so training computes it for all positions at once.
        """
        return linear(self.embedding(tokens), self.first_gru.weight_ih, self.first_gru.bias_ih)

    def features(self, states: Tensor) -> Tensor:
        """Turn the decoder's states into the features that the projection takes."""
        return self.dropout(self.output(states).tanh())


class _Recurrence(DecoderState):
    """The part of the decoder that must run step by step, in training and in search alike."""

    def __init__(self, decoder: CgruDecoder, memory: Memory) -> None:
        annotations, mask = memory
        mean = (annotations * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        self.decoder = decoder
        self.state = decoder.initial(mean).tanh().float()  # [B * K, D]
        # The context projection is linear, so it can come before the weighted sum.
        annotations = for_product(annotations)
        self._attend_to(decoder.key(annotations), decoder.context(annotations), mask)
        first, second = decoder.first_gru, decoder.second_gru
        self.first_from_state = in_loop(first.weight_hh, first.bias_hh)
        self.query = in_loop(decoder.query.weight)
        self.second_from_input = in_loop(second.weight_ih, second.bias_ih)
        self.second_from_state = in_loop(second.weight_hh, second.bias_hh)

    def advance(self, token: Tensor) -> Tensor:
        """Take one step and return the new state. `token` is a result of `CgruDecoder.read`."""
        proposal = gates(token, self.first_from_state(self.state), self.state)
        context = self.attend(self.query(proposal))
        self.state = gates(
            self.second_from_input(context), self.second_from_state(proposal), proposal
        )
        return self.state

    def advance_through(self, tokens: Tensor) -> Tensor:
        """Return the [B, T, D] states that `advance` gives for T steps of tokens."""
        if not is_tracing():
            return torch.stack([self.advance(token) for token in tokens.unbind()], dim=1)
        # The same in one operation, for a GPU. A change to `advance` must be made there too.
        decoder = self.decoder
        cells, query = (decoder.first_gru, decoder.second_gru), decoder.query.weight
        vector = decoder.energy.weight[0]
        states = conditional_gru(tokens, self.state, self.source, cells, query, vector)
        return states.transpose(0, 1)

    def attention_weights(self, token: Tensor) -> Tensor:
        """Return the [B, S] weights that `advance` would give the source, with one hypothesis."""
        keys, _, mask = self.source
        proposal = gates(token, self.first_from_state(self.state), self.state)
        energies = (keys + self.query(proposal)[:, None]).tanh() @ self.decoder.energy.weight[0]
        return energies.float().masked_fill(~mask, -torch.inf).softmax(1)

    def step(self, previous: Tensor) -> Tensor:
        state = self.advance(self.decoder.read(previous.flatten()))
        return self.decoder.features(state).view(*previous.shape, -1)

    def keep_sentences(self, rows: Tensor) -> None:
        keys, values, mask = (tensor.index_select(0, rows) for tensor in self.source)
        self._attend_to(keys, values, mask)

    def keep_hypotheses(self, rows: Tensor) -> None:
        self.state = self.state.index_select(0, rows)

    def past(self) -> Tensor:
        return self.state

    def go_back(self, past: Tensor) -> None:
        self.state = past

    def _attend_to(self, keys: Tensor, values: Tensor, mask: Tensor) -> None:
        self.source = keys, values, mask
        self.attend = additive_attention(keys, values, mask, self.decoder.energy.weight[0])
