"""The papers' figures, and learning curves."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread, imsave

from longtail.data.encoded import DECILES
from longtail.methods.objectives.chi_square import ChiSquare
from longtail.methods.objectives.exponential import Exponential
from longtail.reporting.adaptive import LABELS
from longtail.reporting.bmtl import bmtl_sections, family_label, size_label
from longtail.reporting.exhibits import FIGURES, lacking
from longtail.reporting.glossary import metric_of
from longtail.reporting.results import BySeed, Results, Where
from longtail.study.experiment import REFERENCE
from longtail.study.preset_keys import Adaptive, Bmtl
from longtail.study.presets import CONTROL, at_size, baselines_of, decoder_of

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = {
    "baseline": "#999999", "baseline-ft": "#009E73", "exp": "#0072B2", "k2": "#E69F00",
    "fine-tuning": "#CC79A7", "sampler": "#56B4E9", "er": "#D55E00", "linear": "#B8AD00",
    "focal": "#7B3294", "focal+1": "#8C510A", REFERENCE: "#000000",
}  # fmt: skip
_MARKERS = {"baseline": "x", "baseline-ft": "s", "exp": "o", "k2": "^", REFERENCE: "D"}
_USERS_STYLES = ("exp", "k2", "baseline-ft", "fine-tuning", "er", "sampler", "focal", "focal+1")
_CURVES = "BLEU of greedy search on the dev set, during training."
_PIXELS_PER_INCH = 150


class Panel(NamedTuple):
    """A picture of one of a figure's panels, with its size in pixels."""

    png: bytes
    width: int
    height: int
    description: str


@dataclass(frozen=True)
class Plot:
    """A figure with its caption. Its files are called `name`."""

    name: str
    caption: str
    figure: Figure

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The figure as PNG and PDF, without dates or versions, so that reruns match."""
        png, pdf = io.BytesIO(), io.BytesIO()
        self.figure.savefig(png, format="png", dpi=_PIXELS_PER_INCH, metadata={"Software": None})
        undated = dict.fromkeys(("CreationDate", "Creator", "Producer"))
        self.figure.savefig(pdf, format="pdf", metadata=undated)
        return {f"{self.name}.png": png.getvalue(), f"{self.name}.pdf": pdf.getvalue()}

    def panels(self) -> Iterator[Panel]:
        """Yield each panel as a picture of its own, so that a narrow page can stack them."""
        pixels = imread(io.BytesIO(self.files[f"{self.name}.png"]))[::-1]  # from the bottom up
        for subfigure in (subfigure for subfigure in self.figure.subfigs if subfigure.axes):
            corners = subfigure.bbox_relative.get_points() * pixels.shape[1::-1]
            (left, bottom), (right, top) = corners.round().astype(int)
            png, axes = io.BytesIO(), subfigure.axes[0]
            imsave(png, pixels[bottom:top, left:right][::-1].copy(), metadata={"Software": ""})
            description = f"{axes.get_title()} {axes.get_ylabel()} by {axes.get_xlabel()}".strip()
            yield Panel(png.getvalue(), right - left, top - bottom, description)


def all_figures(results: Results) -> Iterator[Plot]:
    """Yield every figure that the study's systems can fill."""
    return filter(None, (figure_named(results, name) for name in FIGURES))


def figure_named(results: Results, name: str) -> Plot | None:
    """Draw one figure, or return None if the study's systems cannot fill it."""
    if name == "systems-curves":
        return _systems_curves(results)
    if lacking(results.plan.study, name):
        return None
    if name == "bmtl-figure2":
        return _convergence(results, bmtl_sections(results))
    draw = {
        "adaptive-figure1": _weighting_functions,
        "adaptive-figure2": _bpe_sizes,
        "adaptive-figure3": _deciles,
        "learning-curves": _learning_curves,
    }[name]
    return draw(results, {c: e.adaptive for c, e in results.experiments.items() if e.adaptive})


def _panels(rows: int, columns: int) -> tuple[Figure, list[list[Axes]]]:
    """Return a new figure and its grid of axes, as a list of rows."""
    width = {1: 5.2, 2: 4.6}.get(columns, 3.6)  # of one panel, in inches
    figure = Figure(figsize=(width * columns, 3.3 * rows), layout="constrained")
    subfigures = figure.subfigures(rows, columns, squeeze=False)
    grid = [[subfigure.subplots() for subfigure in row] for row in subfigures]
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, grid


