rule report:
    input:
        scores=layout.scores,
        summary=layout.summary,
        examples=layout.examples,
    output:
        tables=report(
            directory(layout.tables),
            patterns=["{name}.tsv"],
            caption="../report/table.rst",
            category="Tables",
        ),
        figures=report(
            directory(layout.figures),
            patterns=["{name}.png"],
            caption="../report/figure.rst",
            category="Figures",
        ),
        page=report(layout.report, caption="../report/page.rst", category="Report"),
    log:
        layout.logs / "report.log",
    conda:
        ENVIRONMENT
    params:
        study=lambda wildcards: session.study_json,
    message:
        "Writing the tables, the figures and {output.page}"
    script:
        "../../scripts/report.py"


rule tables:
    """Rebuild the tables, figures and report from the stored scores, whatever has changed since."""
    input:
        [] if layout.summary.exists() else layout.summary,
    log:
        layout.logs / "tables.log",
    conda:
        ENVIRONMENT
    params:
        folder=lambda wildcards: layout.root,
    message:
        "Rebuilding the tables from {params.folder}"
    script:
        "../../scripts/tables.py"
