"""Where a model's subwords and encoded training pairs lie."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from longtail.settings import SIDES, Side
from longtail.study.experiment import PlannedVocabulary, StoredVocabulary
from longtail.study.layout import Seed, fill_in
from longtail.study.plan import Plan
from longtail.subwords.settings import Bpe


class Folders(NamedTuple):
    texts: dict[Side, Path]  # each has the language and the casing
    source: Path  # has a vocabulary and, unless it is in a model folder, text in it
    targets: dict[str, Path]  # the same, by decoder


def vocabulary_folders(
    plan: Plan,
    corpus: str,
    source: PlannedVocabulary,
    targets: Iterable[PlannedVocabulary],
    seed: Seed = "",
) -> Folders:
    if isinstance(source, StoredVocabulary):
        return _as_in_a_model(fill_in(source.folder, corpus=corpus, seed=seed), targets)
    layout = plan.layout
    return Folders(
        {side: layout.text(corpus, side) for side in SIDES},
        layout.subwords(corpus, source.name),
        {own.decoder: layout.subwords(corpus, own.name) for own in targets if isinstance(own, Bpe)},
    )


def data_folders(
    plan: Plan,
    corpus: str,
    source: PlannedVocabulary,
    targets: Iterable[PlannedVocabulary],
    dataset: str | None,
) -> Folders:
    if dataset:
        return _as_in_a_model(plan.layout.dataset(corpus, dataset), targets)
    return vocabulary_folders(plan, corpus, source, targets)


def _as_in_a_model(folder: Path, targets: Iterable[PlannedVocabulary]) -> Folders:
    texts = {side: folder / side for side in SIDES}
    return Folders(
        texts, folder / "source", {t.decoder: folder / "target" / t.decoder for t in targets}
    )


def encoded_files(name: str, folders: Iterable[Path]) -> list[Path]:
    return [folder / f"{name}.{part}.npy" for folder in folders for part in ("offsets", "tokens")]
