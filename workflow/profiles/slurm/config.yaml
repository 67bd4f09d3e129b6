# snakemake --profile workflow/profiles/slurm --configfile STUDY.yaml
executor: slurm
jobs: 50
cores: 800 # over all jobs
local-cores: 2 # downloads, scoring and the report run on the submit host
latency-wait: 60
keep-going: true
# A training saves its state as its time limit nears, and the next attempt goes on from there.
retries: 5
# Snakemake waits for a preempted job to run again, which it can only if it may be requeued.
slurm-requeue: true

default-resources:
  # Your cluster's names go here. Without them, Slurm uses your defaults.
  # slurm_partition: gpu
  # slurm_account: my-lab
  mem_mb: 4000
  runtime: 60 # minutes

# `train` asks for the study's `gpus` and `translate` for one, unless its `device` is cpu.
# They and `convert` ask for memory by the size of their model, unless you set mem_mb here.
set-resources:
  corpus: {mem_mb: 4000, runtime: 120}
  text: {mem_mb: 8000, runtime: 240}
  words: {mem_mb: 8000, runtime: 240}
  subwords: {mem_mb: 8000, runtime: 120}
  convert: {runtime: 60}
  encode: {mem_mb: 8000, runtime: 480}
  lexicon: {mem_mb: 8000, runtime: 120}
  train: {runtime: 1440}
  prerequisite: {runtime: 1440} # only under --until
  translate: {runtime: 120}
  monolingual: {mem_mb: 8000, runtime: 480}
  synthesise: {runtime: 480}
  language_model: {mem_mb: 8000, runtime: 60}
  combine: {mem_mb: 8000, runtime: 120}

set-threads:
  corpus: 4
  text: 8
  words: 8
  subwords: 4
  lexicon: 4
  train: 4
  translate: 2
  synthesise: 2
  combine: 4
