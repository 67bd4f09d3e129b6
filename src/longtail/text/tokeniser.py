"""Raw lines to words: by Moses' rules, or for Chinese by jieba."""

from itertools import groupby

import rjieba
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from longtail.lines import tidy

_MOST_REMEMBERED = 500_000


class Tokeniser:
    """Moses leaves a word of letters alone, so it is asked only about the rest, and only once."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._normaliser, self._moses = MosesPunctNormalizer(language), MosesTokenizer(language)
        self._letters = frozenset(self._moses.IsAlpha) & frozenset(self._moses.IsAlnum)
        self._lowercase = frozenset(self._moses.IsLower)
        self._remembered: dict[str, str] = {}

    def __call__(self, line: str) -> str:
        if self._language == "zh":
            return " ".join(" ".join(rjieba.cut(tidy(line))).split())
        runs = [
            (plain, " ".join(run))
            for plain, run in groupby(tidy(line).split(), self._letters.issuperset)
        ]
        parts = []
        for number, (is_plain, text) in enumerate(runs):
            if not is_plain:
                # Its rules see whether a neighbour is there, and the case of the next one.
                following = runs[number + 1][1][0] if number + 1 < len(runs) else ""
                after = following and (" a" if following in self._lowercase else " A")
                text = self._between("a " * bool(number), text, after)
            parts.append(text)
        return " ".join(filter(None, parts))

    def plain(self, line: str) -> str:
        normalised = self._normaliser.normalize(tidy(line))
        return " ".join(self._moses.tokenize(normalised, escape=False))

    def _between(self, before: str, text: str, after: str) -> str:
        if (tokens := self._remembered.get(context := before + text + after)) is None:
            if len(self._remembered) == _MOST_REMEMBERED:
                self._remembered.clear()
            tokens = self._remembered[context] = self.plain(context)
        return tokens[len(before) : len(tokens) - len(after)]
