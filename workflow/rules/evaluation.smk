rule measure:
    input:
        inputs_of(jobs.MeasureJob),
    output:
        layout.measurements("{corpus}", "{system}", "{seed}"),
    log:
        layout.logs / "measure/{corpus}/{system}/seed{seed}.log",
    conda:
        ENVIRONMENT
    params:
        job=json_of(jobs.MeasureJob),
    message:
        "Scoring {wildcards.system} ({wildcards.corpus}, seed {wildcards.seed})"
    shell:
        "longtail step measure {params.job:q} {output:q} 2>{log:q}"


rule scores:
    input:
        ScoresJob.of(plan).inputs,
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
