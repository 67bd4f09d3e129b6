rule translate:
    input:
        inputs_of(jobs.TranslateJob),
    output:
        directory(layout.translations("{corpus}", "{model}", "{seed}")),
    log:
        layout.logs / "translate/{corpus}/{model}/seed{seed}.log",
    conda:
        ENVIRONMENT
    threads: lambda wildcards: plan.threads(wildcards.model, workflow.cores)
    resources:
        device=plan.study.device,
    params:
        job=json_of(jobs.TranslateJob),
        version=jobs.TranslateJob.VERSION,
    message:
        "Translating with {wildcards.model} ({wildcards.corpus}, seed {wildcards.seed})"
    shell:
        "longtail step translate {params.job:q} {output:q} --threads {threads} --device {resources.device} 2>{log:q}"
