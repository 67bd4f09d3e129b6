rule subwords:
    input:
        inputs_of(jobs.SubwordsJob),
    output:
        directory(layout.subwords("{corpus}", "{vocabulary}")),
    log:
        layout.logs / "subwords/{corpus}/{vocabulary}.log",
    priority: PREPARATION
    conda:
        ENVIRONMENT
    params:
        job=json_of(jobs.SubwordsJob),
        version=jobs.SubwordsJob.VERSION,
    message:
        "Learning BPE {wildcards.vocabulary} on {wildcards.corpus}"
    shell:
        "longtail step subwords {params.job:q} {output:q} 2>{log:q}"
