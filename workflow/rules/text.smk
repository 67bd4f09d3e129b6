rule text:
    input:
        inputs_of("text"),
    output:
        directory(layout.text("{corpus}", "{side}")),
    log:
        layout.logs / "text/{corpus}/{side}.log",
    conda:
        ENVIRONMENT
    threads: max(1, CORES // (2 * len(plan.experiments)))
    params:
        job=json_of("text"),
    message:
        "Tokenising the {wildcards.side} side of {wildcards.corpus}"
    shell:
        "longtail step text {params.job:q} {output:q} --threads {threads} 2>{log:q}"


rule words:
    input:
        inputs_of("words"),
    output:
        directory(layout.word_counts("{corpus}", "{side}")),
    log:
        layout.logs / "words/{corpus}/{side}.log",
    conda:
        ENVIRONMENT
    params:
        job=json_of("words"),
    message:
        "Counting the words of the {wildcards.side} side of {wildcards.corpus}"
    shell:
        "longtail step words {params.job:q} {output:q} --threads {threads} 2>{log:q}"
