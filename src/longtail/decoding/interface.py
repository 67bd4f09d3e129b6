"""A loaded model or ensemble, as `longtail.load` and the commands offer it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from longtail.decoding.ensemble import ForcedScore, ModelEnsemble, Translation
from longtail.decoding.settings import PAPER_SEARCH, Search
from longtail.errors import LongtailError
from longtail.models.folder import TranslationModel
from longtail.models.hardware import prepare
from longtail.models.settings import Device


class Translator:
    """Takes raw lines and gives raw lines.

    Each method also takes `beam`, `length_penalty` and `precision`. The first two default to what
    the architecture's paper used.
    """

    def __init__(self, ensemble: ModelEnsemble) -> None:
        self._ensemble = ensemble

    @classmethod
    def load(
        cls, folders: Sequence[Path], decoder: str | None = None, device: Device = "auto"
    ) -> Self:
        models, place = (
            [TranslationModel.load_one(own, decoder) for own in folders],
            prepare(device),
        )
        for model in models:
            model.network.to(place)
        return cls(ModelEnsemble(models))

    def translate(self, lines: Iterable[str], **search: Any) -> list[str]:
        """Return one translation for each line. An empty line stays empty."""
        return self._ensemble.translate(_listed(lines), self._search(search))

    def nbest(self, lines: Iterable[str], count: int, **search: Any) -> list[list[Translation]]:
        """Return each line's `count` best translations with their scores, the best first."""
        if not 1 <= count <= 1000:
            raise LongtailError(f"an n-best list has from 1 to 1,000 translations, not {count}")
        return self._ensemble.n_best(_listed(lines), self._search(search), count)

    def score(
        self, lines: Iterable[str], translations: Iterable[str], **search: Any
    ) -> list[ForcedScore]:
        """Return the log-probability of each given translation, with its number of subwords."""
        return self._ensemble.force(_listed(lines), _listed(translations), self._search(search))

    def _search(self, given: dict[str, Any]) -> Search:
        defaults = PAPER_SEARCH[self._ensemble.models[0].network.settings.architecture]
        try:
            return Search.model_validate(
                dict(defaults) | {k: v for k, v in given.items() if v is not None}
            )
        except ValidationError as failure:
            error = failure.errors()[0]
            key = error["loc"][0] if error["loc"] else error["ctx"]["key"]
            raise LongtailError(f"{key}: {error['msg']}") from None


def _listed(lines: Iterable[str]) -> list[str]:
    if isinstance(lines, str):
        raise LongtailError("expected a list of lines, not one string; write ['A dog runs.']")
    return list(lines)
