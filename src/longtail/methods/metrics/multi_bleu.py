"""BLEU as multi-bleu.pl computes it, on Moses tokens."""

from longtail.methods.metrics._standard import StandardMetric


class MultiBleu(StandardMetric):
    KEY = "multi_bleu"
