"""Moses' steps, in the form that a TextProcessor uses. Their way back is only approximate."""

from collections.abc import Callable, Iterable
from pathlib import Path

import regex
from sacremoses import MosesDetokenizer, MosesDetruecaser

from longtail.text.truecaser import Truecaser

_CHINESE = r"[\p{Han}\u3000-\u303f\uff00-\uffef“”‘’…—·]"
_SPACE_BESIDE_CHINESE = regex.compile(rf"(?<={_CHINESE}) | (?={_CHINESE})")


class Moses:
    def __init__(self, language: str, split: Callable[[str], str]) -> None:
        self._language, self._split = language.partition("-")[0], split
        self._detokeniser, self._truecaser = MosesDetokenizer(self._language), Truecaser()

    def tokenise(self, line: str) -> str:
        return self._split(line)

    def detokenise(self, tokenised: str) -> str:
        line = str(self._detokeniser.detokenize(tokenised.split(), unescape=False))
        return _SPACE_BESIDE_CHINESE.sub("", line) if self._language == "zh" else line

    def learn_truecasing(self, tokenised: Iterable[str]) -> None:
        self._truecaser = Truecaser.learn(tokenised)

    def truecase(self, tokenised: str) -> str:
        return self._truecaser(tokenised)

    def detruecase(self, truecased: str) -> str:
        return " ".join(MosesDetruecaser().detruecase(truecased))

    def save_truecasing(self, path: Path) -> None:
        self._truecaser.save(path)

    def load_truecasing(self, path: Path) -> None:
        self._truecaser = Truecaser.load(path)
