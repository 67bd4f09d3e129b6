rule combine:
    input:
        inputs_of(jobs.CombineJob),
    output:
        directory(layout.translations("{corpus}", "{combination}", "{seed}")),
    log:
        layout.logs / "combine/{corpus}/{combination}/seed{seed}.log",
    conda:
        ENVIRONMENT
    params:
        job=json_of(jobs.CombineJob),
        version=jobs.CombineJob.VERSION,
    message:
        "Combining into {wildcards.combination} ({wildcards.corpus}, seed {wildcards.seed})"
    shell:
        "longtail step combine {params.job:q} {output:q} 2>{log:q}"
