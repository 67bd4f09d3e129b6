"""The real positions of a padded batch as the rows of one matrix."""

import torch
import torch.nn.functional as F
from torch import Tensor


def rounded_up(rows: int, bits: int = 6, least: int = 4) -> int:
    """To `bits` significant bits. oneDNN compiles and keeps a kernel for every shape it meets."""
    step = max(1 << rows.bit_length() >> bits, least)
    return -(-rows // step) * step


class Packing:
    """Sentence i has rows starts[i] to starts[i + 1]. Filler rows follow the last sentence.

    On a GPU padding stays, since counting the real positions would stall the host.
    """

    def __init__(self, mask: Tensor) -> None:
        self.mask = mask  # [B, T]
        if mask.is_cpu:
            self.starts = F.pad(mask.sum(1).cumsum(0), (1, 0))
            self._real = mask.flatten().nonzero().squeeze(1)
            self._rows = F.pad(self._real, (0, rounded_up(len(self._real)) - len(self._real)))

    def pack(self, padded: Tensor) -> Tensor:
        """[B, T, ...] to [N, ...]"""
        flat = padded.flatten(0, 1)
        return flat.index_select(0, self._rows) if self.mask.is_cpu else flat

    def unpack(self, rows: Tensor) -> Tensor:
        """[N, D] to [B, T, D]"""
        if self.mask.is_cpu:
            padded = rows.new_zeros(self.mask.numel(), rows.size(1))
            rows = padded.index_copy_(0, self._real, rows[: len(self._real)])
        return torch.unflatten(rows, 0, self.mask.shape)

    def row_numbers(self) -> Tensor:
        """[B, T]: the row of each position, and -1 at padding."""
        kept = self.mask if self.mask.is_cpu else torch.ones_like(self.mask)
        return (kept.flatten().cumsum(0).view_as(kept) - 1).where(self.mask, -1)

    def is_real(self) -> Tensor:
        """[N]"""
        if self.mask.is_cpu:
            return torch.arange(len(self._rows)) < len(self._real)
        return self.mask.flatten()
