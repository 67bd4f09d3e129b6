"""Batched beam search, with its limits on length and memory.

Shapes: B open sentences, with K hypotheses each.
"""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from longtail.data.encoded import EncodedText, Indices
from longtail.data.vocabulary import BOS, EOS, PAD
from longtail.decoding.scorers import ModelScorer, OnDevice, Rewards, SearchScorer, WithUnknown
from longtail.decoding.settings import Search, SearchPrecision
from longtail.errors import LongtailError
from longtail.kernels.pytorch import HAS_FAST_INTEGERS
from longtail.models.folder import TranslationModel
from longtail.models.hardware import autocast, choose_dtype, is_out_of_memory, return_freed_memory
from longtail.models.interface import Decoder, Memory
from longtail.models.layers import frozen_weights, rounded_up
from longtail.models.model import Model

log = logging.getLogger(__name__)

MAX_SOURCE_TOKENS = 400
BATCH_TOKENS = {"cpu": 32_768, "cuda": 262_144}  # source tokens, times the beam
_FEWEST_TOKENS = 32  # that a source counts as, since its logits are as large however short it is
_MANY_SOURCES = 1500  # fewer take too few batches for the gaps in memory to add up
SECONDS_BETWEEN_REPORTS = 10

Found = TypeVar("Found")


class Hypothesis(NamedTuple):
    tokens: list[int]  # without EOS
    score: float


def beam_search(
    decoder: Decoder, memory: Memory, limits: Tensor, settings: Search, with_unknown: bool = False
) -> list[Hypothesis]:
    """Return one decoder's best translation of each sentence."""
    size = decoder.projection.out_features
    scorer: SearchScorer = ModelScorer(decoder, memory)
    if with_unknown:
        scorer = WithUnknown(scorer)
    return [best for [best] in n_best_search(scorer, size, limits, settings)]


def n_best_search(
    scorer: SearchScorer, vocabulary_size: int, limits: Tensor, settings: Search, count: int = 1
) -> list[list[Hypothesis]]:
    """Return up to `count` translations of each sentence, the best first.

    Each has from 2 to `limits` tokens, with its EOS. A sentence leaves the batch once `beam`
    hypotheses have ended, or no open one can enter its list. It is an error if none of its
    hypotheses ends with a finite score.
    """
    if not limits.is_cpu:
        scorer, limits = OnDevice(scorer, limits.device), limits.cpu()
    beam, penalty = settings.beam, settings.length_penalty
    found: list[list[Hypothesis]] = [[] for _ in limits]
    sentences = torch.arange(len(limits))  # [B]
    tokens = torch.full((len(limits), 1, 1), BOS)  # [B, K, length]
    scores = torch.zeros(len(limits), 1)  # [B, K]
    best_scores = torch.full((len(limits), count), -torch.inf)  # [B, count]
    ended, is_copy = torch.zeros_like(limits), torch.zeros_like(limits, dtype=torch.bool)  # [B]

    while len(sentences):
        length = tokens.size(2)
        # EOS cannot come first, and is all that can come at the limit.
        first = EOS + 1 if length == 1 else EOS
        ends = torch.where(limits > length, vocabulary_size, EOS + 1)
        ends = ends.repeat_interleave(tokens.size(1))
        # Twice the beam, so that it is still full after those that end here have left.
        log_p, words, rewards = scorer.options(tokens, min(2 * beam, vocabulary_size), first, ends)
        check_scores(log_p)
        totals = (scores.view(-1, 1) + log_p).view(len(sentences), -1)  # [B, K * W]
        merits, chosen = _merits(totals, rewards).topk(min(2 * beam, totals.size(1)))
        parents, words = chosen // log_p.size(1), words.view_as(totals).gather(1, chosen)
        earned, most_earned = _final_rewards(rewards, chosen[:, :beam], penalty)
        totals = totals.gather(1, chosen)

        ending = ((words == EOS) & totals.isfinite())[:, :beam]
        ended += ending.sum(1)
        finals = (totals[:, :beam] / length**penalty + earned).where(ending, -torch.inf)
        rows, ranks = ((finals > best_scores[:, -1:]) & ~is_copy[:, None]).nonzero().unbind(1)
        winners = tokens[rows, parents[rows, ranks], 1:]
        for sentence, ids, score in zip(
            sentences[rows].tolist(), winners.tolist(), finals[rows, ranks].tolist(), strict=True
        ):
            found[sentence].append(Hypothesis(ids, score))
        best_scores = torch.cat([best_scores, finals], dim=1).topk(count).values

        _, ranks = merits.masked_fill(words == EOS, -torch.inf).topk(min(beam, totals.size(1)))
        scores = totals.masked_fill(words == EOS, -torch.inf).gather(1, ranks)
        can_win = scores.amax(1) / limits**penalty + most_earned > best_scores[:, -1]
        rows = (can_win & (ended < beam) & ~is_copy).nonzero().squeeze(1)
        # Copies of an open sentence fill the batch up to a round size.
        size = min(rounded_up(len(rows), bits=4, least=1), len(sentences))
        is_copy = torch.arange(size) >= len(rows)
        rows = torch.cat([rows, rows[:1].expand(size - len(rows))]) if size else rows
        origins = rows[:, None] * tokens.size(1) + parents.gather(1, ranks)[rows]  # [B, K]
        words = words.gather(1, ranks)[rows]
        tokens = torch.cat([tokens.flatten(0, 1)[origins], words[..., None]], dim=2)
        scorer.keep_hypotheses(origins.flatten())
        if not torch.equal(sentences[rows], sentences):
            scorer.keep_sentences(rows)
            sentences, scores, limits = sentences[rows], scores[rows], limits[rows]
            best_scores, ended = best_scores[rows], ended[rows]
    if not all(found):
        raise LongtailError(
            "the search found no translation of a sentence, as every hypothesis scored minus "
            "infinity; a decoding must leave some subword, and the end of the sentence, possible"
        )
    return [sorted(hypotheses, key=lambda h: -h.score)[:count] for hypotheses in found]


