"""Fail unless the demo's models have learnt to translate. Copying the source scores about 2."""

import sys

import pandas as pd

scores = pd.read_csv("results/demo/scores.tsv", sep="\t")
bleu = scores.query("set == 'test' and subset == 'all' and metric == 'bleu'")
floors = bleu["system"].str.contains("bpe|memt|mbr").map({True: 12, False: 18})
poor = bleu[bleu["value"] < floors]
if bleu.empty or not poor.empty:
    sys.exit(f"the demo's BLEU is too low:\n{poor[['system', 'value']]}")
