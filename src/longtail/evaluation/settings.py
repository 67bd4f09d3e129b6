"""The names of the scores."""

from typing import Literal

# sacreBLEU on raw text, or multi-bleu.pl on Moses tokens.
BleuMetric = Literal["bleu", "multi_bleu"]
