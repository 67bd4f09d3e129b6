"""The two papers as presets: `adaptive:` and `bmtl:` expand into systems like anyone's."""

import json
from typing import Any

from longtail.study.faults import at
from longtail.study.presets.adaptive import adaptive_systems, baseline_vocabulary
from longtail.study.presets.bmtl import bmtl_systems, largest_vocabulary
from longtail.study.schema import Adaptive, Bmtl, Study
from longtail.subwords.settings import Bpe


def all_systems(study: Study, corpus: str) -> dict[str, dict[str, Any]]:
    """Return the keys of each system on a corpus: the presets' first, and then the study's own."""
    own = study.corpora[corpus]
    adaptive, bmtl = own.adaptive or study.adaptive, own.bmtl or study.bmtl
    systems = adaptive_systems(adaptive, study.seeds) if adaptive else {}
    systems |= bmtl_systems(bmtl) if bmtl else {}
    for name, keys in study.own_systems(corpus).items():
        if name in systems:
            with at("systems", name):
                raise ValueError("a system of 'adaptive' or 'bmtl' has this name; choose another")
        systems[name] = keys
    return systems


def expanded(study: Study) -> dict[str, Any]:
    """Return the keys of a study that has the same systems, and no presets."""
    sections = {"adaptive", "bmtl", "systems"}
    without = dict.fromkeys(study.corpora, sections)
    keys = study.model_dump(
        mode="json",
        exclude_defaults=True,
        exclude=dict.fromkeys(sections, True) | {"corpora": without},
    )
    # A copy of each, or YAML would write what they share as anchors.
    by_corpus = {name: json.loads(json.dumps(all_systems(study, name))) for name in study.corpora}
    first = next(iter(by_corpus.values()))
    if all(systems == first for systems in by_corpus.values()):
        return keys | {"systems": first}
    for name, systems in by_corpus.items():
        keys["corpora"][name]["systems"] = systems
    return keys


def ranking_vocabulary(adaptive: Adaptive | None, bmtl: Bmtl | None) -> Bpe | None:
    """Return the vocabulary by which the papers' tables rank the sentences."""
    if adaptive:
        return baseline_vocabulary(adaptive)
    return largest_vocabulary(bmtl) if bmtl else None
