rule download:
    output:
        layout.wheel("{sha256}"),
    log:
        layout.logs / "download/{sha256}.log",
    conda:
        ENVIRONMENT
    priority: PREPARATION
    params:
        job=json_of(jobs.DownloadJob),
        version=jobs.DownloadJob.VERSION,
    message:
        "Downloading a wheel of gettext catalogues"
    shell:
        "longtail step download {params.job:q} {output:q} 2>{log:q}"


rule corpus:
    input:
        inputs_of(jobs.CorpusJob),
    output:
        directory(layout.corpus("{corpus}")),
    log:
        layout.logs / "corpus/{corpus}.log",
    conda:
        ENVIRONMENT
    priority: PREPARATION
    params:
        job=json_of(jobs.CorpusJob),
        version=jobs.CorpusJob.VERSION,
    message:
        "Reading and cleaning {wildcards.corpus}"
    shell:
        "longtail step corpus {params.job:q} {output:q} 2>{log:q}"
