"""Translation of whole texts, one line out for each line in."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from longtail.decoding.search import beam_search
from longtail.decoding.settings import Search
from longtail.models.folder import TranslationModel
from longtail.models.hardware import autocast, choose_dtype
from longtail.models.layers import frozen_weights
from longtail.models.model import Model
from longtail.subwords.batching import cut_by_tokens
from longtail.subwords.encoded import EncodedText

log = logging.getLogger(__name__)

MAX_SOURCE_TOKENS = 400
BATCH_TOKENS = 32_768  # source tokens, times the beam


def translate(
    model: TranslationModel, lines: Sequence[str], search: Search
) -> dict[str, list[str]]:
    """Return each decoder's translations of raw lines, as raw lines."""
    sources = model.source_vocabulary.encode([model.source_text.prepare(line) for line in lines])
    return translate_encoded(model, sources, search)


def translate_encoded(
    model: TranslationModel, sources: Sequence[Sequence[int]], search: Search
) -> dict[str, list[str]]:
    """Return each decoder's translations of source ids, as raw lines."""
    parts, owners = split_long_sources(sources)
    translations = {}
    for name, outputs in search_all(model.network, parts, model.length_ratios, search).items():
        joined: list[list[int]] = [[] for _ in sources]
        for line, output in zip(owners, outputs, strict=True):
            joined[line] += output
        decode = model.target_vocabularies[name].decode
        translations[name] = [model.target_text.restore(decode(ids)) for ids in joined]
    return translations


def split_long_sources(sources: Sequence[Sequence[int]]) -> tuple[list[Sequence[int]], list[int]]:
    """Return the parts to translate, and the line of each. An empty source has no parts."""
    parts, owners = [], []
    for line, source in enumerate(sources):
        if len(source) > MAX_SOURCE_TOKENS:
            message = "line %d has %d subwords; translating it in parts of %d"
            log.warning(message, line + 1, len(source), MAX_SOURCE_TOKENS)
        for start in range(0, len(source), MAX_SOURCE_TOKENS):
            parts.append(source[start : start + MAX_SOURCE_TOKENS])
            owners.append(line)
    return parts, owners


def length_limits(source_mask: torch.Tensor, length_ratio: float) -> torch.Tensor:
    """Allow twice the expected length, which is large where the target's subwords are small."""
    return (2 * length_ratio * source_mask.sum(1)).long() + 10


def search_all(
    network: Model,
    sources: Sequence[Sequence[int]],
    length_ratios: Mapping[str, float],
    search: Search,
) -> dict[str, list[list[int]]]:
    """Return target ids in the order of `sources`. The decoders share each batch's encoder pass."""
    network.eval()
    text = EncodedText.from_ids(sources)
    lengths = text.lengths
    outputs: dict[str, list[list[int]]] = {name: [[]] * len(text) for name in network.decoders}
    order = np.argsort(lengths, kind="stable")
    with frozen_weights(), autocast(network.device, choose_dtype(search.precision, network.device)):
        for batch in cut_by_tokens(order, lengths, BATCH_TOKENS // search.beam):
            memory = network.encoder(torch.from_numpy(text.padded(batch)).to(network.device))
            for name, decoder in network.decoders.items():
                limits = length_limits(memory.mask, length_ratios[name])
                for row, found in zip(
                    batch, beam_search(decoder, memory, limits, search), strict=True
                ):
                    outputs[name][row] = found.tokens
    return outputs
