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
        version=jobs.MeasureJob.VERSION,
    message:
        "Scoring {wildcards.system} ({wildcards.corpus}, seed {wildcards.seed})"
    shell:
        "longtail step measure {params.job:q} {output:q} 2>{log:q}"


rule scores:
    input:
        measurements=[layout.measurements(*run) for run in plan.outputs],
        models=[layout.model(*run) for run in plan.trainings],
        corpora=[layout.corpus(corpus) for corpus in plan.experiments],
        texts=[layout.text(corpus, side) for corpus in plan.experiments for side in SIDES],
        rarity=[layout.subwords(c, e.rarity_vocabulary.name) for c, e in plan.experiments.items()],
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
