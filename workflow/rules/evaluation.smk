rule measure:
    input:
        inputs_of("measure"),
    output:
        layout.measurements("{corpus}", "{system}", "{seed}"),
    log:
        layout.logs / "measure/{corpus}/{system}/seed{seed}.log",
    conda:
        ENVIRONMENT
    params:
        job=json_of("measure"),
    message:
        "Scoring {wildcards.system} ({wildcards.corpus}, seed {wildcards.seed})"
    shell:
        "longtail step measure {params.job:q} {output:q} 2>{log:q}"


rule choose:
    input:
        inputs_of("choose"),
    output:
        layout.choice("{corpus}", "{grid}"),
    log:
        layout.logs / "choose/{corpus}/{grid}.log",
    conda:
        ENVIRONMENT
    params:
        job=json_of("choose"),
    message:
        "Choosing the best point of {wildcards.grid} on dev ({wildcards.corpus})"
    shell:
        "longtail step choose {params.job:q} {output:q} 2>{log:q}"


rule scores:
    input:
        inputs_of("scores"),
    output:
        scores=layout.scores,
        summary=layout.summary,
        examples=layout.examples,
    log:
        layout.logs / "scores.log",
    conda:
        ENVIRONMENT
    params:
        study=lambda wildcards: session.study_json,
    message:
        "Writing {output.scores}"
    script:
        "../../scripts/scores.py"
