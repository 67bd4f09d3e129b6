rule weights:
    input:
        clock("weights"),
        pairs=needs("weights", "pairs"),
        choices=needs("weights", "choices"),
    output:
        stamp=stamp(layout.weights("{corpus}", "{model}")),
    log:
        layout.logs / "weights/{corpus}/{model}.log",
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


rule prepared:
    """Preparation can refuse its input, so all of it ends before any training starts."""
    input:
        all_preparation,
    output:
        touch(stamps.prepared),
    priority: 10  # or trainings would wait with it, behind the translations of finished models
    localrule: True
    message:
        "All preparation ends before any training starts"


rule train:
    input:
        clock("train"),
        corpus=needs("train", "corpus"),
        texts=needs("train", "texts"),
        pairs=needs("train", "pairs"),
        parent=needs("train", "parent"),
        teacher=needs("train", "teacher"),
        weights=needs("train", "weights"),
        lexicon=needs("train", "lexicon"),
        choices=needs("train", "choices"),
        prepared=preparation_if_stale,
    output:
        stamp=stamp(layout.model("{corpus}", "{model}", "{seed}")),
        # With an output that is new to it, Snakemake does not mind that `prepared` comes and goes.
        new=temp(touch(stamps.of_this_run / "{corpus}/{model}/seed{seed}")),
    log:
        layout.logs / "train/{corpus}/{model}/seed{seed}.log",
    priority: most_decoders_first
    conda:
        ENVIRONMENT
    threads: share_of_cores
    resources:
        gpu=gpus_of("train"),
        nodes=1,  # or Slurm may spread the GPUs over several
        # Each rank is a process with its own model, gradient and optimiser state.
        mem_mb=memory_of("train", 16000, copies=6, processes=plan.study.gpus),
    params:
        study=study_file,
        message=what_and_why,
    message:
        "{params.message}"
    shell:
        COMMAND