def _line(
    axes: Axes, x: Sequence[float], values: Sequence[BySeed], like: str, label: str = ""
) -> None:
    """Draw the mean over seeds and their range, in the style of the system `like`.

    A mean would jump where a seed ends, so seeds of unequal length get a line each.
    """
    table, colour = pd.DataFrame(values).set_axis(list(x)), _COLOURS[like]
    style: dict[str, Any] = {"color": colour, "marker": _MARKERS.get(like, "."), "markersize": 4}
    if table.isna().any(axis=None):
        style.update(linewidth=0.7, markersize=2)
        lines = [axes.plot(table[seed].dropna(), **style)[0] for seed in table]
    else:
        lines = axes.plot(x, table.mean(axis=1), **style)
        least, most = table.min(axis=1), table.max(axis=1)
        axes.fill_between(x, least, most, color=colour, alpha=0.18, linewidth=0)
    lines[0].set_label(label or LABELS[like])


def _band(results: Results) -> str:
    return "A band or thin lines show the seeds." if results.plan.study.seeds[1:] else "One seed."


def _finish(axes: Axes, title: str, x: str, y: str) -> None:
    """Give a panel its title, axis labels and legend."""
    axes.set(title=title, xlabel=x, ylabel=y)
    _, labels = axes.get_legend_handles_labels()
    axes.legend(frameon=False, fontsize="small", ncols=1 + len(labels) // 7)


def _weighting_functions(results: Results, sections: dict[str, Adaptive]) -> Plot:
    figure, [[axes]] = _panels(1, 1)
    counts = np.linspace(1e-3, 12, 1200)
    for system, form in (("exp", Exponential.formula), ("k2", ChiSquare.formula)):
        chosen = {results.get(Where(corpus, "dev"), system, "T").mean() for corpus in sections}
        for number, temperature in enumerate([1.0, *sorted(t for t in chosen - {1} if t > 0)]):
            style = ("-", "--", ":", "-.")[min(number, 3)]
            label = f"{LABELS[system]}, T = {temperature:.3g}"
            axes.plot(counts, form(counts, temperature), style, color=_COLOURS[system], label=label)
    _finish(axes, "", "Training count / median count", "Weight")
    caption = "The two weighting functions at T = 1, as in the paper, and at the T chosen here."
    return Plot("adaptive-figure1", caption, figure)


def _bpe_sizes(results: Results, sections: dict[str, Adaptive]) -> Plot:
    sections = {corpus: section for corpus, section in sections.items() if section.bpe_sweep}
    figure, grid = _panels(len(sections), 2)
    for (corpus, section), (left, right) in zip(sections.items(), grid, strict=True):
        where, sizes = results.all_tests(corpus), section.sweep_sizes
        for system in ("baseline", CONTROL, *section.swept):
            names = [at_size(section, size, system) for size in sizes]
            _line(left, sizes, [results.get(where, name, section.metric) for name in names], system)
            if system in section.swept:
                _line(right, sizes, [results.get(where, name, "gain") for name in names], system)
        right.axhline(0, color="black", linewidth=0.8)
        for axes, y in (
            (left, f"Test {metric_of(section.metric).name}"),
            (right, "Gain over Baseline-FT"),
        ):
            axes.set_xscale("log")
            axes.set_xticks(sizes, list(map(size_label, sizes)))
            axes.minorticks_off()
            _finish(axes, results.corpus_label(corpus), f"BPE {section.bpe.unit}", y)
    return Plot(
        "adaptive-figure2",
        f"The score on the test data, against BPE size. {_band(results)}",
        figure,
    )


def _deciles(results: Results, sections: dict[str, Adaptive]) -> Plot:
    figure, [row] = _panels(1, len(sections))
    numbers = range(1, DECILES + 1)
    for (corpus, section), axes in zip(sections.items(), row, strict=True):
        where = results.all_tests(corpus)
        for system in (REFERENCE, CONTROL if section.systems else "baseline", *section.weighted):
            _line(
                axes,
                numbers,
                [results.get(where, system, f"tokens_decile{n}") for n in numbers],
                system,
            )
        axes.set_yscale("symlog", linthresh=1)  # a count can be 0
        axes.set_xticks(numbers)
        _finish(
            axes, results.corpus_label(corpus), "Tenth of the types, commonest first", "Subwords"
        )
    caption = f"The test data's subwords, counted by their frequency in training. {_band(results)}"
    return Plot("adaptive-figure3", caption, figure)


def _dev_curve(results: Results, corpus: str, system: str) -> tuple[list[int], list[BySeed]]:
    """Return the steps, and the dev BLEU at each. A seed that has ended has NaN."""
    experiment, summary = results.experiments[corpus], results.summary.corpora[corpus]
    search = experiment.search_of(summary.winners[system])
    assert search
    model, decoder = str(search.members[0].model), search.members[0].target.decoder
    planned = experiment.models[model]
    runs = (run for run in summary.trainings if run.model == model)
    by_seed = {run.seed: {v.step: v.bleu[decoder] for v in run.record.validations} for run in runs}
    starts = {run.seed: run.record for run in summary.trainings if run.model == planned.start}
    from_best = (planned.start_checkpoint or planned.checkpoint) == "best"
    for seed, curve in by_seed.items():  # fine-tuning starts where its baseline stood
        if start := starts.get(planned.seed_of_start(seed)):
            step = start.best_step if from_best else start.step
            curve[0] = next(v.bleu[decoder] for v in start.validations if v.step == step)
    table = pd.DataFrame(by_seed).sort_index()
    return list(table.index), [row for _, row in table.iterrows()]


def _learning_curves(results: Results, sections: dict[str, Adaptive]) -> Plot:
    is_tuned = any(section.systems for section in sections.values())
    figure, grid = _panels(len(sections), 2 if is_tuned else 1)
    for (corpus, section), row in zip(sections.items(), grid, strict=True):
        for system in ("baseline", *section.systems):
            axes = row[0] if system in ("baseline", "sampler") else row[1]
            _line(axes, *_dev_curve(results, corpus, system), system)
        for axes, x in zip(row, ("Updates", "Updates of fine-tuning"), strict=False):
            if axes.lines:
                _finish(axes, results.corpus_label(corpus), x, "Dev BLEU")
            else:
                axes.remove()
    return Plot("learning-curves", f"{_CURVES} {_band(results)}", figure)


def _trained_systems(results: Results, corpus: str) -> dict[str, bool]:
    """Return the user's systems that train a model, and whether each fine-tunes another.

    A system that only searches with another's model has no curve of its own.
    """
    experiment, winners = results.experiments[corpus], results.summary.corpora[corpus].winners
    outputs = {system: experiment.outputs[winners[system]] for system in experiment.custom_systems}
    models = {s: experiment.models[o.models[0]] for s, o in outputs.items() if o.trained_as}
    return {system: bool(model.start or model.start_folder) for system, model in models.items()}


def _systems_curves(results: Results) -> Plot | None:
    trained = {c: found for c in results.experiments if (found := _trained_systems(results, c))}
    if not trained:
        return None
    kinds = sorted({is_tuned for systems in trained.values() for is_tuned in systems.values()})
    figure, grid = _panels(len(trained), len(kinds))
    for (corpus, systems), row in zip(trained.items(), grid, strict=True):
        for axes, is_tuned in zip(row, kinds, strict=True):
            shown = [system for system in systems if systems[system] == is_tuned]
            if not shown:
                axes.remove()
                continue
            for system, like in zip(shown, cycle(_USERS_STYLES)):
                _line(axes, *_dev_curve(results, corpus, system), like, system)
            x = "Updates of fine-tuning" if is_tuned else "Updates"
            _finish(axes, results.corpus_label(corpus), x, "Dev BLEU")
    return Plot("systems-curves", f"{_CURVES} {_band(results)}", figure)


def _convergence(results: Results, sections: dict[str, Bmtl]) -> Plot:
    variants = [
        (corpus, name, variant.targets)
        for corpus, section in sections.items()
        for name, variant in section.variants.items()
    ]
    figure, grid = _panels(len(variants), max(len(sizes) for *_, sizes in variants))
    for (corpus, name, sizes), row in zip(variants, grid, strict=True):
        for axes in row[len(sizes) :]:
            axes.remove()
        for size, axes in zip(sizes, row, strict=False):
            for family, like in ((baselines_of(name), "baseline"), (name, "exp")):
                curve = _dev_curve(results, corpus, decoder_of(family, size))
                _line(axes, *curve, like, family_label(family))
            _finish(
                axes,
                f"{results.corpus_label(corpus)}, BPE{size_label(size)}",
                "Updates",
                "Dev BLEU",
            )
    caption = f"Each BMTL decoder against its baseline. {_CURVES} {_band(results)}"
    return Plot("bmtl-figure2", caption, figure)
