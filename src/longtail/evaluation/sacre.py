"""How sacreBLEU's metrics are made, asked for each sentence's statistics, and signed."""

from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU

from longtail.errors import LongtailError

References = Sequence[Sequence[str]]  # [reference][sentence]

_SENTENCES_AT_ONCE = 100  # the n-grams of one reference take some 70 kB


def missing_if_empty(references: References) -> list[list[str]]:
    """Return the references with None for each empty line, unless all of a sentence's are.

    sacreBLEU takes "" for a real reference, whose length would cancel the brevity penalty.
    """
    rows = [
        [line or None for line in row] if any(row) else row for row in zip(*references, strict=True)
    ]
    return [list(reference) for reference in zip(*rows, strict=True)]


def first_present(references: References) -> list[str]:
    """Return each sentence's first reference that is not empty."""
    return [next(filter(None, row), "") for row in zip(*references, strict=True)]


def sentence_statistics(metric: Metric, lines: Sequence[str], references: References) -> list[Any]:
    """Return a row for each sentence, without keeping the n-grams of all the references."""
    rows = []
    for start in range(0, len(lines), _SENTENCES_AT_ONCE):
        part = slice(start, start + _SENTENCES_AT_ONCE)
        present = missing_if_empty([reference[part] for reference in references])
        rows += metric._extract_corpus_statistics(lines[part], present)
    return rows


def signature_of(metric: Metric, references: References) -> str:
    counts = {sum(map(bool, row)) or len(row) for row in zip(*references, strict=True)}
    metric.num_refs = counts.pop() if len(counts) == 1 else -1  # which it signs as "var"
    return str(metric.get_signature())


def bleu_with(tokeniser: str, lowercase: bool) -> BLEU:
    """Return BLEU with any of sacreBLEU's tokenisers, or say what that one lacks."""
    names = {name.lower(): name for name in BLEU.TOKENIZERS}
    if not (name := names.get(tokeniser.lower())):
        raise LongtailError(
            f"sacreBLEU has no tokeniser '{tokeniser}'; it has {', '.join(BLEU.TOKENIZERS)}"
        )
    try:
        return BLEU(lowercase, force=True, tokenize=name)
    except (RuntimeError, OSError) as error:
        if name.endswith("-mecab"):
            extra = name.removesuffix("-mecab")
            raise LongtailError(
                f"the tokeniser {name} needs MeCab: pip install 'sacrebleu[{extra}]'"
            ) from None
        raise LongtailError(
            f"the tokeniser {name} needs a model, which sacreBLEU downloads once into "
            f"~/.sacrebleu/models (or $SACREBLEU/models), and that failed: {error}"
        ) from None
