"""Which sentences a training sees."""

import numpy as np

from longtail.subwords.encoded import EncodedText, Indices
from longtail.subwords.frequency import split_by_rarity
from longtail.training.settings import Selection


def select(targets: EncodedText, selection: Selection) -> Indices:
    """Fine Tuning takes the rarest third, and Sampler three copies of it beside the rest."""
    everything = np.arange(len(targets))
    if selection == "all" or len(targets) < 3:
        return everything
    rarest = split_by_rarity(targets, targets.counts(), parts=3)[-1]
    return rarest if selection == "rarest-third" else np.concatenate([everything, rarest, rarest])
