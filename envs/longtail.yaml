# For `snakemake --sdm conda`. The post-deploy script beside this file adds the Python packages.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
