"""Every number on the page, worked out again from scores.tsv by its row's and column's labels."""

import csv
import json
import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean, stdev

import pytest
from lxml import html

import longtail
from longtail.reporting.results import Results

REFERENCE = Path(__file__).parents[2] / "results/reference"
METRICS = {
    "BLEU": "bleu",
    "multi-bleu": "multi_bleu",
    "chrF": "chrf",
    "Rare F": "rare_f",
    "Copy recall": "copy_recall",
    "Length ratio": "length_ratio",
    "TTR (%)": "ttr",
    "HD-D": "hdd",
    "MTLD": "mtld",
}
THIRDS = ("High", "Middle", "Low")
# These hold no scores. The claims' effects are held against the scores in test_whole_papers.py.
NOT_SCORES = "descriptions|data|sets|overlap|dropped|trainings|signatures|files|versions|claims"
FIGURE = re.compile(r"[+-]?\d[\d,]*(?:\.\d+)?")


class Audit:
    """Each method named for a table returns the values, by seed, that one of its cells shows."""

    def __init__(self, folder):
        self.values, self.controls = defaultdict(dict), {}
        with (folder / "scores.tsv").open() as stream:
            for row in csv.DictReader(stream, delimiter="\t"):
                key = tuple(row[name] for name in ("corpus", "set", "subset", "system", "metric"))
                self.values[key][int(row["seed"])] = float(row["value"])
        self.study = json.loads((folder / "study.json").read_text())["study"]
        self.experiments = Results(folder).experiments  # for the names of corpora and grids' points
        self.verdicts = longtail.results(folder).all_verdicts.set_index(
            ["corpus", "system", "metric"]
        )

    def corpus(self, label):
        for name, experiment in self.experiments.items():
            if label in (name, "→".join(experiment.corpus.languages).upper()):
                return name
        raise AssertionError(label)

    def get(self, corpus, system, metric, set_name=None, subset="all"):
        tests = list(self.experiments[corpus := self.corpus(corpus)].corpus.test)
        set_name = set_name or ("pooled" if tests[1:] else tests[0])
        system, _, seeds = system.partition(", seed")
        if system[0].isupper():  # a paper's label
            system = system.lower().replace(" ", "-")
        found = self.values[corpus, set_name, subset, system, metric]
        wanted = list(map(int, re.findall(r"\d+", seeds))) or found
        return {s: v * (100 if metric == "ttr" else 1) for s, v in found.items() if s in wanted}

    def headline(self, row, group, title):
        metric, subset = (group, title.lower()) if title in THIRDS else (title, "all")
        return self.get(row["Corpus"], row["System"], METRICS[metric], row.get("Set"), subset)

    systems = headline

    def words(self, row, group, title):
        return self.get(row["Corpus"], row["System"], f"word_{row['Metric'][5:].lower()}_{title}")

    def best_on_dev(self, corpus, system, setting, metric):
        """Return the best of the points of a grid that have a setting, such as "T = 2"."""
        corpus, wanted = self.corpus(corpus), re.findall(r"(\S+) = ([\d.]+)", setting)
        scores = [
            self.values[corpus, "dev", "all", name, metric]
            for name, point in self.experiments[corpus].systems[system].points.items()
            if all(any(k.endswith(key) and point[k] == v for k in point) for key, v in wanted)
        ]
        return max(filter(None, scores), key=lambda found: fmean(found.values()), default={})

    def grids(self, row, group, title):
        return self.best_on_dev(row["Corpus"], row["System"], row["Point"], METRICS[title])

    def weights(self, row, group, title):
        metric = {"T": "T", "δ": "delta", "Least": "min_weight", "Most": "max_weight"}[title]
        outputs = self.experiments[row["Corpus"]].outputs
        name = next(name for name in outputs if outputs[name].trained_as == row["Model"])
        values = self.get(row["Corpus"], name, metric, "dev").values()
        return [fmean(values)] if values else []

    def verdicts_row(self, row, group, title, seed=None):
        corpus, metric = row["Corpus"], METRICS[row["Metric"]]
        ours, theirs = (self.get(corpus, row[side], metric) for side in ("System", "Control"))
        seeds = [seed] if seed else ours.keys() & theirs.keys()
        verdict = self.verdicts.loc[corpus, row["System"], metric]
        brevity = self.get(corpus, row["System"], f"gain_brevity_{metric}")
        if metric in ("bleu", "multi_bleu"):
            brevity = brevity or self.get(corpus, row["System"], "gain_brevity")
        return {
            "Score": [fmean(ours[s] for s in seeds)],
            "Control's score": [fmean(theirs[s] for s in seeds)],
            "Gain": [fmean(ours[s] - theirs[s] for s in seeds)],
            "BP": [fmean(brevity[s] for s in seeds)] if brevity else [],
            "Seeds": [len(seeds)],
            # tests/evaluation/test_one_answer.py holds these two against scores.tsv.
            "Interval": verdict[["low", "high"]].dropna().tolist(),
            "p": verdict[["p"]].dropna().tolist(),
        }[title]

    def intervals(self, row, group, title):
        return self.verdicts_row(row, group, title, row["Seed"].isdigit() and int(row["Seed"]))

    def gains(self, row, group, title, set_name, control):
        corpus, _, part = group.partition(" ")
        metric, part = self.study["adaptive"]["metric"], part.lower() or "all"
        half = f"_{part}_half" if set_name == "halves" and part != "all" else ""
        place = ("dev", "all") if set_name == "halves" else (set_name, part)
        if title == "BP":
            brevity = self.get(corpus, row["System"], f"gain_brevity{half}", *place)
            return [fmean(brevity.values())]
        ours = self.get(corpus, row["System"], metric + half, *place)
        if title != "Gain":
            return ours
        theirs = self.get(corpus, row.get("Against") or control, metric + half, *place)
        assert ours.keys() == theirs.keys()  # so the gain is the difference of the two cells
        return [fmean(ours.values()) - fmean(theirs.values())]

    def adaptive_table1(self, row, group, title):
        first, end = (int(edge) // 10 for edge in re.findall(r"\d+", row["Token order"]))

        def total(system, what, deciles=range(first + 1, end + 1)):
            parts = [self.get(group, system, f"{what}_decile{number}") for number in deciles]
            return {seed: sum(part[seed] for part in parts) for seed in parts[0]}

        system = "baseline" if title == "Baseline (%)" else "reference"
        scale, part, whole = 100, total(system, "tokens"), total(system, "tokens", range(1, 11))
        if title == "Average frequency":
            scale, part, whole = (
                1,
                total(system, "training_tokens"),
                total(system, "training_types"),
            )
        shares = {seed: scale * part[seed] / whole[seed] for seed in part}
        return shares if system == "baseline" else [*shares.values()][:1]

    def adaptive_table3(self, row, group, title):
        metric = METRICS.get(title, "delta")
        best = self.best_on_dev(group, row["System"].lower(), row["Setting"], metric)
        return [*best.values()][:1] if title == "δ" else best

    def adaptive_table7(self, row, group, title):
        values = self.get(group, row["System"], METRICS[title])
        return [*values.values()][:1] if row["System"] == "Reference" else values

    def bmtl_table1(self, row, group, title):
        families = {"Baseline": "baseline1", "BMTL": "bmtl1", "BMTL-FT": "bmtl1-ft"}
        family, size = (
            families.get(row["Model"], "bmtl1-weighted"),
            title.lower().replace("k", "000"),
        )
        return self.get(row["Corpus"], f"{family}-{size}", "bleu")

    bmtl_weighted = bmtl_table1

    def bmtl_table2(self, row, group, title):
        family, _, method = row["Model"].partition(" ")
        system = f"{family}-{method.strip('()') or 'memt'}"
        if title == "BLEU":
            return self.get(row["Corpus"], system, "bleu")
        return [self.get(row["Corpus"], system, "parameters")[1] / 1e6]

    def expected(self, name, caption, row, group, title):
        """Return the figures of a cell: a mean with any spread, or else some single values."""
        sets = {"adaptive-table2": "halves", "adaptive-table6": "dev"}
        if name in ("adaptive-table2", "adaptive-table4", "adaptive-table5", "adaptive-table6"):
            control = re.search(r"Each gain is over (.*?), before|$", caption)[1]
            values = self.gains(
                row, group, title, sets[name] if "the dev set" in caption else None, control
            )
        else:
            method = "verdicts_row" if name == "verdicts" else name.replace("-", "_")
            values = getattr(self, method)(row, group, title)
        if isinstance(values, list):
            return values
        values = list(values.values())
        return [fmean(values), stdev(values)] if values[1:] else values


def assert_shows(text, values, place):
    figures = [figure.replace(",", "") for figure in FIGURE.findall(text)]
    assert len(figures) == len(values), (place, text, values)
    for figure, value in zip(figures, values, strict=True):
        rounding = 0.5001 * 10.0 ** -len(figure.partition(".")[2])
        assert abs(float(figure) - value) <= rounding, (place, text, values)


def cells_of(figure):
    """Return each column's group and title, and each row's cells."""
    *spans, titles = figure.findall(".//thead/tr")
    groups = [th.text or "" for row in spans for th in row for _ in range(int(th.get("colspan")))]
    columns = list(zip(groups or [""] * len(titles), (th.text for th in titles), strict=True))
    return columns, figure.findall(".//tbody/tr")


@pytest.fixture(params=[*sorted(folder.name for folder in REFERENCE.glob("*/")), "written"])
def study(request, reference_page):
    """A results folder, and its page."""
    if request.param == "written":
        folder = request.getfixturevalue("written_results")
        return folder, html.fromstring((folder / "report.html").read_text())
    return REFERENCE / request.param, html.fromstring(reference_page(request.param).read_text())


def test_every_number_on_the_page_follows_from_scores_tsv(study):
    folder, page = study
    audit, checked = Audit(folder), 0
    for figure in page.xpath("//figure[@class='table']"):
        if re.fullmatch(NOT_SCORES, name := figure.get("id")):
            continue
        columns, rows = cells_of(figure)
        for row in rows:
            cells = list(zip(columns, row, strict=True))
            labels = {title: td.text_content() for (_, title), td in cells if td.get("class")}
            for column, td in cells:
                if not td.get("class") and td.text not in (None, "yes", "no"):
                    values = audit.expected(name, figure.findtext("figcaption"), labels, *column)
                    assert_shows(td.text, values, (name, labels, column))
                    checked += 1
    assert checked > 100

    for item in page.xpath("//*[@id='best']//li"):
        corpus, text = item.getparent().get("data-corpus"), item.text_content()
        metric = METRICS[re.match(r"In (.*?),", text)[1]]
        score = r"(\d[\d.]*\d(?: ± [\d.]*\d)?)"
        named = [(item.findtext("strong"), re.search(rf"(?:with|scores|score,) {score}", text)[1])]
        named += re.findall(rf"ahead of (\S+) with {score}", text)
        by_seed = [audit.get(corpus, system, metric) for system, _ in named]
        for (_, shown), values in zip(named, map(list, map(dict.values, by_seed)), strict=True):
            assert_shows(shown, [fmean(values), stdev(values)] if values[1:] else values, text)
        if lead := re.search(r"The difference.*?, ([+-][\d.]*\d)", text):
            best, second = by_seed
            assert_shows(lead[1], [fmean(best[s] - second[s] for s in best.keys() & second)], text)


def test_the_screen_the_latex_and_the_tsv_hold_the_same_numbers(study):
    folder, page = study
    for figure in page.xpath("//figure[contains(@class, 'table')]"):
        latex, tsv = (template.text for template in figure.findall("template"))
        for suffix, text in (("tex", latex), ("tsv", tsv)):
            assert (folder / "tables" / f"{figure.get('id')}.{suffix}").read_text() == text
        lines = latex.partition("\\midrule\n")[2].partition("\n\\bottomrule")[0].split(" \\\\\n")
        _, *records = csv.reader(tsv.splitlines(), "excel-tab")
        for row, line, record in zip(cells_of(figure)[1], lines, records, strict=True):
            figures = [FIGURE.findall(td.text or "") for td in row if not td.get("class")]
            typeset = [
                cell for td, cell in zip(row, line.split(" & "), strict=True) if not td.get("class")
            ]
            assert list(map(FIGURE.findall, typeset)) == figures
            # Each figure has a cell of its own, in the same order.
            remaining = iter(record)
            assert all(f.replace(",", "") in remaining for cell in figures for f in cell)
