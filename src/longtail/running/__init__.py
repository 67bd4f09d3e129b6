"""Running a study: what is stale, how Snakemake is told, and the commands around a run."""
