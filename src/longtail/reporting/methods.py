"""What a study did, for a paper: a methods section to paste, and every setting as it was run."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from babel import Locale
from pydantic import BaseModel

from longtail.data.cleaning import Fault
from longtail.data.languages import base_language, is_unspaced
from longtail.data.settings import Bpe, Corpus
from longtail.evaluation.verdicts import RESAMPLES
from longtail.methods.naming import NamedMethod
from longtail.models.settings import CgruSettings, TransformerSettings
from longtail.reporting.descriptions import (
    Systems,
    describe_budget,
    describe_search,
    describe_sources,
    descriptions,
    keys_by_text,
    objective_of,
)
from longtail.reporting.glossary import (
    bibtex,
    cited_in,
    counted,
    explaining_once,
    formatted,
    listed,
    mention,
    metric_of,
    plain_text,
)
from longtail.reporting.records import signatures
from longtail.reporting.results import Results, seeds_named
from longtail.reporting.table import (
    escape_latex,
    with_unicode_macro,
)
from longtail.training.records import LEAST_FALL_IN_LOSS

_SCHEDULES = {
    "inverse-sqrt": "falls with the inverse square root of the update",
    "linear": "falls linearly",
    "plateau": "is multiplied by {plateau_decay} after each validation without a new best",
    "warmup-stable-decay": "stays level until a final decay",
}
_CHECKPOINTS = {
    "last": "the last checkpoint",
    "best": "the checkpoint that was best on dev",
    "average": "the average of the last checkpoints",
}
_CASINGS = {"truecase": " and truecased", "lowercase": " and lowercased", "keep": ""}


def methods_section(results: Results) -> dict[str, str]:
    """Return the paragraphs of a methods section, by their headings."""
    corpora = [Systems(results, corpus) for corpus in results.summary.corpora]

    def of_models(describe: Callable[[Systems, str], str | None], subject: str) -> list[str]:
        texts: dict[str, dict[str, str]] = defaultdict(dict)
        for systems in corpora:
            for model in dict.fromkeys(systems.trained.values()):
                if text := describe(systems, model):
                    texts[systems.name_of(model)][systems.experiment.name] = text
        return _sentences(texts, subject)

    searches: dict[str, dict[str, str]] = defaultdict(dict)
    for systems in corpora:
        for system in systems.winners:
            if text := _search(systems, system):
                searches[system][systems.experiment.name] = text
    paragraphs = {
        "Data": [
            sentence for corpus in results.summary.corpora for sentence in _data(results, corpus)
        ],
        "Systems": _sentences(descriptions(results), "The system {} is", "The systems {} are each"),
        "Subwords": of_models(_subwords, "For {}, we use"),
        "Models": of_models(_architecture, "For {}, we use"),
        "Training": [
            *of_models(_optimiser, "We optimise {} with"),
            *of_models(_training, "We train {} for"),
            *_seeds(results),
        ],
        "Search": _sentences(searches, "For {}, we translate with"),
        "Evaluation": list(_evaluation(results)),
    }
    if paragraphs["Subwords"]:
        learnt = "Subwords are learnt by BPE [@sennrich2016a] with SentencePiece [@kudo2018]."
        paragraphs["Subwords"].insert(0, learnt)
    return {
        heading: explaining_once(" ".join(sentences))
        for heading, sentences in paragraphs.items()
        if sentences
    }


def methods_files(paragraphs: Mapping[str, str]) -> dict[str, str]:
    """Return a methods section as text and as LaTeX, and its BibTeX, by their files' names."""
    plain = [f"{heading}. {plain_text(text)}\n" for heading, text in paragraphs.items()]
    cite, italic = r"\cite{{{}}}".format, r"\textit{{{}}}".format
    latex = [
        f"\\paragraph{{{heading}.}} {formatted(text, escape_latex, cite, italic)}\n"
        for heading, text in paragraphs.items()
    ]
    return {
        "methods.txt": "\n".join(plain),
        "methods.tex": with_unicode_macro("\n".join(latex)),
        "references.bib": bibtex(cited_in(paragraphs.values())),
    }


