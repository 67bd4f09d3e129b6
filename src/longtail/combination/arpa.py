"""Language models in the ARPA format."""

import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from longtail.combination.compiled import Array
from longtail.combination.language_model import SPECIAL_WORDS, LanguageModel, Ngrams
from longtail.errors import LongtailError
from longtail.lines import read_lines, write_lines

ARPA_FILE = "model.arpa"

_UNLISTED_LOG_P = -10.0  # of <unk>, <s> or </s>, in a file that lacks one


def write_arpa(model: LanguageModel, path: Path) -> None:
    def lines() -> Iterator[str]:
        yield "\\data\\"
        yield from (f"ngram {n}={len(order.word)}" for n, order in enumerate(model.orders, 1))
        words, texts = list(model.ids), [""]
        for n, order in enumerate(model.orders, 1):
            yield f"\n\\{n}-grams:"
            pairs = zip(order.context.tolist(), order.word.tolist(), strict=True)
            texts = [f"{texts[context]} {words[word]}".lstrip(" ") for context, word in pairs]
            has_backoff = n < len(model.orders)
            for text, log_p, backoff in zip(texts, order.log_p, order.backoff, strict=True):
                entry = f"{log_p:.7g}\t{text}"
                yield f"{entry}\t{backoff:.7g}" if has_backoff else entry
        yield "\n\\end\\"

    write_lines(path, lines())


@dataclass
class _Section:
    """The n-grams of one order in flat arrays, with their line numbers for error messages."""

    words: "array[int]" = field(default_factory=lambda: array("i"))
    numbers: "array[float]" = field(default_factory=lambda: array("d"))  # log p, back-off
    lines: "array[int]" = field(default_factory=lambda: array("q"))


def read_arpa(path: Path) -> LanguageModel:
    ids = {word: number for number, word in enumerate(SPECIAL_WORDS)}
    orders: list[Ngrams] = []
    keys: list[Array] = []  # for each order, sorted: context * len(ids) + last word
    for n, section in enumerate(_sections(path, ids), 1):
        grams = np.asarray(section.words, np.int64).reshape(-1, n)
        numbers = np.asarray(section.numbers).reshape(-1, 2)
        context = np.zeros(len(grams), np.int64)
        if n == 1:
            listed, numbers = numbers, np.tile([_UNLISTED_LOG_P, 0], (len(ids), 1))
            numbers[grams[:, 0]] = listed
            grams, context = np.arange(len(ids))[:, None], np.zeros(len(ids), np.int64)
        # Find each n-gram's context in the order below, one word at a time.
        for known, column in zip(keys, grams.T, strict=False):
            wanted = context * len(ids) + column
            context = np.searchsorted(known, wanted)
            missing = np.flatnonzero(np.append(known, -1)[context] != wanted)
            if len(missing):
                line = section.lines[missing[0]]
                raise LongtailError(f"{path}, line {line}: its context is not listed")
        own_keys = context * len(ids) + grams[:, -1]
        order = np.argsort(own_keys, kind="stable")
        keys.append(own_keys[order])
        orders.append(Ngrams(context[order], grams[order, -1], *numbers[order].T))
    return LanguageModel.of(ids, orders)


def _sections(path: Path, ids: dict[str, int]) -> list[_Section]:
    """Return a section for each order of an ARPA file, and add its words to `ids`."""
    declared: list[int] = []
    sections: list[_Section] = []
    for number, line in enumerate(read_lines(path), 1):
        fields, n = re.findall(r"[^ \t]+", line), len(sections)
        if fields == ["\\end\\"]:
            break
        if fields == [f"\\{n + 1}-grams:"]:
            sections.append(_Section())
        elif not n:
            declared += map(int, re.findall(r"^ngram +\d+ *= *(\d+)", line))
        elif fields:
            try:
                [backoff] = fields[n + 1 :] or ["0"]
                numbers = [max(float(text), -99) for text in (fields[0], backoff)]
                if n == 1:
                    words = [ids.setdefault(word, len(ids)) for word in fields[1:2]]
                else:
                    words = [ids[word] for word in fields[1 : n + 1]]
                is_whole = len(words) == n and math.isfinite(sum(numbers))
            except (ValueError, KeyError):
                is_whole = False
            if not is_whole:
                raise LongtailError(f"{path}, line {number}: not an ARPA {n}-gram of listed words")
            sections[-1].words.extend(words)
            sections[-1].numbers.extend(numbers)
            sections[-1].lines.append(number)
    if not declared:
        raise LongtailError(f"{path}: not an ARPA file: it has no 'ngram 1=' line")
    if (found := [len(section.lines) for section in sections]) != declared:
        raise LongtailError(f"{path}: declares {declared} n-grams but holds {found}; is it whole?")
    return sections
