"""A check of one card, which needs neither Snakemake, a corpus nor the network."""