def resolved_settings(results: Results) -> dict[str, Any]:
    """Return every setting of each corpus and of each of its systems, as they were run."""
    resolved = {}
    for corpus in results.summary.corpora:
        systems = Systems(results, corpus)
        experiment, by_system = systems.experiment, {}
        for system, winner in systems.winners.items():
            keys: dict[str, Any] = {"seeds": experiment.seeds_of(system)}
            keys["against"] = experiment.systems[system].against
            keys["translations"] = experiment.outside.get(winner)
            if combination := experiment.combinations.get(winner):
                keys |= {"combine": combination.inputs, "by": combination.named}
            if name := systems.trained.get(system):
                model = experiment.models[name]
                keys |= {"recipe": model.recipe, "from": model.start or model.start_folder}
                keys |= {"subwords": {"source": model.source, **model.targets}}
                keys |= {"model": model.architecture, "training": model.training}
                keys |= {"objective": objective_of(model), "augmentation": model.augmentations}
                keys |= {"selection": model.selection}
                keys["train"] = model.dataset and experiment.datasets[model.dataset].parts
                keys["train_weights"] = model.part_weights
            if search := experiment.search_of(winner):
                keys["models"] = [member.model or member.source for member in search.members]
                keys["checkpoint"] = search.members[0].checkpoint
                keys |= {"search": search.search, "decoding": search.decoding}
            by_system[system] = keys
        data = {key: getattr(experiment.corpus, key) for key in (*Corpus.model_fields, "tokeniser")}
        read = {"stand_ins_read": stand_ins(results, corpus), "pretrained": experiment.pretrained}
        made = {"monolingual": experiment.monolingual, "synthetic": experiment.synthetic}
        resolved[corpus] = data | read | made | {"systems": by_system}
    return dict(_as_plain_values(resolved))


def stand_ins(results: Results, corpus: str) -> dict[str, str]:
    """Return each file that was read in place of a download, with that download's address."""
    read = results.summary.corpora[corpus].provenance.inputs
    files = (file for part in results.experiments[corpus].corpus.parts for file in part.files)
    return {str(file.stand_in): str(file.url) for file in files if str(file.stand_in) in read}


def direction(corpus: Corpus) -> str:
    """Name a corpus's languages, as in "English to German"."""
    names = Locale("en").languages
    return " to ".join(names.get(base_language(code), code) for code in corpus.languages)


def _data(results: Results, name: str) -> Iterator[str]:
    experiment, counts = results.experiments[name], results.summary.corpora[name].counts
    corpus, limits = experiment.corpus, experiment.corpus.cleaning
    if forward := experiment.reverse_of:
        yield f"The corpus {name} ({direction(corpus)}) is {forward} with its sides exchanged."
        return
    yield (
        f"The corpus {name} ({direction(corpus)}) has {counts.read:,} training pairs, from "
        f"{describe_sources(corpus.train)}."
    )
    if replaced := stand_ins(results, name):
        yield f"Another edition, {listed(replaced)}, stood in for {listed(replaced.values())}."
    sets = [
        f"the {'dev set' if label == 'dev' else f'test set {label}'} has "
        f"{counted(counts.pairs[label], 'sentence')} ({describe_sources([part])})"
        for label, part in corpus.held_out.items()
    ]
    yield f"T{listed(sets)[1:]}."
    reasons: dict[Fault, str] = {
        "empty": "with an empty side",
        "overlong": f"with over {limits.max_words} words on a side",
        "ill-matched": f"with one side over {limits.max_ratio:g} times as long as the other",
        "leaked": "that overlap with the dev or test data",
        "duplicate": "that repeat an earlier one",
    }
    dropped = (f"{counts.dropped[fault]:,} {reason}" for fault, reason in reasons.items())
    yield f"Of the training pairs we drop {listed(dropped)}, leaving {counts.pairs['train']:,}."
    if experiment.vocabularies:
        tokenised = "tokenised reversibly"
        if corpus.tokeniser == "moses":
            tokenised = "tokenised by the rules of Moses [@koehn2007]"
            if any(map(is_unspaced, corpus.languages)):
                tokenised += ", or segmented into words where it has no spaces,"
        yield f"Text is {tokenised}{_CASINGS[corpus.casing]}."


