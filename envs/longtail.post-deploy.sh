#!/usr/bin/env bash
# Snakemake runs this inside the new environment, from the root of the checkout.
set -euo pipefail
python -m pip install --requirement envs/requirements.txt
python -m pip install --no-deps --no-build-isolation --editable .
