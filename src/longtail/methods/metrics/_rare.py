"""What the precision, recall and F of rare words share."""

from collections import Counter

from pydantic import PositiveInt

from longtail.evaluation.statistics import Rows
from longtail.evaluation.texts import Texts
from longtail.methods.metric import Metric


class RareWords(Metric):
    """Counts, in each sentence, the rare words that match, that were made and that were wanted.

    A word is rare if the training targets have it fewer than `below` times, or not at all.
    """

    below: PositiveInt = 20

    def statistics(self, texts: Texts) -> Rows:
        def rare_words(line: str) -> Counter[str]:
            words = texts.training_words(line)
            return Counter(word for word in words if texts.training_counts[word] < self.below)

        pairs = zip(
            map(rare_words, texts.outputs), map(rare_words, texts.references[0]), strict=True
        )
        return [[(made & wanted).total(), made.total(), wanted.total()] for made, wanted in pairs]
