"""A study's records, findings and examples, gathered beside its scores."""

from collections.abc import Sequence

from longtail.analysis.claims import findings
from longtail.analysis.contrasts import contrasts
from longtail.analysis.measured import Measured
from longtail.analysis.summary import (
    CorpusExamples,
    CorpusSummary,
    Example,
    Examples,
    Summary,
    TrainingRun,
)
from longtail.corpus.folder import COUNTS_FILE, CorpusCounts
from longtail.provenance import PROVENANCE_FILE, Provenance, digest
from longtail.settings import SIDES
from longtail.study.experiment import REFERENCE
from longtail.study.plan import Plan
from longtail.study.presets.adaptive import CONTROL
from longtail.text.folder import STATISTICS_FILE, TextStatistics

_EXAMPLES = 3
_LONGEST_EXAMPLE = 25  # words


def gather(plan: Plan, corpora: Sequence[Measured]) -> tuple[Summary, Examples]:
    """Return the study's summary, and apart from it the examples, which hold corpus text."""
    layout, summaries, examples = plan.layout, {}, {}
    for measured in corpora:
        name = measured.experiment.name
        counts = CorpusCounts.load(layout.corpus(name) / COUNTS_FILE)
        summaries[name] = CorpusSummary(
            counts=counts.model_copy(update={"examples": {}}),
            texts={s: TextStatistics.load(layout.text(name, s) / STATISTICS_FILE) for s in SIDES},
            provenance=Provenance.load(layout.corpus(name) / PROVENANCE_FILE),
            winners=measured.winners,
            trainings=[
                TrainingRun(
                    model=model,
                    seed=seed,
                    record=record,
                    provenance=Provenance.load(layout.model(name, model, seed) / PROVENANCE_FILE),
                )
                for (model, seed), record in measured.records.items()
            ],
            findings=list(findings(measured)),
            contrasts=list(contrasts(measured)),
            over_limit=measured.over_limit,
        )
        examples[name] = _examples(measured, counts)
    scoring = Provenance.of({}, {layout.scores.name: digest([layout.scores])})
    summary = Summary(study=plan.study, corpora=summaries, provenance=scoring, answers=plan.answers)
    return summary, Examples(corpora=examples)


def _examples(measured: Measured, counts: CorpusCounts) -> CorpusExamples:
    """Pick the examples of Table 8. A word is rare outside the commonest tenth of the words."""
    experiment, tests, frequency = measured.experiment, measured.all_tests, measured.word_counts
    found = CorpusExamples(dropped=counts.examples, rare_words=[], gained=0, lost=0)
    if not (experiment.adaptive and (weighted := experiment.adaptive.weighted)):
        return found
    seed = experiment.seeds_of(weighted[0])[0]
    weighted = tuple(name for name in weighted if seed in experiment.seeds_of(name))
    texts = {REFERENCE: measured.reference_words(tests)}
    texts |= {name: measured.of(name, seed, tests).words for name in (CONTROL, *weighted)}
    texts = {name: measured.as_in_training(lines) for name, lines in texts.items()}
    common = sorted(frequency.values(), reverse=True)[len(frequency) // 10]

    ranked = []
    for number, source in enumerate(measured.raw(tests, "source")):
        lines = {name: text[number] for name, text in texts.items()}
        reference, control, *others = (set(line.split()) for line in lines.values())
        rare = {word for word in reference if 0 < frequency[word] <= common and word.isalpha()}
        if set.intersection(rare, *others) - control:
            found.gained += 1
        if (rare & control).difference(*others):
            found.lost += 1
        instead = sorted(control.difference(reference, *others) & frequency.keys())
        # The smallest tuple makes the best example.
        choices = [
            (
                word.casefold() in source.casefold(),  # a copied name shows little
                len(lines[REFERENCE].split()) > _LONGEST_EXAMPLE,
                -sum(1 for other in others if word in other),
                frequency[word],
                word,
            )
            for word in (rare & set.union(*others)) - control
        ]
        if choices:
            word = min(choices)[-1]
            shown = {w: frequency[w] for w in (word, *instead[:3])}
            ranked.append(
                (min(choices), Example(source=source, lines=lines, word=word, counts=shown))
            )
    ranked.sort(key=lambda pair: pair[0])
    by_word: dict[str, Example] = {}
    for _, example in ranked:
        by_word.setdefault(example.word, example)
    found.rare_words = list(by_word.values())[:_EXAMPLES]
    return found
