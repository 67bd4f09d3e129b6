"""The tables of "Token-level Adaptive Training", in its layouts."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from longtail.data.languages import is_unspaced
from longtail.evaluation.diversity import DIVERSITY_METRICS
from longtail.evaluation.rarity import THIRDS
from longtail.reporting.exhibits import EXISTING_OBJECTIVES, WITH_GRIDS, lacking, sections_shown
from longtail.reporting.glossary import metric_of
from longtail.reporting.results import (
    BySeed,
    Results,
    Where,
    mean_and_spread,
    seeds_named,
    signed_mean,
)
from longtail.reporting.table import Cell, Column, Quotation, Table, columns, prose
from longtail.study.experiment import REFERENCE
from longtail.study.presets import CONTROL

LABELS = {
    "baseline": "Baseline",
    "baseline-ft": "Baseline-FT",
    "fine-tuning": "Fine Tuning",
    "sampler": "Sampler",
    "er": "ER",
    "linear": "Linear",
    "focal": "Focal",
    "focal+1": "Focal+1",
    "exp": "Exp",
    "k2": "K2",
    REFERENCE: "Reference",
}
_BAND_EDGES = (0, 1, 3, 5, 7, 10)  # in deciles
_OTHER_GRIDS = {"training": "fine-tuning", "search": "length penalty"}  # as captions name them
_Setting = tuple[str, str]  # a key of a grid, and one of its values


class _Row(NamedTuple):
    """A row of a table with gains: a system with all of its seeds, or else with these."""

    system: str
    seeds: tuple[int, ...] = ()

    def __str__(self) -> str:
        return LABELS[self.system] + (f", {seeds_named(self.seeds)}" if self.seeds else "")


class _Block(NamedTuple):
    """The columns that lead to one gain: a score on each of some sets, and their mean."""

    group: str
    sets: dict[str, Where]  # by the title of each one's column
    half: str = ""  # what the names of the scores on a half of the dev set end with


def adaptive_tables(results: Results) -> Iterator[Table]:
    """Yield those of the paper's tables that the study can fill."""
    builders = (_token_shares, _existing_objectives, _grid, _main_results)
    for number, build in enumerate((*builders, _by_rarity, _by_rarity, _diversity, _examples), 1):
        name = f"adaptive-table{number}"
        if not lacking(results.plan.study, name) and (table := build(_Shown(results, name))).rows:
            yield table


class _Shown:
    """The corpora and systems that one of the paper's tables shows."""

    def __init__(self, results: Results, name: str) -> None:
        self.results, self.name = results, name
        corpora = sections_shown(results.plan.study, name)
        self.experiments = {corpus: results.experiments[corpus] for corpus in corpora}
        self.systems = [s for s in LABELS if any(self.has(corpus, s) for corpus in corpora)]

    def has(self, corpus: str, system: str) -> bool:
        """A user's system may take the name of a paper's system, so the name is not enough."""
        experiment = self.experiments[corpus]
        return system in experiment.systems and system not in experiment.custom_systems

    def metric(self, corpus: str) -> str:
        return self.experiments[corpus].systems["baseline"].metric

    def metric_name(self, corpus: str) -> str:
        return metric_of(self.metric(corpus)).name

    @property
    def metric_names(self) -> str:
        return " or ".join(dict.fromkeys(map(self.metric_name, self.experiments)))

    def scores(self, where: Where, row: _Row, half: str = "") -> BySeed:
        system = row.system if self.has(where.corpus, row.system) else ""
        return self.results.get(where, system, self.metric(where.corpus) + half, row.seeds or None)

    def columns(self, titles: Callable[[str], Sequence[str]]) -> list[Column]:
        """Return the columns that each corpus has, under that corpus's label."""
        label = self.results.corpus_label
        return [Column(title, label(c)) for c in self.experiments for title in titles(c)]

    def table(
        self, caption: str, titles: list[Column], rows: Sequence[Sequence[Cell]], labels: int = 1
    ) -> Table:
        return Table(self.name, f"{caption} {self.results.seeds_note}", titles, rows, labels)


