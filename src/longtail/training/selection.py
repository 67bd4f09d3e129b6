"""Which sentences a training sees."""

import numpy as np

from longtail.subwords.encoded import EncodedText, Indices
from longtail.subwords.frequency import split_by_rarity
from longtail.training.settings import Selection


def select(targets: EncodedText, selection: Selection) -> Indices:
    """Return the numbers of the sentences to train on, which may repeat.

    "rarest-third", for the Fine Tuning system, is the third with the rarest target tokens.
    "oversampled", for the Sampler system, has that third three times and the rest once.
    """
    everything = np.arange(len(targets))
    if selection == "all" or len(targets) < 3:
        return everything
    rarest = split_by_rarity(targets, targets.counts(), parts=3)[-1]
    if selection == "rarest-third":
        return rarest
    return np.concatenate([everything, rarest, rarest])
