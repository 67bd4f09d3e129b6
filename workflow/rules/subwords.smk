rule subwords:
    input:
        inputs_of(jobs.SubwordsJob),
    output:
        directory(layout.subwords("{corpus}", "{vocabulary}")),
    log:
        layout.logs / "subwords/{corpus}/{vocabulary}.log",
    conda:
        ENVIRONMENT
    threads: max(1, CORES // sum(len(e.vocabularies) for e in plan.experiments.values()))
    params:
        job=json_of(jobs.SubwordsJob),
    message:
        "Learning BPE {wildcards.vocabulary} on {wildcards.corpus}"
    shell:
        "longtail step subwords {params.job:q} {output:q} --threads {threads} 2>{log:q}"
