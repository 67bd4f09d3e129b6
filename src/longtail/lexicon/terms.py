"""What a search can be asked to put into a translation."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

RARE = 20  # a word is rare if the training pairs have it less often
STRENGTH = 7.0  # the reward for a sure translation that the model has never seen
NEW_OCCURRENCES = 2  # smoothing: so many are added to a word's count, and behave as new words do
HINT_PROBABILITY = 0.2  # a less probable translation is not shown as a hint


class Rendering(NamedTuple):
    """One way of translating a term, as raw text of one or more words."""

    text: str
    reward: float  # is added to the log-probability of a translation that has it
    # A model that hardly knows a word finds each of its subwords surprising. This share of the
    # cost of all but the first is forgiven.
    forgiven: float = 0.0
    # The share of the reward that is paid if the word goes on, as in a compound or a plural.
    if_longer: float = 0.0


class Term(NamedTuple):
    """Something in a source. It pays for whichever of its renderings is spelt first."""

    source: str
    renderings: Sequence[Rendering]
    times: int = 1  # how often it stands in the source, and so can pay
    required: bool = False  # whether a translation must have it, whatever that costs
    hint: str = ""  # a translation to show to a model that was trained with hints
    barred: Sequence[str] = ()  # what a translation must not have


FindTerms = Callable[[str], Sequence[Term]]  # from a raw source line
