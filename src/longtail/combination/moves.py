"""One step of MEMT's search: what a system's next phrase uses up, and the features that it earns.

A state is a row of integers: the language model's state, each system's frontier (the position of
its next word), each system's match run (how the output's last words match it), and a bit for each
used word.
"""

import numpy as np

from longtail.combination.compiled import Array, compiled, inner
from longtail.combination.language_model import END, START, UNKNOWN, Automaton, score
from longtail.combination.lattice import Graph

LENGTH, LANGUAGE_MODEL, UNKNOWN_WORDS, FIRST_MATCH = range(4)
# For each system: exact 1- and 2-grams, then 1-, 2- and 3-grams through links of any kind.
MATCH_FEATURES = 5

# A run is stored as 4 times the position that would continue it, plus _EXACT if its last link is
# exact, plus _LONG if it has two words or more.
_EXACT, _LONG = 1, 2


@compiled
def first_state(graph: Graph) -> Array:
    """Return the state in which nothing is used, and each frontier is at its system's BOS."""
    systems = len(graph.starts) - 1
    state = np.zeros(2 + 2 * systems + graph.starts[-1] // 64, np.int64)
    state[1 : 1 + systems] = graph.starts[:-1]
    return state


@inner
def move(
    graph: Graph, model: Automaton, radius: int, system: int, state: Array, features: Array
) -> tuple[int, int]:
    """Emit a system's frontier word and the punctuation after it, and return their start and end.

    `state` is updated in place, and what the step earns is added to `features`.
    """
    systems = len(graph.starts) - 1
    start = state[1 + system]
    end = start + 1
    while end < graph.starts[system + 1] and graph.punctuation[end]:
        end += 1
    for position in range(start, end):
        word = graph.lm_words[position]
        log_p, state[0] = score(model, state[0], word)
        if word != START:
            features[LANGUAGE_MODEL] += log_p
            features[LENGTH] += word != END
            features[UNKNOWN_WORDS] += word == UNKNOWN and len(model.word) > END + 2
        for other in range(systems):
            _match(graph, position, other, state, features)

    furthest = 0
    for other in range(systems):
        furthest = max(furthest, _advance(graph, other, 0, state))
    for other in range(systems):
        _advance(graph, other, furthest - radius, state)
    return start, end


@inner
def _match(graph: Graph, position: int, system: int, state: Array, features: Array) -> None:
    """Add the matches that an emitted word has in `system`, and use up its linked word there."""
    systems = len(graph.starts) - 1
    linked, exact = graph.links[position, system], graph.exact[position, system]
    run = state[1 + systems + system]
    state[1 + systems + system] = 0
    if linked < 0:
        return
    continues, first = run > 0 and run >> 2 == linked, FIRST_MATCH + MATCH_FEATURES * system
    features[first] += exact
    features[first + 1] += exact and continues and run & _EXACT > 0
    features[first + 2] += 1
    features[first + 3] += continues
    features[first + 4] += continues and run & _LONG > 0
    state[1 + systems + system] = 4 * (linked + 1) + _EXACT * exact + _LONG * continues
    state[1 + 2 * systems + linked // 64] |= 1 << (linked % 64)


@inner
def _advance(graph: Graph, system: int, least: int, state: Array) -> int:
    """Move a system's frontier to an unused word at `least` or later, or to its EOS.

    Return the new frontier. Both it and `least` count from the system's first position.
    """
    start, position = graph.starts[system], state[1 + system]
    while position < graph.starts[system + 1] - 1:
        cell, bit = 2 * len(graph.starts) - 1 + position // 64, 1 << (position % 64)
        if position - start >= least and not (state[cell] & bit or graph.punctuation[position]):
            break
        state[cell] |= bit
        position += 1
    state[1 + system] = position
    return position - start  # type: ignore[no-any-return]
