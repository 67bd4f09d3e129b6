rule download:
    output:
        plan.study.downloads / "{download}",
    log:
        layout.logs / "download/{download}.log",
    conda:
        ENVIRONMENT
    params:
        job=json_of("download"),
    message:
        "Downloading {output}"
    shell:
        "longtail step download {params.job:q} {output:q} 2>{log:q}"


rule corpus:
    input:
        inputs_of("corpus"),
    output:
        directory(layout.corpus("{corpus}")),
    log:
        layout.logs / "corpus/{corpus}.log",
    conda:
        ENVIRONMENT
    params:
        job=json_of("corpus"),
    message:
        "Reading and cleaning {wildcards.corpus}"
    shell:
        "longtail step corpus {params.job:q} {output:q} 2>{log:q}"
