"""Turns the real positions of a padded batch into the rows of one matrix, and back."""

import torch
import torch.nn.functional as F
from torch import Tensor


def rounded_up(rows: int, bits: int = 6, least: int = 4) -> int:
    """Round a number of rows up to `bits` significant bits, in steps of at least `least`.

    This keeps shapes few, since oneDNN compiles and keeps a kernel for every shape it meets.
    """
    step = max(2 ** rows.bit_length() // 2**bits, least)
    return (rows + step - 1) // step * step


class Packing:
    """The correspondence between a padded [B, T] batch and N rows, one for each real position.

    On a CPU, sentence i has the rows from starts[i] up to starts[i + 1]. Filler rows follow the
    last sentence, to make N a round number. On a GPU the padding stays and N is B * T, since
    counting the real positions would stall the host.
    """

    def __init__(self, mask: Tensor) -> None:
        self.mask = mask  # [B, T], false at padding
        self._drops_padding = mask.is_cpu
        if self._drops_padding:
            self.starts = F.pad(mask.sum(1).cumsum(0), (1, 0))
            self._real = mask.flatten().nonzero().squeeze(1)
            fillers = rounded_up(len(self._real)) - len(self._real)
            self._rows = F.pad(self._real, (0, fillers))  # each filler repeats position 0

    def pack(self, padded: Tensor) -> Tensor:
        """Return the [N, ...] rows of a padded [B, T, ...] tensor."""
        flat = padded.flatten(0, 1)
        if self._drops_padding:
            return flat.index_select(0, self._rows)
        return flat.clone()  # for a view, torch.compile would compile the first layer again

    def unpack(self, rows: Tensor) -> Tensor:
        """Return [N, D] rows as a padded [B, T, D] tensor."""
        if self._drops_padding:
            padded = rows.new_zeros(self.mask.numel(), rows.size(1))
            rows = padded.index_copy_(0, self._real, rows[: len(self._real)])
        return torch.unflatten(rows, 0, self.mask.shape)

    def row_numbers(self) -> Tensor:
        """Return the row of each position as a [B, T] tensor, with -1 at padding."""
        kept = self.mask if self._drops_padding else torch.ones_like(self.mask)
        return (kept.flatten().cumsum(0).view_as(kept) - 1).where(self.mask, -1)

    def is_real(self) -> Tensor:
        """Return an [N] mask that is false for the rows that are filler or padding."""
        if self._drops_padding:
            return torch.arange(len(self._rows)) < len(self._real)
        return self.mask.flatten()
