"""Systems that train on other systems' translations: what is planned, refused, made and redone."""

import re
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from custom_study import BASE, write_custom_study
from generated import sentence_pairs
from running import snakemake
from small_study import RESULTS, copy_study, plan_of, run

import longtail
from longtail.data import monolingual
from longtail.data.corpus import training_pairs
from longtail.data.encoded import EncodedText
from longtail.data.files import read_rows
from longtail.data.lines import read_lines, write_lines
from longtail.data.vocabulary import UNK, Vocabulary
from longtail.decoding.lines import LineTranslator
from longtail.errors import LongtailError
from longtail.running import costs
from longtail.running.freshness import forecast
from longtail.running.tasks import tasks_of
from longtail.steps import synthesise
from longtail.steps._training import load_data
from longtail.steps.job import Resources
from longtail.steps.train import TrainJob
from longtail.training.records import Trial

ROOT = Path(__file__).parents[2]
REVERSE = "reverse: {like: base, reverse: true}"
BACK = "back: {like: base, train: [corpus, {translate: mono.de, with: reverse}], against: base}"
SYSTEMS = f"""systems:{BASE}
  {REVERSE}
  brief: {{like: base, training: {{steps: 4, warmup: 2}}, search: {{beam: 1}}}}
  back:
    like: brief
    against: brief
    train: [corpus, {{translate: mono.de, with: reverse, tag: bt, weight: 3, shards: 2}}]
  more: {{like: brief, train: [{{tsv: more.tsv}}, corpus], against: brief}}
  tuned: {{from: more, training: {{steps: 2, warmup: 1}}}}
  words: {{like: brief, objective: {{use: distillation, teacher: base}}, against: brief}}
"""
GERMAN = [
    "Ein kleiner Junge spielt mit seinem Hund im Garten hinter dem Haus.",
    "Zwei Frauen stehen an der Haltestelle und warten auf den nächsten Bus.",
    "Der alte Mann liest jeden Morgen die Zeitung und trinkt dazu einen Kaffee.",
]


@pytest.fixture
def planned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def plan(*lines, **overrides):
        systems = "".join(f"  {line}\n" for line in lines)
        return plan_of(write_custom_study(tmp_path, f"systems:{BASE}{systems}"), **overrides)

    return plan


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = write_custom_study(tmp_path_factory.mktemp("synthetic"), SYSTEMS)
    study.write_text(study.read_text().replace("en-de\n", "en-de\n    tokeniser: moses\n"))
    references = list(read_lines(study.parent / "my data/news.de"))[:5]
    targets = [target for _, target in sentence_pairs(40, 7)]
    write_lines(study.parent / "mono.de", [*targets, "", *references])
    write_lines(study.parent / "more.tsv", ["ba ж.\tba щ."])
    run(study, until=None)
    return study


@pytest.fixture
def copied(finished, tmp_path):
    study = copy_study(finished, tmp_path / "copy")
    with chdir(study.parent):
        yield study


def test_a_reverse_system_is_trained_and_scored_the_other_way(copied):
    forward, reverse = (RESULTS / "corpora" / name / "raw" for name in ("toy", "toy-reverse"))
    assert read_rows(reverse, "news") == [row[::-1] for row in read_rows(forward, "news")]
    held_out = {row[0] for name in ("dev", "news") for row in read_rows(reverse, name)}
    swapped = [pair[::-1] for pair in training_pairs(forward) if pair[1] not in held_out]
    assert list(training_pairs(reverse)) == swapped
    results = longtail.results(RESULTS)
    assert list(results.winners["toy-reverse"]) == ["reverse"]
    assert set(results.verdicts["system"]) == {"back", "more", "words"}


def test_back_translations_are_sources_with_a_tag_and_no_reference_is_among_them(copied):
    job = TrainJob.of(plan_of(copied), "toy", "back", 1)
    corpus = list(training_pairs(RESULTS / "corpora/toy/raw"))
    pairs = list(training_pairs(job.source.parent))
    assert pairs[: len(corpus)] == corpus
    sources, targets = zip(*pairs[len(corpus) :], strict=True)
    assert len(targets) > 20
    assert set(targets) <= set(list(read_lines(Path("mono.de")))[:40])
    reverse = longtail.load(RESULTS / "models/toy-reverse/reverse/seed1/last")
    assert reverse.translate(targets) == list(sources)

    data = load_data(job, "train")
    [tag] = Vocabulary.load(job.source).encode(["<bt>"])
    tagged = [ids[: len(tag)] == tag for ids in data.source]
    assert tagged == [False] * len(corpus) + [True] * len(targets)
    drawn = [tagged[row] for batch in data.batches(job.training) for row in batch]
    assert sum(drawn) / len(drawn) == pytest.approx(3 / 4, abs=0.01)


