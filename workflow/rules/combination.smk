rule language_model:
    input:
        inputs_of("language_model"),
    output:
        directory(layout.language_model("{corpus}", "{language_model}")),
    log:
        layout.logs / "language_model/{corpus}/{language_model}.log",
    conda:
        ENVIRONMENT
    params:
        job=json_of("language_model"),
    message:
        "Estimating a language model on {wildcards.corpus}"
    shell:
        "longtail step language_model {params.job:q} {output:q} 2>{log:q}"


rule combine:
    input:
        inputs_of("combine"),
    output:
        directory(layout.translations("{corpus}", "{combination}", "{seed}")),
    log:
        layout.logs / "combine/{corpus}/{combination}/seed{seed}.log",
    conda:
        ENVIRONMENT
    threads: max(1, CORES // max(1, plan.combinations))
    params:
        job=json_of("combine"),
    message:
        "Combining into {wildcards.combination} ({wildcards.corpus}, seed {wildcards.seed})"
    shell:
        "longtail step combine {params.job:q} {output:q} --threads {threads} 2>{log:q}"
