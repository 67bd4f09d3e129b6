rule download:
    input:
        clock("download"),
    output:
        stamp=stamp(plan.study.downloads / "{download}"),
    log:
        layout.logs / "download/{download}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        study=study_file,
        message=what_and_why,
    message:
        "{params.message}"
    shell:
        COMMAND


rule corpus:
    input:
        clock("corpus"),
        files=needs("corpus", "files"),
        downloads=needs("corpus", "downloads"),
    output:
        stamp=stamp(layout.corpus("{corpus}")),
    log:
        layout.logs / "corpus/{corpus}.log",
    conda:
        ENVIRONMENT
    # One process reads the pairs, and cannot keep more than a few others busy.
    threads: min(4, max(1, CORES // len(plan.experiments)))
    params:
        study=study_file,
        message=what_and_why,
    message:
        "{params.message}"
    shell:
        COMMAND
