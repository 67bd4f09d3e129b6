rule train:
    input:
        inputs_of(jobs.TrainJob),
    output:
        directory(layout.model("{corpus}", "{model}", "{seed}")),
    log:
        layout.logs / "train/{corpus}/{model}/seed{seed}.log",
    conda:
        ENVIRONMENT
    priority: 10
    threads: lambda wildcards: plan.threads(wildcards.model, workflow.cores)
    resources:
        device=plan.study.device,
    params:
        job=json_of(jobs.TrainJob),
        version=jobs.TrainJob.VERSION,
    message:
        "Training {wildcards.model} ({wildcards.corpus}, seed {wildcards.seed}); log: {log}"
    shell:
        "longtail step train {params.job:q} {output:q} --threads {threads} --device {resources.device} 2>{log:q}"
