"""A loaded model or ensemble, as `longtail.load` and the commands offer it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from longtail.decoding.ensemble import ForcedScore, ModelEnsemble, Translation
from longtail.decoding.settings import PAPER_SEARCH, Search
from longtail.errors import LongtailError
from longtail.lexicon.glossary import Glossary
from longtail.lexicon.glossary_file import read_glossary
from longtail.lexicon.suggesting import Suggester
from longtail.lexicon.table import Lexicon
from longtail.lexicon.terms import STRENGTH, FindTerms
from longtail.lines import tidy
from longtail.models.files import read_card
from longtail.models.folder import TranslationModel
from longtail.models.hardware import prepare
from longtail.models.settings import Device

GivenGlossary = str | PathLike[str] | Mapping[str, str] | None


class Translator:
    """Takes raw lines and gives raw lines.

    Each method also takes `beam`, `length_penalty` and `precision`. The first two default to what
    the architecture's paper used.

    With `lexicon=True`, or a strength, the search is guided by the first model's lexicon. A
    `glossary` is a file, or a mapping from source terms to their translations.
    """

    def __init__(self, ensemble: ModelEnsemble, folder: Path = Path()) -> None:
        self._ensemble, self._folder = ensemble, folder

    @classmethod
    def load(
        cls, folders: Sequence[Path], decoder: str | None = None, device: Device = "auto"
    ) -> Self:
        """`decoder` may be "all", or several names with commas between, for a joint search."""
        models = [
            TranslationModel.load_one(folder, name)
            for folder in folders
            for name in _decoder_names(folder, decoder)
        ]
        place = prepare(device)
        for model in models:
            model.network.to(place)
        return cls(ModelEnsemble(models), folders[0])

    def translate(
        self,
        lines: Iterable[str],
        *,
        lexicon: bool | float = False,
        glossary: GivenGlossary = None,
        **search: Any,
    ) -> list[str]:
        """Return one translation for each line. An empty line stays empty."""
        found = self.nbest(lines, 1, lexicon=lexicon, glossary=glossary, **search)
        return [best.text for [best] in found]

    def nbest(
        self,
        lines: Iterable[str],
        count: int,
        *,
        lexicon: bool | float = False,
        glossary: GivenGlossary = None,
        **search: Any,
    ) -> list[list[Translation]]:
        """Return each line's `count` best translations with their scores, the best first."""
        if not 1 <= count <= 1000:
            raise LongtailError(f"an n-best list has from 1 to 1,000 translations, not {count}")
        sources, terms = _listed(lines), self._glossary(glossary)
        find_terms = self._suggester(lexicon)
        if terms:
            find_terms = terms.before(find_terms) if find_terms else terms
        found = self._ensemble.n_best(sources, self._search(search), count, None, find_terms)
        if terms:
            terms.report(sources, [own[0].text for own in found])
        return found

    def score(
        self, lines: Iterable[str], translations: Iterable[str], **search: Any
    ) -> list[ForcedScore]:
        """Return the log-probability of each given translation, with its number of subwords."""
        return self._ensemble.force(_listed(lines), _listed(translations), self._search(search))

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon.of_model(self._folder)

    def _suggester(self, lexicon: bool | float) -> FindTerms | None:
        if not (isinstance(lexicon, int | float) and 0 <= lexicon <= 1000):
            raise LongtailError(f"the lexicon's strength is from 0 to 1,000, not {lexicon!r}")
        if not lexicon:
            return None
        language, _ = self._ensemble.models[0].languages
        return Suggester(self._lexicon, language, STRENGTH if lexicon is True else lexicon)

    def _glossary(self, given: GivenGlossary) -> Glossary | None:
        if isinstance(given, Mapping):
            return Glossary((source, tidy(target)) for source, target in given.items())
        if given is None:
            return None
        return read_glossary(Path(given).expanduser(), self._ensemble.models[0].languages)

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


def _decoder_names(folder: Path, given: str | None) -> Sequence[str | None]:
    if given is None:
        return [None]
    if given.lower() == "all":
        return list(read_card(folder).length_ratios)
    return [name.strip() for name in given.split(",")]


def _listed(lines: Iterable[str]) -> list[str]:
    if isinstance(lines, str):
        raise LongtailError("expected a list of lines, not one string; write ['A dog runs.']")
    return list(lines)
