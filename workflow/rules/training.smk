rule weights:
    input:
        inputs_of(jobs.WeightsJob),
    output:
        directory(layout.weights("{corpus}", "{model}")),
    log:
        layout.logs / "weights/{corpus}/{model}.log",
    conda:
        ENVIRONMENT
    params:
        job=json_of(jobs.WeightsJob),
    message:
        "Weighing the tokens of {wildcards.model} ({wildcards.corpus})"
    shell:
        "longtail step weights {params.job:q} {output:q} 2>{log:q}"


rule prepared:
    """Preparation can refuse its input, so all of it ends before any training starts."""
    input:
        [layout.subwords(c, name) for c, e in plan.experiments.items() for name in e.vocabularies],
        [
            layout.weights(corpus, name)
            for corpus, experiment in plan.experiments.items()
            for name, model in experiment.models.items()
            if model.weighting
        ],
    output:
        touch(layout.prepared),
    log:
        layout.logs / "prepared.log",


rule train:
    input:
        inputs_of(jobs.TrainJob),
        layout.prepared,  # waited for, but no part of the fingerprint
    output:
        directory(layout.model("{corpus}", "{model}", "{seed}")),
    log:
        layout.training_log("{corpus}", "{model}", "{seed}"),
    priority: 10
    conda:
        ENVIRONMENT
    threads: share_of_cores
    resources:
        gpu=plan.study.gpus * USES_GPUS,
    params:
        job=json_of(jobs.TrainJob),
    message:
        "Training {wildcards.model} ({wildcards.corpus}, seed {wildcards.seed}); log: {log}"
    shell:
        "longtail step train {params.job:q} {output:q} --threads {threads} 2>{log:q}"
