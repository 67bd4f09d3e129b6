"""Translate the dev and test sets with a model's decoders, or with an ensemble."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from longtail.data.files import raw_text
from longtail.data.lines import read_lines, write_lines
from longtail.decoding.settings import Search
from longtail.errors import LongtailError
from longtail.lexicon.table import LEXICON_FILE
from longtail.methods.kinds import Decoding
from longtail.methods.naming import NamedMethod, find_class
from longtail.models.files import model_files
from longtail.steps.job import (
    Inputs,
    Job,
    Keys,
    Reads,
    Resources,
    choices_for,
    set_names,
    translations_by,
)
from longtail.study.experiment import PlannedSearch
from longtail.study.folders import checkpoint_folder, data_folders, encoded_files, lexicon_file
from longtail.study.layout import Seed, translation_file
from longtail.study.plan import Plan
from longtail.training.corpus import TrainingCorpus

if TYPE_CHECKING:
    import torch

    from longtail.models.folder import TranslationModel

log = logging.getLogger(__name__)

Translate = Callable[[Sequence[str], Search], list[str]]


class SearchJob(Job):
    """The models that translate something, and their way of searching."""

    STAGE = "Translating"
    PLACES: ClassVar[tuple[str, ...]] = ("checkpoint", "partners", "data", "lexicon")

    checkpoint: Path
    search: Search
    partners: tuple[Path, ...] = ()  # the other models of an ensemble
    partner_decoders: tuple[str, ...] | None = None
    decoding: NamedMethod | None = None
    data: dict[str, tuple[Path, Path]] | None = None  # by decoder, what `decoding` may read
    lexicon: Path | None = None  # if `decoding` uses one

    @staticmethod
    def _fields(
        plan: Plan, corpus: str, seed: Seed, searches: Sequence[PlannedSearch]
    ) -> dict[str, object]:
        search = searches[0]  # there is one for each decoder of a model, alike in all else
        first, *partners = search.members
        checkpoint, *others = (checkpoint_folder(plan, corpus, m, seed) for m in search.members)
        data = lexicon = None
        if search.decoding:
            targets = [planned.members[0].target for planned in searches]
            found = data_folders(plan, corpus, first.source, targets, first.dataset)
            data = {decoder: (found.source, target) for decoder, target in found.targets.items()}
        if search.decoding and find_class(Decoding, search.decoding.use).USES_LEXICON:
            lexicon = lexicon_file(plan, corpus, first.model)
            if not first.model and (checkpoint / LEXICON_FILE).is_file():
                lexicon = checkpoint / LEXICON_FILE
        return {
            "checkpoint": checkpoint,
            "search": search.search,
            "partners": others,
            "partner_decoders": [member.target.decoder for member in partners] or None,
            "decoding": search.decoding,
            "data": data,
            "lexicon": lexicon,
        }

    @property
    def checkpoints(self) -> tuple[Path, ...]:
        return self.checkpoint, *self.partners

    @property
    def inputs(self) -> Inputs:
        return {
            "models": [self.checkpoint.parent, *self.partners],
            "pairs": [folder for pair in (self.data or {}).values() for folder in pair],
            "lexicon": [self.lexicon] if self.lexicon else [],
        }

    @property
    def reads(self) -> Reads:
        reads = {"checkpoint": [file for model in self.checkpoints for file in model_files(model)]}
        if self.decoding and self.data:
            sources, targets = zip(*self.data.values(), strict=True)
            reads["training data"] = [
                *encoded_files("train.source", sources),
                *encoded_files("train.target", targets),
            ]
            reads |= self.decoding.reads(Decoding)
        if self.lexicon:
            reads["lexicon"] = [self.lexicon]
        return reads


class TranslateJob(SearchJob):
    TITLE = "Translating with {1} ({0}, seed {2})"
    VERSION = 3
    PLACES = (*SearchJob.PLACES, "corpus")

    systems: dict[str, str]  # the name of each decoder's output
    corpus: Path
    sets: tuple[str, ...]

    @classmethod
    def results(cls, plan: Plan) -> dict[Keys, Path]:
        return translations_by(plan, "translate")

    @classmethod
    def of(cls, plan: Plan, corpus: str, model: str, seed: Seed) -> Self:
        experiment = plan.experiments[corpus]
        names = (name for name, output in experiment.outputs.items() if output.producer == model)
        searches = {name: search for name in names if (search := experiment.search_of(name))}
        fields = cls._fields(plan, corpus, seed, list(searches.values())) | {
            "systems": {searches[name].members[0].target.decoder: name for name in searches},
            "corpus": plan.layout.corpus(corpus),
            "sets": set_names(plan, corpus),
            "choices": choices_for(plan, corpus, model),
        }
        return cls.model_validate(fields)

    @property
    def inputs(self) -> Inputs:
        return super().inputs | {"corpus": [self.corpus]}

    @property
    def reads(self) -> Reads:
        sources = [raw_text(self.corpus, name, "source") for name in self.sets]
        return super().reads | {"source text": sources}


def run(job: TranslateJob, output: Path, resources: Resources) -> None:
    for decoder, system in job.systems.items():
        with ready_to_translate(job, decoder, resources) as translate:
            for name in job.sets:
                lines = list(read_lines(raw_text(job.corpus, name, "source")))
                log.info("%s: translating the %d lines of '%s'", system, len(lines), name)
                write_lines(translation_file(output, system, name), translate(lines, job.search))


@contextmanager
def ready_to_translate(job: SearchJob, decoder: str, resources: Resources) -> Iterator[Translate]:
    """Load the job's models onto a device, and yield a function that translates with them."""
    from longtail.data.tokenisers import forget_tokenised_text
    from longtail.decoding.ensemble import ModelEnsemble
    from longtail.decoding.lines import LineTranslator

    # Search shrinks its batches by itself, so this is for when one sentence does not fit.
    advice = "give the job more memory, or lower 'search.beam'"
    with resources.held_device(advice) as device:
        members = zip(job.checkpoints, (decoder, *(job.partner_decoders or ())), strict=True)
        ensemble = ModelEnsemble([_load(*member, device) for member in members])
        decoding = _decoding(job, decoder, ensemble.models[0])
        adjust = decoding.adjust if decoding.defines("adjust") else None
        find_terms = decoding.terms if decoding.defines("terms") else None

        def translate(lines: Sequence[str], search: Search) -> list[str]:
            found = LineTranslator(ensemble, search, 1, adjust, find_terms).translate(lines)
            decoding.review(lines, found)
            forget_tokenised_text()
            return found

        yield translate


def _load(folder: Path, decoder: str, device: "torch.device") -> "TranslationModel":
    from longtail.models.folder import TranslationModel

    model = TranslationModel.load(folder, [decoder])
    model.network.to(device)
    return model


def _decoding(job: SearchJob, decoder: str, model: "TranslationModel") -> Decoding:
    import torch

    if not (job.decoding and job.data):
        return Decoding()
    torch.manual_seed(0)  # a way of decoding that draws random numbers must still be repeatable
    decoding, device = job.decoding.build(Decoding), model.network.device
    if not decoding.defines("adjust", "terms"):
        raise LongtailError(f"the decoding {job.decoding.use} has neither 'adjust' nor 'terms'")
    corpus = TrainingCorpus.load(*job.data[decoder], device, model.languages, job.lexicon)
    # A pretrained model's vocabularies may have grown since the pairs were encoded.
    source, target = model.source_vocabulary, model.target_vocabularies[decoder]
    decoding.prepare(replace(corpus, source_vocabulary=source, vocabulary=target))
    return decoding
