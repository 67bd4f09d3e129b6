"""Says in words what each system is.

It reads the plan, in which every default, recipe and grid has been resolved.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from longtail.data.parts import File, Part, SacrebleuSet, Split, Wheels
from longtail.data.settings import Bpe
from longtail.decoding.settings import Search
from longtail.methods.naming import NamedMethod
from longtail.reporting.glossary import (
    counted,
    listed,
    mention,
    method_phrase,
    plain_text,
)
from longtail.reporting.results import Results
from longtail.reporting.table import (
    Table,
    columns,
    prose,
)
from longtail.study.experiment import DataPart, PlannedModel, PlannedSearch, StoredVocabulary

_SELECTIONS = {
    "rarest-third": "on the third of the pairs with the rarest tokens [@luong2015]",
    "oversampled": "with three copies of the third of the pairs with the rarest tokens [@chu2017]",
}
# A system's description names these in other words.
_DESCRIBED = {"architecture", "fixnorm", "lexical_module", "output_bias", "steps", "epochs"}


class Systems:
    """Describes the systems of one corpus. Of a grid, that is the point which won on dev."""

    def __init__(self, results: Results, corpus: str) -> None:
        self._experiments = results.experiments
        self.experiment, self.summary = results.experiments[corpus], results.summary.corpora[corpus]
        self.winners = {name: self.summary.winners[name] for name in self.experiment.systems}
        outputs = {name: self.experiment.outputs[winner] for name, winner in self.winners.items()}
        # The model that each system trained, if it trained one.
        self.trained = {name: o.models[0] for name, o in outputs.items() if o.trained_as}

    def description(self, system: str) -> str:
        """Return a phrase that completes "The system is ..."."""
        experiment, winner = self.experiment, self.winners[system]
        if pattern := experiment.outside.get(winner):
            return f"a set of translations that was made elsewhere, and read from {pattern}"
        if combination := experiment.combinations.get(winner):
            inputs = listed(mention(experiment.system_of(name)) for name in combination.inputs)
            named = combination.named or NamedMethod(use=combination.method)
            return f"a combination of the outputs of {inputs} by {_method(named)}"
        search = experiment.search_of(winner)
        assert search
        text = self._trained(system) if system in self.trained else self._searched(search)
        if search.decoding:
            text += f", with its search guided by {_method(search.decoding)}"
        if experiment.reverse_of:
            text += ", to translate in the reverse direction"
        return text + self._differences(system)

    def name_of(self, model: str) -> str:
        """Name a model by the system that trained it, unless each of its decoders is a system."""
        systems = [system for system, trained in self.trained.items() if trained == model]
        return systems[0] if len(systems) == 1 else model

    def _trained(self, system: str) -> str:
        model = self.experiment.models[self.trained[system]]
        if origin := model.start and self.name_of(model.start):
            text = f"{mention(origin)} fine-tuned for {describe_budget(model)}"
        elif model.start_folder:
            text = f"{self._folder(model.start_folder)} fine-tuned for {describe_budget(model)}"
        else:
            kind = (
                "Transformer" if model.architecture.architecture == "transformer" else "GRU model"
            )
            sizes = listed(f"{v.size:,}" for v in model.targets.values() if isinstance(v, Bpe))
            unit = model.source.unit if isinstance(model.source, Bpe) else ""
            text = (
                f"a {kind} on {sizes} BPE {unit}, trained from scratch for {describe_budget(model)}"
            )
        text = ", ".join([text, *self._data(model)])
        if additions := list(self._additions(model)):
            text += f", with {', and with '.join(additions)}"
        if len(model.targets) == 1:
            return text
        text = f"one decoder of {text}"
        return (
            text if model.start else f"{text}, whose decoders share one encoder [@srinivasan2019]"
        )

    def _data(self, model: PlannedModel) -> Iterator[str]:
        if parts := model.dataset and self.experiment.datasets[model.dataset].parts:
            texts = list(map(self._part, parts))
            for number, weight in enumerate(model.part_weights or ()):
                texts[number] += f" (weight {weight:g})"
            yield f"on {', and on '.join(texts)}"
        if model.selection != "all":
            yield _SELECTIONS[model.selection]

    def _part(self, part: DataPart) -> str:
        """Name one part of a system's training data."""
        text = describe_sources([part.files]) if part.files else "the corpus"
        if pairs := part.synthetic:
            translator = self._experiments[pairs.corpus]
            synthesis = translator.synthetic[pairs.name]
            given = translator.monolingual[synthesis.text]
            text = _file_name(given.file) if given.file else "the corpus"
            if given.count:
                choice = "with rare words [@fadaee2018]" if given.select == "rare" else "at random"
                text = f"{given.count:,} lines {choice} from {text}"
            if pairs.corpus != self.experiment.name:
                text += f", back-translated [@sennrich2016b] by {mention(synthesis.system)}"
            else:
                text += f", translated by {mention(synthesis.system)}"
                text += "" if given.file else " for sequence-level distillation [@kim2016]"
            text += f" with {describe_search(synthesis.search.search)}"
        return f"{text}, with the tag {part.tag} [@caswell2019]" if part.tag else text

    def _additions(self, model: PlannedModel) -> Iterator[str]:
        """Yield a phrase for each method that a training adds to those of the model before it."""
        before = self.experiment.models[model.start].architecture if model.start else None
        for key in ("fixnorm", "lexical_module"):
            if getattr(model.architecture, key, False) and not getattr(before, key, False):
                yield method_phrase(key)
        yield from map(_method, filter(None, [objective_of(model), *model.augmentations]))

    def _searched(self, search: PlannedSearch) -> str:
        names = dict.fromkeys(
            self._folder(member.source.folder)
            if isinstance(member.source, StoredVocabulary) and not member.model
            else mention(self.name_of(str(member.model)))
            for member in search.members
        )
        if len(search.members) == 1:
            return f"the model of {listed(names)}" if search.members[0].model else listed(names)
        if len({member.target for member in search.members}) == 1:
            return f"an ensemble of {listed(names)}"
        return f"one search by the decoders of {listed(names)} together [@wicks2025]"

    def _folder(self, folder: str) -> str:
        for part in reversed(Path(folder).parts):
            if model := self.experiment.pretrained.get(part):
                return f"the pretrained model {model.pretrained}"
        return f"the model in {folder}"

    def _differences(self, system: str) -> str:
        """Name the settings in which a system differs from its control, or else from the first."""
        rival = self.experiment.systems[system].against or next(iter(self.trained), system)
        compare = self._changes_in_training if system in self.trained else self._changes_in_search
        changed = _settings(compare(system, rival))
        return f"; unlike {mention(rival)}, it has {changed}" if changed else ""

    def _changes_in_training(self, system: str, rival: str) -> dict[str, Any]:
        if rival not in self.trained:
            return {}
        model, other = (self.experiment.models[self.trained[name]] for name in (system, rival))
        if model.start != other.start or type(model.architecture) is not type(other.architecture):
            return {}
        ours, theirs = (dict(m.architecture) | dict(m.training) for m in (model, other))
        return {k: v for k, v in ours.items() if v != theirs[k] and k not in _DESCRIBED}

    def _changes_in_search(self, system: str, rival: str) -> dict[str, Any]:
        ours, theirs = (self.experiment.search_of(self.winners[name]) for name in (system, rival))
        if not (ours and theirs):
            return {}
        return {key: value for key, value in ours.search if value != getattr(theirs.search, key)}


