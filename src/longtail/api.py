"""The functions behind `import longtail`. Only loading a model imports torch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from longtail.errors import LongtailError
from longtail.languages import language_code
from longtail.lines import read_aligned, read_lines, tidy

if TYPE_CHECKING:
    import pandas as pd

    from longtail.decoding.interface import Translator
    from longtail.methods.metric import Metric
    from longtail.models.settings import Device

AnyPath = str | PathLike[str]
Text = AnyPath | Iterable[str]  # a file, or its lines


def load(
    model: AnyPath, *more: AnyPath, decoder: str | None = None, device: Device = "auto"
) -> Translator:
    """Load a model folder, such as a training's best/. Several folders make an ensemble.

    `decoder` chooses among the decoders of a BMTL model, as in "bpe1000".
    """
    from longtail.decoding.interface import Translator

    return Translator.load(
        [Path(folder).expanduser() for folder in (model, *more)], decoder, device
    )


def score(
    outputs: Text,
    references: Text | Sequence[Text],
    lang: str,
    train: Text | None = None,
    metrics: str | Iterable[str] = ("macro-f1",),
    sources: Text | None = None,
    lowercase: bool = False,
) -> dict[str, Any]:
    """Score raw translations, and return what `longtail score --json` gives for one system.

    Each text is a list of lines or a file's path. Several references are a list of such lists, or
    of Path objects. With `train`, the training targets, the scores include those by rarity.
    `metrics` names what to compute besides BLEU, chrF and lexical diversity.
    """
    from longtail.evaluation.files import count_words, score_texts
    from longtail.evaluation.metrics import Scorer
    from longtail.evaluation.texts import Texts

    try:
        language = language_code(lang)
    except ValueError as error:
        raise LongtailError(f"lang: {error}") from None
    given = [outputs, *_each_reference(references), *([] if sources is None else [sources])]
    lines, *others = _aligned(given)
    source_lines = None if sources is None else others.pop()
    if not all(map(any, others)):
        raise LongtailError("a reference has no sentences")
    scorer = Scorer(others, language, lowercase)
    counts = None if train is None else count_words(_lines(train), scorer, "train")
    return score_texts([Texts(lines, scorer, source_lines, counts)], "bleu", find_metrics(metrics))[
        0
    ]


class StudyResults:
    """The stored results of a study."""

    def __init__(self, folder: Path) -> None:
        from longtail.reporting.results import Results

        self.folder, self._results = folder, Results(folder)

    @property
    def scores(self) -> pd.DataFrame:
        """All of scores.tsv, with a row for each score."""
        return self._results.table.astype({"seed": int, "value": float})

    @property
    def verdicts(self) -> pd.DataFrame:
        """Each system against its control, with the gain's interval and the verdict."""
        import pandas as pd

        return pd.DataFrame(
            {"corpus": corpus, "system": own.system, "against": own.against, "metric": own.metric}
            | {"gain": own.effect.mean, "low": own.effect.low, "high": own.effect.high}
            | {"verdict": own.effect.labelled(own.effect.verdict(0, own.higher_is_better))}
            for corpus, summary in self._results.summary.corpora.items()
            for own in summary.contrasts
        )

    @property
    def winners(self) -> dict[str, dict[str, str]]:
        """The point of each system's grid that won on dev, by corpus and system."""
        return {corpus: own.winners for corpus, own in self._results.summary.corpora.items()}


def results(folder: AnyPath) -> StudyResults:
    """Open a results folder, such as results/demo."""
    return StudyResults(Path(folder).expanduser())


def find_metrics(names: str | Iterable[str]) -> dict[str, Metric]:
    """Return the metrics with these keys, by the names that their scores get."""
    from longtail.methods.metric import Metric
    from longtail.methods.naming import NamedMethod, metric_key

    listed = filter(None, names.split(",")) if isinstance(names, str) else names
    return {metric_key(name): NamedMethod(use=name).build(Metric) for name in listed}


def _is_path(text: Any) -> bool:
    return isinstance(text, str | PathLike)


def _each_reference(references: Any) -> list[Text]:
    if _is_path(references):
        return [references]
    items = list(references)
    return [items] if all(isinstance(item, str) for item in items) else items


def _lines(text: Any) -> Iterable[str]:
    return map(tidy, read_lines(Path(text).expanduser()) if _is_path(text) else text)


def _aligned(texts: list[Any]) -> list[list[str]]:
    if all(map(_is_path, texts)):
        rows = list(read_aligned([Path(text).expanduser() for text in texts]))
        return [[row[column] for row in rows] for column in range(len(texts))]
    columns = [list(_lines(text)) for text in texts]
    if len(set(map(len, columns))) > 1:
        counts = ", ".join(f"{len(column):,}" for column in columns)
        raise LongtailError(f"unequal line counts, of the outputs and then the rest: {counts}")
    return columns
