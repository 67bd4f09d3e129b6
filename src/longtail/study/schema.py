"""The keys of a study file. A system's are in forms.py, and a preset's in preset_keys.py."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from longtail.data.languages import base_language, names_pair
from longtail.data.parts import UserPath
from longtail.data.settings import Corpus, TokeniserName
from longtail.models.settings import Device
from longtail.settings import Name, OneOrMore, Settings, as_list, check_name
from longtail.study.forms import RawKeys, Seeds
from longtail.study.preset_keys import AdaptiveSection, Bmtl
from longtail.study.recipes import (
    overlay,
)

_PAPERS_LANGUAGES = {"en", "de", "fr", "cs", "ro", "vi", "zh"}


class RunOptions(Settings):
    """The keys of a study that say how it runs. Changing them reruns nothing."""

    device: Device = "auto"
    gpus: int = Field(1, ge=1, le=64)  # for each training
    jobs_per_gpu: int = Field(1, ge=1, le=64)
    compile: bool = True  # on a GPU, training goes through torch.compile
    merge_batches: bool = True  # on a GPU, an update's batches are joined where memory allows
    save_minutes: PositiveFloat = 10
    tensorboard: bool = False
    local_copies: UserPath | None = None


def _check_system_name(name: str) -> str:
    check_name(name.replace("+", "-"))  # as in focal+1
    return name


# A system's keys stay as they were typed, since a list among them may be a grid. forms.py has
# their schema, and each point of a grid is checked against it when the study is planned.
Systems = dict[Annotated[str, AfterValidator(_check_system_name)], RawKeys]


class StudyCorpus(Corpus):
    """A corpus, with any sections of its own, which are laid over the study's."""

    tokeniser: TokeniserName = "reversible"
    adaptive: AdaptiveSection = None
    bmtl: Bmtl | None = None
    systems: Systems | None = None


class Study(RunOptions):
    """A whole study file, after validation."""

    name: Name
    seeds: Seeds = (1,)
    downloads: UserPath = Path("results/_downloads")
    adaptive: AdaptiveSection = None
    bmtl: Bmtl | None = None
    systems: Systems | None = None
    metrics: Annotated[list[str | dict[str, Any]], BeforeValidator(as_list)] | None = None
    corpora: dict[Name, StudyCorpus] = Field(min_length=1)
    only: OneOrMore[str] | None = None  # names of corpora, or language pairs

    @model_validator(mode="before")
    @classmethod
    def _lay_corpora_over_sections(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and isinstance(given.get("corpora"), dict)):
            return given

        def whole(corpus: Any) -> Any:
            if not isinstance(corpus, dict):
                return corpus
            sections = {
                key: overlay(given[key], corpus[key])
                for key in ("adaptive", "bmtl")
                if corpus.get(key) and isinstance(given.get(key), Mapping)
            }
            return corpus | sections

        return given | {"corpora": {name: whole(c) for name, c in given["corpora"].items()}}

    @field_validator("corpora")
    @classmethod
    def _tokenise_as_the_papers_did(
        cls, corpora: dict[str, StudyCorpus], info: ValidationInfo
    ) -> dict[str, StudyCorpus]:
        """A preset keeps Moses in the papers' languages, unless the corpus names a tokeniser."""
        has_preset = info.data.get("adaptive") or info.data.get("bmtl")
        return corpora | {
            name: corpus.model_copy(update={"tokeniser": "moses"})
            for name, corpus in corpora.items()
            if "tokeniser" not in corpus.model_fields_set
            and (has_preset or corpus.adaptive or corpus.bmtl)
            and set(map(base_language, corpus.languages)) <= _PAPERS_LANGUAGES
        }

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name.lower() == "reference":
            raise ValueError("results/reference holds published results: choose another 'name'")
        for wanted in self.only or ():
            if not self._named(wanted):
                raise ValueError(
                    f"only: '{wanted}' is none of the corpora {', '.join(self.corpora)}"
                )
        for name, corpus in self.corpora.items():
            adaptive, bmtl = corpus.adaptive or self.adaptive, corpus.bmtl or self.bmtl
            if not (adaptive or bmtl or self.custom_systems(name)):
                raise ValueError(f"nothing to train on {name}: add 'systems', 'adaptive' or 'bmtl'")
            named_seeds: set[int] = set()
            if adaptive:
                for options in adaptive.systems.values():
                    named_seeds.update(options.seeds or ())
                if adaptive.baseline_seed is not None:
                    named_seeds.add(adaptive.baseline_seed)
            if bmtl and bmtl.weighted:
                named_seeds.update(bmtl.weighted.seeds or ())
            if stray := named_seeds - set(self.seeds):
                raise ValueError(f"a system's seed {stray.pop()} is not among the study's 'seeds'")
        return self

    def custom_systems(self, corpus: str) -> dict[str, dict[str, Any]]:
        """Return the keys of the systems that are named under `systems`, for one corpus."""
        systems: dict[str, dict[str, Any]] = overlay(
            self.systems or {}, self.corpora[corpus].systems
        )
        return systems

    @property
    def chosen(self) -> list[str]:
        """The names of the corpora to run: those that `only` selects, or else all of them."""
        if not self.only:
            return list(self.corpora)
        wanted = {name for text in self.only for name in self._named(text)}
        return [name for name in self.corpora if name in wanted]

    def _named(self, text: str) -> list[str]:
        """Return the corpora whose name or language pair is `text`, ignoring case."""
        return [
            name
            for name, corpus in self.corpora.items()
            if text.lower() == name.lower() or names_pair(text, corpus.languages)
        ]