def _token_shares(shown: _Shown) -> Table:
    """Build Table 1: the share of the subwords that falls in each band of frequency."""
    results = shown.results

    def total(corpus: str, system: str, what: str, first: int = 0, end: int = 10) -> BySeed:
        where, deciles = results.all_tests(corpus), range(first + 1, end + 1)
        parts = [results.get(where, system, f"{what}_decile{number}") for number in deciles]
        sums = pd.concat(parts, axis=1).sum(axis=1)
        return sums.head(1 if system == REFERENCE else len(parts[0]))

    rows = []
    for band in pairwise(_BAND_EDGES):
        row: list[Cell] = [f"[{10 * band[0]}%, {10 * band[1]}%{']' if band[1] == 10 else ')'}"]
        for corpus in shown.experiments:
            tokens, types = (
                total(corpus, REFERENCE, f"training_{what}", *band) for what in ("tokens", "types")
            )
            row.append(mean_and_spread(tokens / types, 0))
            for system in (REFERENCE, "baseline"):
                share = total(corpus, system, "tokens", *band) / total(corpus, system, "tokens")
                row.append(mean_and_spread(100 * share))
        rows.append(row)
    titles = shown.columns(lambda _: ("Average frequency", "Reference (%)", "Baseline (%)"))
    caption = "Shares of the test data's subwords, by their types' rank in the training targets."
    return shown.table(caption, [Column("Token order"), *titles], rows)


def _existing_objectives(shown: _Shown) -> Table:
    """Build Table 2: the linear and focal objectives on the dev set and its halves."""
    blocks = [
        _Block(
            f"{shown.results.corpus_label(corpus)} {title}",
            {"Score": Where(corpus, "dev")},
            half,
        )
        for corpus in shown.experiments
        for title, half in (("All", ""), ("High", "_high_half"), ("Low", "_low_half"))
    ]
    systems = [s for s in shown.systems if s in ("baseline", CONTROL, *EXISTING_OBJECTIVES)]
    caption = f"{shown.metric_names} on the dev set and its halves; Low has the rarer tokens."
    return _table_of_gains(shown, caption, systems, blocks)


def _grid(shown: _Shown) -> Table:
    """Build Table 3: the dev score of every setting that was tried for Exp, K2 and ER."""
    results = shown.results

    def best_with(corpus: str, system: str, setting: _Setting) -> str:
        """Return the best on dev of a system's candidates that have a setting, or else ""."""
        if not shown.has(corpus, system):
            return ""
        scores = {
            name: results.get(Where(corpus, "dev"), name, shown.metric(corpus)).mean()
            for name, point in shown.experiments[corpus].systems[system].points.items()
            if setting in point.items()
        }
        return max(scores, key=scores.__getitem__, default="")

    def cells(system: str, setting: _Setting | None = None) -> Iterator[Cell]:
        for corpus in shown.experiments:
            where = Where(corpus, "dev")
            candidate = best_with(corpus, system, setting) if setting else system
            is_chosen = candidate == results.summary.corpora[corpus].winners.get(system) != system
            yield results.cell(where, candidate, shown.metric(corpus)).marked("†" * is_chosen)
            yield mean_and_spread(results.get(where, candidate, "delta").head(1))

    rows = [[LABELS[system], "-", *cells(system)] for system in ("baseline", CONTROL)]
    for system in WITH_GRIDS:
        settings = {
            setting
            for corpus, experiment in shown.experiments.items()
            if shown.has(corpus, system)
            for point in experiment.systems[system].points.values()
            for setting in point.items()
            if setting[0].startswith("objective.")
        }
        for key, value in sorted(settings, key=lambda setting: (setting[0], float(setting[1]))):
            label = f"{key.removeprefix('objective.')} = {value}"
            rows.append([LABELS[system], label, *cells(system, (key, value))])
    caption = "Each setting on the dev set. †: chosen, and reported on the test sets."
    tried = {
        key.partition(".")[0]
        for corpus, experiment in shown.experiments.items()
        if shown.has(corpus, CONTROL)
        for point in experiment.systems[CONTROL].points.values()
        for key in point
    }
    if others := [name for section, name in _OTHER_GRIDS.items() if section in tried]:
        caption += f" Each row has its best {' and '.join(others)}."
    titles = shown.columns(lambda corpus: (shown.metric_name(corpus), "δ"))
    return shown.table(caption, [*columns("System", "Setting"), *titles], rows, 2)


