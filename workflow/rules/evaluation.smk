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
        measurements=for_every_run(layout.measurements, plan.systems),
        models=for_every_run(layout.model, plan.models),
        corpora=[layout.corpus(corpus) for corpus in plan.study.corpora],
        rarity=[layout.subwords(c, plan.rarity_vocabulary.name) for c in plan.study.corpora],
    output:
        layout.scores,
    log:
        layout.logs / "scores.log",
    conda:
        ENVIRONMENT
    params:
        study=plan.study.model_dump_json(),
    message:
        "Writing {output}"
    script:
        "../../scripts/scores.py"
