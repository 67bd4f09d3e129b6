import re

from longtail.steps import jobs

ENVIRONMENT = "../../envs/longtail.yaml"

# Preparation is quick and can refuse its input, so it goes before any training.
PREPARATION = 20


def inputs_of(job):
    return lambda wildcards: list(dict.fromkeys(job.of(plan, **wildcards).inputs))


def json_of(job):
    return lambda wildcards: job.of(plan, **wildcards).json_text


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def for_every_run(path, names):
    return [path(corpus, name, seed) for corpus, seed in plan.runs() for name in names]


wildcard_constraints:
    corpus=one_of(plan.study.corpora),
    side="source|target",
    vocabulary=one_of(plan.vocabularies),
    model=one_of(plan.models),
    combination=one_of(plan.combinations),
    system=one_of(plan.systems),
    seed=r"\d+",
