"""sacreBLEU's chrF, on raw text."""

from longtail.methods.metrics._standard import StandardMetric


class Chrf(StandardMetric):
    KEY = "chrf"
