"""Eq. 4 of the first paper: w = 1 - c / max c, scaled to a mean of 1 over the subwords."""

from longtail.methods.objectives._frequency import FrequencyWeights


class Linear(FrequencyWeights):
    FORM = "linear"