def _subwords(systems: Systems, name: str) -> str | None:
    model = systems.experiment.models[name]
    targets = [target for target in model.targets.values() if isinstance(target, Bpe)]
    if model.start or not isinstance(source := model.source, Bpe):
        return None  # a fine-tuning keeps those of its model
    size = f"{'at most ' * source.auto}{source.size:,} {source.unit}"
    if targets == [source]:
        return f"one vocabulary of {size} for both languages"
    return f"{size} for the source and {listed(f'{t.size:,}' for t in targets)} for the target"


def _architecture(systems: Systems, name: str) -> str | None:
    planned = systems.experiment.models[name]
    if planned.start or planned.start_folder:
        return None
    match model := planned.architecture:
        case TransformerSettings():
            text = (
                f"a {model.norm}-norm Transformer [@vaswani2017] with {model.encoder_layers} "
                f"encoder and {model.decoder_layers} decoder layers of width {model.width}, "
                f"feed-forward layers of {model.feed_forward:,}, {model.heads} heads"
            )
            for place in ("attention", "activation"):
                if probability := getattr(model, f"{place}_dropout"):
                    text += f", {place} dropout {probability:g}"
        case CgruSettings():
            text = (
                f"a bidirectional GRU encoder with {counted(model.encoder_layers, 'layer')} of "
                f"width {model.encoder_width:,}, conditional GRU decoding [@sennrich2017] of width "
                f"{model.decoder_width:,}, embeddings of {model.embedding}"
            )
        case _:
            return None
    tying = {"all": "tied", "output": "tied target", "none": "untied"}[model.tie_embeddings]
    text += f", dropout {model.dropout:g} and {tying} embeddings"
    if planned.recipe == "auto":
        text += " (longtail's recipe auto, which sizes the model and its training to the corpus)"
    return text


def _optimiser(systems: Systems, name: str) -> str:
    training = systems.experiment.models[name].training
    adam = "Adam [@kingma2014], whose betas are {:g} and {:g}".format(*training.adam_betas)
    if training.optimizer == "muon":
        return f"Muon [@jordan2024] for the hidden matrices, and otherwise with {adam}"
    return adam


def _training(systems: Systems, name: str) -> str:
    model = systems.experiment.models[name]
    training = model.training
    size = (training.batch_tokens or training.batch_sentences or 0) * training.accumulate
    schedule = _SCHEDULES[training.schedule].format(**dict(training))
    warmup = f"is reached after {training.warmup:,} updates and then " * bool(training.warmup)
    text = (
        f"{describe_budget(model)}, with {size:,} "
        f"{'tokens' if training.batch_tokens else 'sentences'} in an update, at a learning rate of "
        f"{training.learning_rate:g} that {warmup}{schedule}"
    )
    optional = {
        "label smoothing": training.label_smoothing,
        "weight decay": training.weight_decay,
        "word dropout": training.word_dropout,
        "gradients clipped at": training.clip_norm,
    }
    if used := [f"{label} {value:g}" for label, value in optional.items() if value]:
        text += f", with {listed(used)}"
    precisions = {run.record.precision for run in systems.summary.trainings if run.model == name}
    text += f", in {listed(sorted(precisions), 'or')}"
    if training.patience:
        watched = metric_of(training.validation_metric).name
        stall = f"dev {watched} has not improved for {training.patience} validations"
        if training.ends_with_decay:
            text += (
                f". The decay begins once {stall} and the dev loss has not fallen by "
                f"{LEAST_FALL_IN_LOSS:.1%} in them, or after three quarters of the budget"
            )
        else:
            text += f", until {stall}"
    return text


def _seeds(results: Results) -> Iterator[str]:
    seeds = results.plan.study.seeds
    if not results.plan.trainings:
        return
    yield f"We run {seeds_named(seeds)}{', and report their mean' * (len(seeds) > 1)}."
    fewer: dict[str, dict[str, str]] = defaultdict(dict)
    for corpus, experiment in results.experiments.items():
        for system in experiment.systems:
            fewer[system][corpus] = seeds_named(experiment.seeds_of(system))
    for sentence in _sentences(fewer, "For {}, we run only"):
        if not sentence.endswith(f" {seeds_named(seeds)}."):
            yield sentence


