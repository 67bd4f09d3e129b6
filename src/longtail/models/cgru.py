"""A bidirectional GRU encoder and a conditional-GRU decoder (Sennrich et al. 2017)."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from longtail.models.interface import Decoder, DecoderState, Encoder, Memory
from longtail.models.settings import CgruSettings
from longtail.subwords.vocabulary import PAD


def _initialise(module: nn.Module) -> None:
    for parameter in module.parameters():
        if parameter.dim() > 1:
            nn.init.kaiming_normal_(parameter)


class BiGruEncoder(Encoder):
    def __init__(self, settings: CgruSettings, vocabulary_size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, settings.embedding)
        self.gru = nn.GRU(
            settings.embedding,
            settings.encoder_width,
            settings.encoder_layers,
            batch_first=True,
            bidirectional=True,
            dropout=settings.dropout if settings.encoder_layers > 1 else 0.0,
        )
        self.dropout = nn.Dropout(settings.dropout)
        _initialise(self)

    def forward(self, source: Tensor) -> Memory:
        mask = source != PAD
        x = self.dropout(self.embedding(source))
        packed = pack_padded_sequence(x, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
        annotations, _ = pad_packed_sequence(self.gru(packed)[0], True, total_length=mask.size(1))
        return Memory(self.dropout(annotations), mask)


class CgruDecoder(Decoder):
    def __init__(self, settings: CgruSettings, vocabulary_size: int) -> None:
        super().__init__()
        annotation, width = 2 * settings.encoder_width, settings.decoder_width
        self.embedding = nn.Embedding(vocabulary_size, settings.embedding)
        self.initial = nn.Linear(annotation, width)
        self.first_gru = nn.GRUCell(settings.embedding, width)
        self.key = nn.Linear(annotation, annotation, bias=False)
        self.query = nn.Linear(width, annotation, bias=False)
        self.energy = nn.Linear(annotation, 1, bias=False)
        self.context = nn.Linear(annotation, width, bias=False)
        self.second_gru = nn.GRUCell(width, width)
        self.output = nn.Linear(width, settings.embedding)
        self.dropout = nn.Dropout(settings.dropout)
        self.projection = nn.Linear(settings.embedding, vocabulary_size)
        _initialise(self)

    def forward(self, memory: Memory, previous: Tensor) -> Tensor:
        state = self.start(memory)
        return torch.cat([self.step(token, state) for token in previous.split(1, dim=1)], dim=1)

    def start(self, memory: Memory) -> DecoderState:
        annotations, mask = memory
        mean = (annotations * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return DecoderState([annotations, self.key(annotations), mask], [self.initial(mean).tanh()])

    def step(self, previous: Tensor, state: DecoderState) -> Tensor:
        annotations, keys, mask = state.per_sentence
        proposal = self.first_gru(self.embedding(previous.flatten()), *state.per_hypothesis)
        queries = self.query(proposal).view(*previous.shape, 1, -1)  # [B, K, 1, D]
        energies = self.energy((keys[:, None] + queries).tanh()).squeeze(3)  # [B, K, S]
        attention = energies.masked_fill(~mask[:, None], -torch.inf).softmax(2)
        hidden = self.second_gru(self.context(attention @ annotations).flatten(0, 1), proposal)
        state.per_hypothesis = [hidden]
        features: Tensor = self.dropout(self.output(hidden).tanh())
        return features.view(*previous.shape, -1)
