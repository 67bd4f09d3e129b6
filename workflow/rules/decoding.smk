rule translate:
    input:
        inputs_of(jobs.TranslateJob),
    output:
        directory(layout.translations("{corpus}", "{model}", "{seed}")),
    log:
        layout.logs / "translate/{corpus}/{model}/seed{seed}.log",
    conda:
        ENVIRONMENT
    threads: share_of_cores
    resources:
        gpu=int(USES_GPUS),
    params:
        job=json_of(jobs.TranslateJob),
    message:
        "Translating with {wildcards.model} ({wildcards.corpus}, seed {wildcards.seed})"
    shell:
        "longtail step translate {params.job:q} {output:q} --threads {threads} 2>{log:q}"
