"""sacreBLEU's BLEU, on raw text."""

from longtail.methods.metrics._standard import StandardMetric


class Bleu(StandardMetric):
    KEY = "bleu"