def descriptions(results: Results) -> dict[str, dict[str, str]]:
    """Return a phrase on each system, by its name and then by its corpus."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for corpus in results.summary.corpora:
        systems = Systems(results, corpus)
        for system in systems.winners:
            found[system][corpus] = systems.description(system)
    return found


def descriptions_table(results: Results) -> Table:
    rows = []
    for system, by_corpus in descriptions(results).items():
        for text, corpora in keys_by_text(by_corpus).items():
            experiments = [results.experiments[corpus] for corpus in corpora]
            controls = dict.fromkeys(e.systems[system].against or "" for e in experiments)
            rows.append([", ".join(corpora), system, " or ".join(controls), plain_text(text)])
    titles = [prose("Corpus"), *columns("System", "Control"), prose("What it is")]
    caption = "Of a grid, the point that won on the dev set is described."
    return Table("descriptions", caption, titles, rows, 3)


def describe_sources(parts: Iterable[Part]) -> str:
    names: list[str] = []
    for part in parts:
        match part:
            case Split():
                names.append("split off the training pairs")
            case SacrebleuSet():
                names.append(f"sacreBLEU's {part.sacrebleu}")
            case Wheels():
                packages = (wheel.requirement.replace("==", " ") for wheel in part.wheels)
                names.append(f"the translation catalogues of {listed(packages)}")
        names += map(_file_name, part.files)
    return listed(dict.fromkeys(names))


def _file_name(file: File) -> str:
    return PurePosixPath(str(file.member or file.url or file.path)).name


def describe_budget(model: PlannedModel) -> str:
    training = model.training
    length = counted(
        training.steps or training.epochs or 0, "update" if training.steps else "epoch"
    )
    return f"at most {length}" if training.patience else length


def describe_search(search: Search, penalties: Sequence[float] = ()) -> str:
    if search.sample:
        limit = f" from the {search.top_k} likeliest subwords" if search.top_k else ""
        return f"sampling{limit} at a temperature of {search.temperature:g}"
    penalty = listed((f"{value:g}" for value in penalties or [search.length_penalty]), "or")
    return f"a beam of {search.beam} and a length penalty of {penalty}"


def keys_by_text(texts: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the keys that have each text."""
    groups = defaultdict(list)
    for key, text in texts.items():
        groups[text].append(key)
    return groups


def objective_of(model: PlannedModel) -> NamedMethod | None:
    """Return a model's objective. Those that the fused loss computes are planned as its terms."""
    loss = model.loss
    if named := model.objective or model.token_weights:
        return named
    if loss.focal_gamma:
        settings = {"gamma": loss.focal_gamma, "offset": loss.focal_offset}
        return NamedMethod(use="focal", settings=settings)
    entropy = NamedMethod(use="entropy", settings={"alpha": loss.entropy_alpha})
    return entropy if loss.entropy_alpha else None


def _method(named: NamedMethod) -> str:
    is_unused = named.settings.get("weight_dropout") == 0
    settings = _settings(named.settings | ({"weight_dropout": None} if is_unused else {}))
    return f"{method_phrase(named.use)} ({settings})" if settings else method_phrase(named.use)


def _settings(settings: Mapping[str, Any]) -> str:
    shown = {k: f"{v:g}" if isinstance(v, float) else v for k, v in settings.items()}
    return ", ".join(f"{key} = {value}" for key, value in shown.items() if value is not None)
