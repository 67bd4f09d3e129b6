"""Eq. 9 of the first paper: w = A c² exp(-T c) + 1, where c is a subword's relative count."""

from longtail.methods.objectives._frequency import FrequencyWeights


class ChiSquare(FrequencyWeights):
    FORM = "chi-square"
