rule tables:
    input:
        scores=layout.scores,
    output:
        directory(layout.tables),
    log:
        layout.logs / "tables.log",
    conda:
        ENVIRONMENT
    params:
        study=plan.study.model_dump_json(),
    message:
        "Writing {output}"
    script:
        "../../scripts/tables.py"


rule report:
    input:
        scores=layout.scores,
        models=for_every_run(layout.model, plan.models),
        corpora=[layout.corpus(corpus) for corpus in plan.study.corpora],
    output:
        layout.report,
    log:
        layout.logs / "report.log",
    conda:
        ENVIRONMENT
    params:
        study=plan.study.model_dump_json(),
    message:
        "Writing {output}"
    script:
        "../../scripts/report.py"