def test_more_pairs_keep_the_controls_subwords_and_lose_no_character(copied):
    plan = plan_of(copied)
    more, control = (TrainJob.of(plan, "toy", name, 1) for name in ("more", "brief"))
    pieces = Vocabulary.load(more.source).pieces
    assert pieces == [*Vocabulary.load(control.source).pieces, "ж", "щ"]
    sources, controls = (list(EncodedText.load(j.source, "train.source")) for j in (more, control))
    assert sources[1:] == controls
    assert UNK not in sources[0]
    assert pieces.index("ж") in sources[0]
    assert Vocabulary.load(RESULTS / "models/toy/tuned/seed1/last/source").pieces == pieces


def test_editing_the_text_redoes_only_its_translation_and_what_is_trained_on_it(copied):
    write_lines(Path("mono.de"), list(read_lines(Path("mono.de")))[1:])
    plan = plan_of(copied)
    redone = {(task.step, *task.keys[1:2]) for task in forecast(tasks_of(plan), plan.study)}
    assert {key for key in redone if key[0] in ("train", "translate", "encode")} == {
        (step, "back") for step in ("train", "translate", "encode")
    }
    assert {"monolingual", "synthesise"} <= {key[0] for key in redone}


def test_the_estimate_counts_the_translating_before_any_model_exists(copied, monkeypatch):
    for made in ("models", "state", "corpora/toy/encoded", "corpora/toy-reverse/synthetic"):
        shutil.rmtree(RESULTS / made)
    trial = Trial(**dict.fromkeys(Trial._fields, 0) | {"updates_per_epoch": 9})
    monkeypatch.setattr(costs, "_try", lambda job, resources: trial)
    monkeypatch.setattr(costs, "_in_a_new_process", lambda task, work, *given: work(*given))
    plan = plan_of(copied)
    found = dict(costs.costs_of(plan, tasks_of(plan), 1))
    [shard] = [cost for task, cost in found.items() if task.step == "synthesise"]
    assert shard.lines == 45
    assert costs.seconds_side_by_side({t: c for t, c in found.items() if c}, 1) == shard.seconds > 0
    assert next(cost for task, cost in found.items() if task.keys[1] == "back").updates == 4


def test_a_student_is_known_by_its_teachers_weights(copied):
    job = TrainJob.of(plan_of(copied), "toy", "words", 1)
    before, weights = job.fingerprint(), job.teacher / "weights.safetensors"
    control = RESULTS / "models/toy/brief/seed1/last" / weights.name
    assert (RESULTS / "models/toy/words/seed1/last" / weights.name).read_bytes() != (
        control.read_bytes()
    )
    weights.unlink()
    shutil.copy(control, weights)
    assert not before.matches(job.fingerprint())


def test_samples_are_the_same_for_any_shards_and_after_a_kill(copied, tmp_path, monkeypatch):
    monkeypatch.setattr(synthesise, "CHUNK_LINES", 10)
    job = next(task.job for task in tasks_of(plan_of(copied)) if task.step == "synthesise")
    job = job.model_copy(update={"search": job.search.model_copy(update={"sample": True})})
    sizes, translate = [], LineTranslator.translate

    def watched(self, lines):
        sizes.append(len(lines))
        if len(sizes) == 3:
            raise KeyboardInterrupt
        return translate(self, lines)

    def shard(number, count):
        (folder := tmp_path / f"{number}-of-{count}").mkdir(exist_ok=True)
        part = job.model_copy(update={"shard": number, "shards": count})
        synthesise.run(part, folder, Resources())
        return folder

    monkeypatch.setattr(LineTranslator, "translate", watched)
    with pytest.raises(KeyboardInterrupt):
        shard(0, 1)
    whole = list(synthesise.read_pairs([shard(0, 1)]))
    assert sizes == [10, 10, 10, 10, 10, 5]  # only the chunk that was cut short is done twice
    assert [text for text, _ in whole] == list(filter(None, read_lines(Path("mono.de"))))
    assert list(synthesise.read_pairs([shard(number, 3) for number in range(3)])) == whole


def test_the_rarest_sentences_are_chosen_and_a_random_choice_follows_its_seed():
    corpus = ["The dog runs.", "The dog sleeps.", "The cat runs, the dog too."]
    lines = ["The dog runs!", "The DOG", "The zebra runs.", "1984.", "The cat."]
    rarity = monolingual.rarity_in(corpus, "en")
    chosen = [monolingual.choose(lines, count, 1, rarity) for count in range(1, 5)]
    assert chosen == [{2}, {2, 4}, {2, 4, 0}, {2, 4, 0, 1}]
    first, again, other = (monolingual.choose(map(str, range(99)), 9, seed) for seed in (1, 1, 2))
    assert first == again != other


