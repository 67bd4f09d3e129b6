"""A lexical module (Nguyen and Chiang 2018): a short way from the source's words to the output.

A deep network tends to write what fits the context, and a rare source word is lost on the way.
This module attends to the source's bare embeddings, and adds what it finds to the features:

    f = tanh(attention-weighted mean of the embeddings)
    features + gain sigmoid(w features) (f + tanh(W f))

The paper gives the sum an output layer of its own. Here it goes through the decoder's, so with tied
embeddings f raises the very subword that is attended to. That makes it a copy mechanism too.
"""

import torch
from torch import Tensor, nn

from longtail.models.layers import Linear, Module, Packing, attention, cached_attention, for_product

_FIRST_GAIN = 0.6


class LexicalModule(Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key = Linear(width, width), Linear(width, width, bias=False)
        self.hidden = Linear(width, width, bias=False)
        self.gate = Linear(width, 1)
        self.gain = nn.Parameter(torch.full((width,), _FIRST_GAIN))

    def source(self, states: Tensor, embeddings: Tensor) -> Tensor:
        """Return the [M, 2D] keys and values of the encoder's rows."""
        return torch.cat([self.key(states), for_product(embeddings)], dim=1)

    def forward(self, x: Tensor, rows: Packing, source: Tensor, source_rows: Packing) -> Tensor:
        """Return the [N, D] features of whole sentences, with the module's part added."""
        return self._added(x, attention(self.query(x), source, rows, source_rows, 1, False, 0.0))

    def recall(self, x: Tensor, source: Tensor, rows: Tensor) -> Tensor:
        """Return the same for one step of a search."""
        return self._added(x, cached_attention(self.query(x), source, rows, 1))

    def _added(self, x: Tensor, attended: Tensor) -> Tensor:
        f = attended.tanh()
        return x + self.gain * self.gate(x).sigmoid() * (f + self.hidden(f).tanh())