def _main_results(shown: _Shown) -> Table:
    """Build Table 4: every system's score on each test set."""
    blocks = [
        _Block(
            shown.results.corpus_label(corpus),
            {name: Where(corpus, name) for name in experiment.corpus.test},
        )
        for corpus, experiment in shown.experiments.items()
    ]
    caption = f"{shown.metric_names} on the test sets."
    if len(shown.systems) > 2 and any(len(block.sets) > 1 for block in blocks):
        caption += " Of several sets, the gain is that in their mean, AVE; verdicts pool them."
    return _table_of_gains(shown, caption, shown.systems, blocks)


def _by_rarity(shown: _Shown) -> Table:
    """Build Table 5 or 6: the scores on the thirds of each set, split by rarity."""
    results, on_dev = shown.results, is_on_dev(shown.results, shown.name)
    blocks = []
    for corpus in shown.experiments:
        where = Where(corpus, "dev") if on_dev else results.all_tests(corpus)
        for third in THIRDS:
            sets = {"Score": where._replace(subset=third)}
            blocks.append(_Block(f"{results.corpus_label(corpus)} {third.title()}", sets))
    data = "dev set" if on_dev else "test data"
    caption = f"{shown.metric_names} on thirds of the {data}; Low has the rarest tokens."
    return _table_of_gains(shown, caption, shown.systems[1:] or shown.systems, blocks)


def is_on_dev(results: Results, name: str) -> bool:
    """Return whether this is Table 6 of a study with one corpus, whose test data Table 5 has."""
    study = results.plan.study
    is_alone = sections_shown(study, "adaptive-table5").keys() == sections_shown(study, name).keys()
    return name == "adaptive-table6" and is_alone


def _table_of_gains(
    shown: _Shown, caption: str, systems: Sequence[str], blocks: Sequence[_Block]
) -> Table:
    """Build a table in which each gain is the difference between two of its rows."""
    results, controls = shown.results, _controls(shown, systems)
    rivals = {str(control) for by_corpus in controls.values() for control in by_corpus.values()}
    labels = ["System", "Against"] if len(rivals) > 1 else ["System"]
    gains = (["Gain", "BP"] if results.has_brevity else ["Gain"]) if rivals else []
    titles = columns(*labels)
    for block in blocks:
        mean = ["AVE"] if len(block.sets) > 1 else []
        titles += columns(*block.sets, *mean, *gains, group=block.group)

    rows = []
    for row, by_corpus in controls.items():
        against = " or ".join(dict.fromkeys(map(str, by_corpus.values())))
        cells: list[Cell] = [str(row), against]
        del cells[len(labels) :]
        for block in blocks:
            control = by_corpus.get(next(iter(block.sets.values())).corpus)
            cells += _scores(shown, block, row, is_tested=bool(control))
            changes = _gains(shown, block, row, control) if control else ["", ""]
            cells += changes[: len(gains)]
        rows.append(cells)

    if rivals:
        over = "the row under Against" if len(rivals) > 1 else min(rivals)
        caption += f" Each gain is over {over}, before rounding.{results.brevity_note}"
        if not any(block.half for block in blocks):
            every = " with every seed" if len(results.plan.study.seeds) > 1 else ""
            caption += f" * and **: the paper's sign test, at p < 0.05 and 0.01{every}."
            caption += " It compares these outputs, and is no verdict on a method."
        caption += results.unequal_note({(c, s) for c in shown.experiments for s in systems})
    return shown.table(caption, titles, rows, len(labels))


def _controls(shown: _Shown, systems: Sequence[str]) -> dict[_Row, dict[str, _Row]]:
    """Return a table's rows, each with the row that its gains are measured from on each corpus.

    A gain is over the seeds that both sides have. So a side with more seeds gets a second row,
    with only those.
    """
    controls: dict[_Row, dict[str, _Row]] = {_Row(system): {} for system in systems}
    for corpus, experiment in shown.experiments.items():
        for system in systems:
            if shown.has(corpus, system) and (against := experiment.systems[system].against):
                shared = experiment.shared_seeds(system)
                row, control = (
                    _Row(name, shared if len(experiment.seeds_of(name)) > len(shared) else ())
                    for name in (system, against)
                )
                controls.setdefault(control, {})
                controls.setdefault(row, {})[corpus] = control
    in_order = sorted(controls, key=lambda row: (list(LABELS).index(row.system), row.seeds))
    return {row: controls[row] for row in in_order}