def test_each_seed_learns_from_its_own_translations_unless_one_model_makes_them(planned):
    def made_by(plan, seed):
        model = (experiment := plan.experiments["toy"]).models["back"]
        dataset = TrainJob.of(plan, "toy", "back", seed).source.parent.name
        return experiment.datasets[dataset].parts[1].synthetic.seed, model.taught_once

    plan = planned(REVERSE, BACK, seeds=[1, 2])
    assert [made_by(plan, seed) for seed in (1, 2)] == [(1, ()), (2, ())]
    plan = planned(REVERSE.replace("}", ", seeds: 2}"), BACK, seeds=[1, 2])
    assert [made_by(plan, seed) for seed in (1, 2)] == [(2, ("reverse",))] * 2


@pytest.mark.parametrize(
    ("grid", "awaited"),
    [("search: {length_penalty: [1, 2]}", []), ("model: {dropout: [0.1, 0.2]}", ["big.json"])],
)
def test_a_student_waits_only_for_a_grid_that_changes_its_teachers_weights(planned, grid, awaited):
    student = "words: {like: base, objective: {use: distillation, teacher: big}}"
    job = TrainJob.of(planned(f"big: {{like: base, {grid}}}", student), "toy", "words", 1)
    assert [choice.name for choice in job.choices] == awaited


def test_back_translation_can_be_iterated(planned):
    plan = planned(
        REVERSE,
        BACK,
        "reverse2: {like: back, reverse: true, train: [corpus, {translate: mono.en, with: back}]}",
        "pair: {models: [reverse, reverse2]}",
        "back2: {like: back, train: [corpus, {translate: mono.de, with: pair}]}",
    )
    assert list(plan.experiments["toy-reverse"].systems) == ["reverse", "reverse2", "pair"]
    order = [task.keys[1] for task in tasks_of(plan) if task.step == "train"]
    order.remove("base")
    assert order == ["reverse", "back", "reverse2", "back2"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x: {like: base, against: reverse}", r"x.against: 'reverse' translates de-en"),
        ("x: {models: [base, reverse]}", "cannot build on 'reverse', which translates the other"),
        ("x: {train: {translate: a, with: x}}", "builds on itself: x needs x"),
        ("x: {train: {translate: a, with: revers}}", "x.train.with: .* did you mean 'reverse'"),
        ("x: {train: {translate: a}}", "x.train.with: this key is required"),
        ("x: {train: {with: reverse}}", "x.train.translate: this key is required"),
        ("x: {train: {translate: a, with: base, select: rare}}", "needs a 'count'"),
        ("x: {train: {translate: real.de, with: base}}", "real.de looks like de, .* reads en"),
        ("x: {train: [corpus, more.tsv]}", "expected 'corpus', or keys such as"),
        ("x: {train: [corpus, {tsv: a, weight: 0}]}", "x.train.weight: .*greater than 0"),
        ("x: {objective: {use: distillation, teacher: base}}", "'base' has other subwords"),
        ("x: {objective: {use: distillation, teacher: reverse}}", "translates the other way"),
    ],
)
def test_a_mistake_is_refused_at_planning_with_its_line(planned, line, message):
    write_lines(Path("real.de"), GERMAN)
    with pytest.raises(LongtailError, match=rf"line \d+: .*{message}"):
        planned(REVERSE, line)


@pytest.mark.slow
def test_the_manuals_study_leads_from_a_monolingual_file_to_a_verdict(tmp_path):
    study = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/synthetic.md").read_text(), re.S)[1]
    (tmp_path / "back.yaml").write_text(study)
    sources, targets = zip(*sentence_pairs(1500, 1), strict=True)
    write_lines(tmp_path / "train.en", sources)
    write_lines(tmp_path / "train.de", targets)
    write_lines(tmp_path / "mono.de", (target for _, target in sentence_pairs(100, 2)))
    smaller = [
        "seeds=[1]",
        "corpora={mine: {dev: {split: 30}, test: {test: {split: 60}}}}",
        "systems={base: {bpe: {size: 100}, training: {steps: 100, warmup: 20, batch_tokens: 400},"
        " model: {encoder_layers: 1, decoder_layers: 1, width: 32, feed_forward: 32},"
        " search: {length_penalty: 1}}, reverse: {search: {length_penalty: [1, 2]}}}",
    ]
    result = snakemake(tmp_path / "back.yaml", "--config", *smaller)
    assert result.returncode == 0, result.stderr
    assert re.search(r"mine +back +base +(needs seeds|too few sentences) +BLEU", result.stdout)