def check_scores(log_probs: Tensor) -> None:
    """Refuse NaN, which outranks every number, and so would cut a translation short unseen."""
    if log_probs.isnan().any():
        raise LongtailError(
            "the model's scores are not numbers (NaN). If the precision is fp16, the model "
            "overflows in it: use bf16 or fp32. Otherwise its weights are damaged"
        )


def _merits(totals: Tensor, rewards: Rewards | None) -> Tensor:
    """Return what the beam is chosen by.

    Hypotheses that take a reward early would crowd out those that wait for its proper place. So the
    best by log-probability alone get a turn for every two of the best with their rewards.

    Where terms are required, options are put in banks by how much of them they have, and the banks
    take turns (Post and Vilar 2018). So some hypotheses always go for the terms.
    """
    if not rewards:
        return totals
    merits = totals + rewards.earned.view_as(totals)
    if rewards.banks is None:
        turns = torch.minimum(_ranks(merits), 2 * _ranks(totals) + 0.5)
        return -turns.where(totals.isfinite(), torch.inf)
    banks = rewards.banks.view_as(totals).where(merits.isfinite(), 0.0)
    # The furthest have a bank to themselves, so a costly term is finished and not begun for ever.
    banks = banks.where(banks == banks.amax(1, keepdim=True), banks.floor())
    order = merits.argsort(dim=1, descending=True, stable=True)
    in_order, by_bank = banks.gather(1, order).sort(dim=1, stable=True)
    places = torch.arange(totals.size(1), device=totals.device)
    turns = (places - torch.searchsorted(in_order, in_order)).to(totals)
    turns = torch.empty_like(turns).scatter_(1, order.gather(1, by_bank), turns)
    return (banks / (banks.amax(1, keepdim=True) + 1) - turns).where(merits.isfinite(), -torch.inf)


def _ranks(scores: Tensor) -> Tensor:
    return scores.argsort(dim=1, descending=True, stable=True).argsort(dim=1)


def _final_rewards(
    rewards: Rewards | None, chosen: Tensor, penalty: float
) -> tuple[Tensor | float, Tensor | float]:
    """Return what the chosen options add to their scores if they end, and the most that any can."""
    if not rewards:
        return 0.0, 0.0
    scale = rewards.expected_lengths**penalty
    return rewards.earned.view(len(chosen), -1).gather(1, chosen) / scale[
        :, None
    ], rewards.most / scale


def in_batches(
    search: Callable[[Tensor], Sequence[Found]],
    sources: Sequence[Sequence[int]],
    beam: int,
    device: torch.device,
) -> list[Found]:
    """Return what `search` finds for each source, in order. It is given padded [B, S] ids."""
    text = EncodedText.from_ids(sources)

    def search_rows(rows: Indices) -> Sequence[Found]:
        return search(torch.from_numpy(text.padded(rows)).to(device))

    found = rows_in_batches(search_rows, np.arange(len(text)), text.lengths, beam, device)
    return [found[row] for row in range(len(sources))]


