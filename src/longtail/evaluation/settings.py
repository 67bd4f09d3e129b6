"""The names of the scores."""

from typing import Literal

# sacreBLEU on raw text, or multi-bleu.pl on Moses tokens.
BleuMetric = Literal["bleu", "multi_bleu"]
STANDARD_METRICS = ("bleu", "multi_bleu", "chrf")  # every study has these


def bleu_tokeniser(language: str) -> str:
    """Japanese and Korean have tokenisers of their own in sacreBLEU, which need MeCab."""
    return {"zh": "zh", "ja": "char"}.get(language, "13a")
