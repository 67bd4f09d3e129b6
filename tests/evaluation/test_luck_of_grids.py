"""A near tie on dev must not decide a verdict. The grids choose between outside translations."""

import random
from contextlib import chdir
from statistics import fmean

import pytest
import yaml
from generated import sentence_pairs
from running import run_here
from sacrebleu import corpus_bleu

from longtail.data.lines import read_lines, write_lines
from longtail.evaluation.summary import Summary
from longtail.study.loading import load_study
from longtail.study.plan import Plan

SEEDS = [1, 2, 3]
# The share of its words that each input drops, on dev and on test.
DROPPED = {"good": (0.1, 0.1), "twin": (0.1, 0.3), "poor": (0.4, 0.3), "control": (0.2, 0.2)}
PICK = """
import longtail

class Pick(longtail.Combination):
    column: int = 0

    def combine(self, rows):
        return [row[self.column] for row in rows]
"""


def with_words_dropped(lines, share, luck):
    return [" ".join(word for word in line.split() if luck.random() > share) for line in lines]


def write_translations(folder, name, references):
    for seed in SEEDS:
        outputs = {
            system: with_words_dropped(references, shares[name == "news"], random.Random(seed))
            for system, shares in DROPPED.items()
        }
        if name == "dev":  # it has each sentence twice, so the twin's score is just the same
            half = len(references) // 2
            outputs["twin"] = outputs["good"][half:] + outputs["good"][:half]
        for system, lines in outputs.items():
            write_lines(folder / f"{system}{seed}.{name}", lines)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grids")
    pairs = {"train": sentence_pairs(200, 0), "dev": 2 * list(sentence_pairs(40, 1))}
    pairs["news"] = sentence_pairs(300, 2)
    for name, rows in pairs.items():
        sources, references = zip(*rows, strict=True)
        write_lines(folder / f"{name}.en", sources)
        write_lines(folder / f"{name}.de", references)
        write_translations(folder, name, references)
    (folder / "pick.py").write_text(PICK)
    sets = {name: {"source": f"{name}.en", "target": f"{name}.de"} for name in pairs}
    grid = {"use": "pick.py:Pick", "column": [0, 1], "against": "control"}
    study = {
        "seeds": SEEDS,
        "corpora": {"toy": {"languages": "en-de", "test": {"news": sets.pop("news")}, **sets}},
        "systems": {name: {"translations": f"{name}{{seed}}.{{set}}"} for name in DROPPED}
        | {"tied": {"combine": ["good", "twin"], **grid}}
        | {"clear": {"combine": ["good", "poor"], **grid}},
    }
    (folder / "grids.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    with chdir(folder):
        run_here(Plan(load_study([folder / "grids.yaml"])))
    return folder


@pytest.fixture(scope="module")
def effects(folder):
    contrasts = Summary.load(folder / "results/grids/study.json").corpora["toy"].contrasts
    return {contrast.system: contrast.effect for contrast in contrasts}


def test_the_same_gain_is_decided_only_if_dev_chose_clearly(effects):
    tied, clear = effects["tied"], effects["clear"]
    assert tied.mean == clear.mean
    assert (tied.verdict(), clear.verdict()) == ("inconclusive", "supported")
    assert clear.choice_variance == 0


def test_a_tie_has_the_variance_of_a_coin_between_the_two_test_scores(folder, effects):
    def bleu(system):
        references = [list(read_lines(folder / "news.de"))]
        runs = (list(read_lines(folder / f"{system}{seed}.news")) for seed in SEEDS)
        return fmean(corpus_bleu(run, references).score for run in runs)

    gap = bleu("good") - bleu("twin")
    assert effects["tied"].choice_variance == pytest.approx(gap**2 / 4, rel=0.05)


def test_the_methods_mention_it(folder):
    assert "resampled dev sets" in (folder / "results/grids/tables/methods.txt").read_text()
