import re

from longtail.running.tasks import ScoresJob
from longtail.steps import jobs

ENVIRONMENT = "../../envs/longtail.yaml"

CORES = workflow.resource_settings.cores or 1  # --dag and --report are run without any
USES_GPUS = plan.study.device != "cpu"


def inputs_of(job):
    return lambda wildcards: list(dict.fromkeys(job.of(plan, **wildcards).inputs))


def json_of(job):
    return lambda wildcards: job.of(plan, **wildcards).json_text


def corpus_files(wildcards):
    session.require_files(wildcards.corpus)
    return inputs_of(jobs.CorpusJob)(wildcards)


def share_of_cores(wildcards):
    return plan.threads(wildcards.corpus, wildcards.model, CORES)


def one_of(names):
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


def in_any_experiment(kind):
    return one_of(name for own in plan.experiments.values() for name in getattr(own, kind))


wildcard_constraints:
    download=one_of(plan.downloads),
    corpus=one_of(plan.experiments),
    side="source|target",
    vocabulary=in_any_experiment("vocabularies"),
    model=in_any_experiment("models"),
    combination=in_any_experiment("combinations"),
    system=in_any_experiment("outputs"),
    seed=r"\d+",
