rule subwords:
    input:
        inputs_of("subwords"),
    output:
        directory(layout.subwords("{corpus}", "{vocabulary}")),
    log:
        layout.logs / "subwords/{corpus}/{vocabulary}.log",
    conda:
        ENVIRONMENT
    threads: max(1, CORES // max(1, sum(len(e.vocabularies) for e in plan.experiments.values())))
    params:
        job=json_of("subwords"),
    message:
        "Learning BPE {wildcards.vocabulary} on {wildcards.corpus}"
    shell:
        "longtail step subwords {params.job:q} {output:q} --threads {threads} 2>{log:q}"


rule encode:
    input:
        inputs_of("encode"),
    output:
        directory(layout.dataset("{corpus}", "{dataset}")),
    log:
        layout.logs / "encode/{corpus}/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        job=json_of("encode"),
    message:
        "Encoding the training pairs of {wildcards.dataset} ({wildcards.corpus})"
    shell:
        "longtail step encode {params.job:q} {output:q} 2>{log:q}"
