"""The steps of a TextProcessor for a model whose own tokeniser takes raw text."""

from longtail.text.moses import Moses


class Raw(Moses):
    def __init__(self, language: str) -> None:
        super().__init__(language, _single_spaced)

    def detokenise(self, tokenised: str) -> str:
        return _single_spaced(tokenised)


def _single_spaced(line: str) -> str:
    return " ".join(line.split())
