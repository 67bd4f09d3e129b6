"""Minimum Bayes risk selection, the baseline for MEMT."""

from collections.abc import Sequence
from functools import cache

from sacrebleu.metrics.bleu import BLEU

from longtail.evaluation.settings import bleu_tokeniser


@cache
def _sentence_bleu(language: str) -> BLEU:
    return BLEU(effective_order=True, tokenize=bleu_tokeniser(language))


def consensus(lines: Sequence[str], language: str) -> str:
    """The line with the highest mean BLEU against each of the others. The first wins a tie."""

    def agreement(own: int) -> float:
        others = (line for number, line in enumerate(lines) if number != own)
        return sum(_sentence_bleu(language).sentence_score(lines[own], [o]).score for o in others)

    return lines[max(range(len(lines)), key=agreement)]