def _scores(shown: _Shown, block: _Block, row: _Row, is_tested: bool) -> list[Cell]:
    cells: list[Cell] = []
    for where in block.sets.values():
        score = mean_and_spread(shown.scores(where, row, block.half))
        is_starred = is_tested and shown.name != "adaptive-table2"
        cells.append(score.marked(_stars(shown.results, where, row.system) if is_starred else ""))
    return [*cells, mean_and_spread(_mean(shown, block, row))] if len(cells) > 1 else cells


def _mean(shown: _Shown, block: _Block, row: _Row) -> BySeed:
    scores = [shown.scores(where, row, block.half) for where in block.sets.values()]
    return pd.concat(scores, axis=1).mean(axis=1)


def _gains(shown: _Shown, block: _Block, row: _Row, control: _Row) -> Sequence[Cell]:
    """Return a row's gain over its control, and the part of it that is the brevity penalty."""
    results, sets = shown.results, list(block.sets.values())
    gain = signed_mean((_mean(shown, block, row) - _mean(shown, block, control)).dropna())
    brevity = [results.get(where, row.system, f"gain_brevity{block.half}") for where in sets]
    mark = results.unequal_mark(sets[0].corpus, row.system)
    return gain.marked(mark), signed_mean(pd.concat(brevity))


def _stars(results: Results, where: Where, system: str) -> str:
    """Stars need more wins than losses, a positive gain and a small p, each with every seed."""
    wins, losses, gains, p = (
        results.get(where, system, name) for name in ("sign_wins", "sign_losses", "gain", "p_sign")
    )
    if p.max() < 0.05 and ((wins > losses) & (gains > 0)).all():
        return "**" if p.max() < 0.01 else "*"
    return ""


def _diversity(shown: _Shown) -> Table:
    """Build Table 7: the lexical diversity of the outputs and of the reference."""
    results, rows = shown.results, []
    for system in (*(shown.systems[1:] or shown.systems), REFERENCE):
        seeds = results.plan.study.seeds[:1] if system == REFERENCE else None
        places = map(results.all_tests, shown.experiments)
        cells = (results.cell(w, system, m, seeds) for w in places for m in DIVERSITY_METRICS)
        row: list[Cell] = [LABELS[system], *cells]
        rows.append(row)
    titles = shown.columns(lambda _: [metric_of(metric).name for metric in DIVERSITY_METRICS])
    caption = "Lexical diversity on the test data; higher is more diverse."
    return shown.table(caption, [Column("System"), *titles], rows)


def _examples(shown: _Shown) -> Table:
    """Build Table 8: sentences in which weighting recovers a rare word."""
    rows: list[list[Cell]] = []
    tallies, number = [], 0
    for corpus, experiment in shown.experiments.items():
        if not ((found := shown.results.examples.get(corpus)) and found.rare_words):
            continue
        source, target = experiment.corpus.languages
        for example in found.rare_words:
            number += 1
            counts = ", ".join(f"{word} ({count:,})" for word, count in example.counts.items())
            texts = {"Source": Quotation([example.source], source)}
            for system, line in example.lines.items():
                texts[LABELS[system]] = quoted_words(line, example.word, target)
            texts["Training counts"] = Quotation([counts], target)
            rows += [[str(number), label, text] for label, text in texts.items()]
        tallies.append(f"{shown.results.corpus_label(corpus)} {found.gained} and {found.lost}")
    caption = (
        "Rare reference words that a weighted system produces and Baseline-FT misses, picked "
        "automatically from one seed. The counts are of that word, then of words that only "
        "Baseline-FT used. Sentences in which every weighted system gains such a word, and in "
        f"which every one loses one: {'; '.join(tallies)}."
    )
    return Table(shown.name, caption, [*columns("Example", "Line"), prose("Text")], rows, 2)


def quoted_words(line: str, marked: str, language: str) -> Quotation:
    """In an unspaced script, a space is kept only between two Latin words or numbers."""
    pieces, previous = [""], ""
    for word in line.split():
        meeting = previous[-1:] + word[0]
        if previous and (not is_unspaced(language) or (meeting.isascii() and meeting.isalnum())):
            pieces[-1] += " "
        if word == marked:
            pieces += [word, ""]
        else:
            pieces[-1] += word
        previous = word
    return Quotation(pieces, language)
