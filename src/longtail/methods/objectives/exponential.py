"""Eq. 8 of the first paper: w = A exp(-T c) + 1, where c is a subword's relative count."""

from longtail.methods.objectives._frequency import FrequencyWeights


class Exponential(FrequencyWeights):
    FORM = "exponential"
