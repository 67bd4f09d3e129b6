"""Run the named benchmarks, or all but the longest, and put their rows in results/bench.tsv."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
import torch

from benchmarks.measuring import SCRATCH, rows_of

BENCHMARKS = [
    "transformer",
    "no-attention-dropout",
    "weighted",
    "shared",
    "cgru",
    "decoding",
    "translating",
    "pretrained",
    "cuda",
    "combination",
    "tokenising",
    "scoring",
    "page",
    "preparation",
]
# These need long trainings.
ONLY_WHEN_NAMED = ["time-to-40", "time-to-bleu", "time-to-bleu-eole", "students"]
TABLE = Path("results/bench.tsv")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="|".join(BENCHMARKS + ONLY_WHEN_NAMED))
names = [name.replace("_", "-") for name in parser.parse_args().names] or BENCHMARKS
if unknown := set(names) - set(BENCHMARKS + ONLY_WHEN_NAMED):
    parser.error(f"no benchmark named {unknown.pop()}")

SCRATCH.mkdir(parents=True, exist_ok=True)
print(f"PyTorch {torch.__version__} on {torch.get_num_threads()} threads", flush=True)
for name in names:
    # A process each: Linux counts a parent's peak memory in that of every child it starts.
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        rows = process.submit(rows_of, name.replace("-", "_")).result()
    if rows:
        print((table := pd.DataFrame(rows)).to_string(index=False), flush=True)
        if TABLE.exists():
            table = pd.concat([pd.read_csv(TABLE, sep="\t"), table])
        table = table.drop_duplicates("case", keep="last")
        table.to_csv(TABLE, sep="\t", index=False, float_format="%.5g")
