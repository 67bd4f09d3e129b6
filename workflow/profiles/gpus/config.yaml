# A workstation with several GPUs. Each job takes GPUs of its own.
# snakemake --profile workflow/profiles/gpus --configfile STUDY.yaml
cores: all
resources:
  gpu: 2 # how many the machine has
keep-going: true
# After a fault of the GPU, a training goes on from its saved state.
retries: 5
set-threads:
  train: 2
  translate: 2
  synthesise: 2