def rows_in_batches(
    search: Callable[[Indices], Sequence[Found]],
    rows: Indices,
    lengths: Indices,
    beam: int,
    device: torch.device,
) -> dict[int, Found]:
    """Return what `search` finds for each of these rows of a text.

    It is given batches of rows, which shrink if memory runs out. The longest go first, so that the
    few which are left over for the last batch take the fewest steps.
    """
    waiting = rows[np.argsort(-lengths[rows], kind="stable")]
    budget = BATCH_TOKENS[device.type] // beam
    sizes = lengths.clip(min=_FEWEST_TOKENS)
    found: dict[int, Found] = {}
    reported = time.monotonic()
    while len(waiting):
        if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
            log.info("searched %s of %s sentences", f"{len(found):,}", f"{len(rows):,}")
            reported = time.monotonic()
        batch = waiting[: max(1, budget // sizes[waiting[0]])]
        try:
            found.update(zip(batch.tolist(), search(batch), strict=True))
        except (RuntimeError, MemoryError) as error:
            if len(batch) == 1 or not is_out_of_memory(error):
                raise
            budget = len(batch) * int(sizes[batch[0]]) // 2
            log.info("out of memory; going on in batches of %d source tokens", budget)
        else:
            waiting = waiting[len(batch) :]
        if len(rows) >= _MANY_SOURCES:
            return_freed_memory()
    return found


def translate_encoded(
    model: TranslationModel, sources: Sequence[Sequence[int]], search: Search
) -> dict[str, list[str]]:
    """Return each decoder's translations of source ids as raw lines, as a training validates."""
    parts, owners = split_long_sources(sources, model.network.longest)
    translations = {}
    for name, outputs in search_all(model.network, parts, model.length_ratios, search).items():
        joined: list[list[int]] = [[] for _ in sources]
        for line, output in zip(owners, outputs, strict=True):
            joined[line] += output
        decode = model.target_vocabularies[name].decode
        lines = (model.target_text.restore(decode(ids)) for ids in joined)
        translations[name] = [model.restore_characters(line, "") for line in lines]
    return translations


def split_long_sources(
    sources: Sequence[Sequence[int]], longest: int | None = None
) -> tuple[list[Sequence[int]], list[int]]:
    """Return the parts to translate, and the line of each. An empty source has no parts.

    `longest` is the model's own limit, if it has one.
    """
    parts, owners, most = [], [], min(longest or MAX_SOURCE_TOKENS, MAX_SOURCE_TOKENS)
    for line, source in enumerate(sources):
        for start in range(0, len(source), most):
            parts.append(source[start : start + most])
            owners.append(line)
    return parts, owners


def warn_of_cut_outputs(found: Sequence[Hypothesis], longest: int | None) -> None:
    if longest and (cut := sum(len(best.tokens) >= longest for best in found)):
        message = "warning: %d of %d translations were cut at the model's limit of %d subwords"
        log.warning(message, cut, len(found), longest)


def within(limits: torch.Tensor, longest: int | None) -> torch.Tensor:
    """Lower the limits of a search, which count EOS, to what the model can write."""
    return limits.clamp(max=longest + 1) if longest else limits


def length_limits(source_mask: torch.Tensor, length_ratio: float) -> torch.Tensor:
    return limits_of_lengths(source_mask.sum(1), length_ratio)


def limits_of_lengths(source_lengths: torch.Tensor, length_ratio: float) -> torch.Tensor:
    """Allow twice the expected length, which is large where the target's subwords are small."""
    return (2 * length_ratio * source_lengths).long() + 10


def search_all(
    network: Model,
    sources: Sequence[Sequence[int]],
    length_ratios: Mapping[str, float],
    search: Search,
) -> dict[str, list[list[int]]]:
    """Return target ids in the order of `sources`. The decoders share each batch's encoder pass."""
    network.eval()

    def search_batch(source: torch.Tensor) -> list[tuple[Hypothesis, ...]]:
        memory, by_decoder = network.encoder(source), []
        for name, decoder in network.decoders.items():
            limits = within(length_limits(source != PAD, length_ratios[name]), network.longest)
            by_decoder.append(beam_search(decoder, memory, limits, search, network.writes_unknown))
        return list(zip(*by_decoder, strict=True))

    with searching(network.device, search.precision, network.fits_fp16):
        weight = search.beam * network.search_weight
        found = in_batches(search_batch, sources, weight, network.device)
    warn_of_cut_outputs([best for sentence in found for best in sentence], network.longest)
    return {name: [row[i].tokens for row in found] for i, name in enumerate(network.decoders)}


@contextmanager
def searching(
    device: torch.device, precision: SearchPrecision, fits_fp16: bool = True
) -> Iterator[None]:
    """Run models without gradients and in this precision, on weights that do not change."""
    if precision == "int8" and device.type != "cpu":
        raise LongtailError("'precision: int8' is for CPUs; set the device to cpu, or use bf16")
    if precision == "int8" and not HAS_FAST_INTEGERS:
        _warn_of_slow_integers()
    dtype = choose_dtype("fp32" if precision == "int8" else precision, device, fits_fp16)
    with frozen_weights(int8=precision == "int8"), autocast(device, dtype):
        yield


@cache
def _warn_of_slow_integers() -> None:
    log.warning("warning: this processor lacks AVX-512 VNNI, so int8 is slower on it than fp32")