def _search(systems: Systems, system: str) -> str | None:
    experiment = systems.experiment
    if not (planned := experiment.search_of(systems.winners[system])):
        return None
    search = planned.search
    candidates = filter(None, map(experiment.search_of, experiment.systems[system].candidates))
    penalties = sorted({candidate.search.length_penalty for candidate in candidates})
    text = describe_search(search, penalties) + ", chosen on the dev set" * (len(penalties) > 1)
    if planned.members[0].model:
        text += f", from {_CHECKPOINTS[planned.members[0].checkpoint]}"
    options = {
        "splitting lines into sentences": search.split,
        "protecting placeholders, tags and numbers": search.protect,
        "searching again where an output loops": search.bar_loops,
    }
    return ", ".join([text, *(option for option, is_on in options.items() if is_on)])


def _evaluation(results: Results) -> Iterator[str]:
    signed = signatures(results)
    for key in results.shown_metrics:
        metric = metric_of(key)
        by_corpus = {corpus: signature for corpus, name, signature in signed if name == key}
        groups = keys_by_text(by_corpus)
        texts = [t if len(groups) == 1 else f"{t} on {listed(c)}" for t, c in groups.items()]
        citation = "".join(f" [@{paper}]" for paper in cited_in([metric.meaning])[:1])
        signature = f", with the signature {listed(texts)}" if texts else ""
        yield f"We report {metric.name}{citation}{signature}."
    yield "BLEU and chrF are computed with sacreBLEU [@post2018]."
    experiments = results.experiments.values()
    if any(len(s.candidates) > 1 for e in experiments for s in e.systems.values()):
        yield "Where a system has several settings, only the best on the dev set is reported."
    if contrasts := [c for summary in results.summary.corpora.values() for c in summary.contrasts]:
        resampling = f"{RESAMPLES:,} paired bootstrap resamples of the test sentences [@koehn2004]"
        if results.has_restored_effects:  # earlier releases resampled in other ways
            resampling = "paired resampling of the test sentences"
        widening = "the variance between seeds"
        if any(contrast.effect.choice_variance for contrast in contrasts):
            widening += " and that of choosing the settings again on resampled dev sets,"
        yield (
            f"Each difference has a 95% interval from {resampling}, widened by {widening} where "
            "both sides were trained several times. "
            "We call it significant if the interval excludes 0, "
            "without correcting for the number of comparisons, and draw no conclusion about a way "
            "of training from a single training."
        )
    if any(e.adaptive and len(e.adaptive.systems) > 1 for e in experiments):
        yield "Stars mark the sign test [@collins2005] that the original paper used [@gu2020]."
    yield f"The study was run with longtail {results.version}."


def _sentences(texts: Mapping[str, Mapping[str, str]], one: str, several: str = "") -> list[str]:
    """Say each text once, for all that have it. The texts are given by name, then by corpus."""
    subjects = {}
    for name, by_corpus in texts.items():
        groups = keys_by_text(by_corpus)
        for text, corpora in groups.items():
            subjects[mention(name) + f" (on {listed(corpora)})" * (len(groups) > 1)] = text
    return [
        f"{(several if several and len(names) > 1 else one).format(listed(names))} {text}."
        for text, names in keys_by_text(subjects).items()
    ]


def _as_plain_values(value: Any) -> Any:
    """Turn settings into what YAML can write. A dump would leave some out at their defaults."""
    if isinstance(value, NamedMethod):
        value = {"use": value.use, **value.settings}
    elif isinstance(value, BaseModel):
        value = dict(value)
    elif is_dataclass(value):
        value = vars(value)
    elif hasattr(value, "_asdict"):  # a named tuple
        value = value._asdict()
    if isinstance(value, Mapping):
        plain = {key: _as_plain_values(item) for key, item in value.items()}
        return {key: item for key, item in plain.items() if item not in (None, "", [], {})}
    if isinstance(value, list | tuple):
        return list(map(_as_plain_values, value))
    return str(value) if isinstance(value, Path) else value
