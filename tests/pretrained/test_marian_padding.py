"""Marian's <pad> was added to the model after its training, and takes none of the probability."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import transformers as hf
from generated import trainer_for
from safetensors.torch import load_file
from tiny_pretrained import PAIRS, save_tiny

import longtail
from longtail.data.encoded import EncodedText
from longtail.data.vocabulary import BOS, EOS, PAD
from longtail.decoding.export import export
from longtail.decoding.search import beam_search
from longtail.decoding.settings import Search
from longtail.kernels.divergence import PairTerms, paired_losses
from longtail.kernels.loss import Terms
from longtail.models.folder import TranslationModel
from longtail.pretrained.converting import convert
from longtail.pretrained.usage import Request
from longtail.training.batches import ParallelData
from longtail.training.loss import DecoderBatch, DecoderLoss

SOURCES, TARGETS = (list(side) for side in zip(*PAIRS[:12], strict=True))
PREFIX = ">>deu<< "
LIMIT = 8


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marian")
    for family in ("marian", "marian-separate"):
        original = save_tiny(family, folder / family)
        convert(original, Request(("en", "de")), PAIRS).save(folder / f"our-{family}")
    return folder


@torch.no_grad()
def their_log_probs(original, sources, targets, prefix=PREFIX):
    """Return [B, T, V - 1] without the column of <pad>, and the labels as places in that."""
    tokeniser = hf.AutoTokenizer.from_pretrained(original)
    given = [prefix + line for line in sources]
    batch = tokeniser(given, text_target=targets, padding=True, return_tensors="pt")
    logits = hf.AutoModelForSeq2SeqLM.from_pretrained(original).eval()(**batch).logits
    pad, labels = tokeniser.pad_token_id, batch["labels"]
    log_probs = torch.cat([logits[..., :pad], logits[..., pad + 1 :]], 2).log_softmax(2)
    return log_probs, (labels - (labels > pad).long()).where(labels != pad, -100)


def their_scores(*arguments):
    log_probs, labels = their_log_probs(*arguments)
    return -F.nll_loss(log_probs.transpose(1, 2), labels, reduction="none").sum(1)


def their_beams(original, **options):
    """Return each source's best ids, and their score. It may end only at the limit."""
    tokeniser = hf.AutoTokenizer.from_pretrained(original)
    batch = tokeniser([PREFIX + line for line in SOURCES], padding=True, return_tensors="pt")
    found = hf.AutoModelForSeq2SeqLM.from_pretrained(original).generate(
        **batch,
        **options,
        num_beams=4,
        length_penalty=0.0,
        max_new_tokens=LIMIT,
        forced_eos_token_id=None,
        return_dict_in_generate=True,
        output_scores=True,
    )
    return found.sequences[:, 1:].tolist(), found.sequences_scores.tolist()


@pytest.fixture(scope="module")
def endless(folder):
    """A model that never chooses EOS or UNK, which the two searches treat in other ways."""
    # Most random models repeat one subword, and leave a beam no choice to make. This one does not.
    torch.manual_seed(2)
    config = hf.AutoConfig.from_pretrained(folder / "marian", init_std=0.2, scale_embedding=False)
    model = hf.AutoModelForSeq2SeqLM.from_config(config)
    model.final_logits_bias.fill_(-9)
    model.final_logits_bias[0, :2], model.final_logits_bias[0, config.pad_token_id] = -100, 0
    model.save_pretrained(folder / "endless")
    hf.AutoTokenizer.from_pretrained(folder / "marian").save_pretrained(folder / "endless")
    return folder / "endless"


@torch.no_grad()
def test_beam_search_is_that_of_transformers(endless, tmp_path):
    model = convert(endless, Request(("en", "de")), PAIRS)
    [decoder], [vocabulary] = model.network.decoders.values(), model.target_vocabularies.values()

    def end_for_free(layer, features, logits):  # transformers stops at the limit without EOS
        steps.append(logits)
        if len(steps) > LIMIT:
            logits[:, EOS] = 100

    steps = []
    decoder.projection.register_forward_hook(end_for_free)
    source = EncodedText.encode(SOURCES, model.source_vocabulary).padded(np.arange(len(SOURCES)))
    memory = model.network.encoder(torch.from_numpy(source))
    limits = torch.full((len(SOURCES),), LIMIT + 1)
    found = beam_search(decoder, memory, limits, Search(beam=4, length_penalty=0))
    ours = [[vocabulary.their_ids[token] for token in best.tokens] for best in found]

    barring = {"bad_words_ids": [[vocabulary.their_ids[PAD]]]}
    ids, scores = their_beams(endless, **barring, renormalize_logits=True)  # as published
    assert ours == ids
    assert [best.score for best in found] == pytest.approx(scores, abs=1e-2)
    assert their_beams(endless, **barring)[0] != ids  # so barring it too late would show

    export(model, tmp_path / "exported")
    assert their_beams(tmp_path / "exported")[0] == ids


def test_given_translations_are_scored_without_it_alone_and_together(folder):
    shared = their_scores(folder / "marian", SOURCES, TARGETS)
    separate = their_scores(folder / "marian-separate", SOURCES, TARGETS, "")
    for names, expected in (
        (["marian"], shared),
        (["marian", "marian"], shared),
        (["marian", "marian-separate"], (shared + separate) / 2),
    ):
        translator = longtail.load(*(folder / f"our-{name}" for name in names))
        found = translator.score(SOURCES, TARGETS, precision="fp32")
        assert [score.log_probability for score in found] == pytest.approx(expected, abs=1e-2)


def test_every_search_sees_a_distribution_without_it(folder):
    """Ensembles and the followers of a joint search read the projection, as one model does."""
    [decoder] = TranslationModel.load(folder / "our-marian").network.decoders.values()
    probabilities = decoder.projection(torch.randn(5, 16)).softmax(1)
    assert not probabilities[:, [PAD, BOS]].any()


@pytest.mark.parametrize("path", ["cpu", "gpu"])
def test_the_smoothed_loss_leaves_it_out_and_its_row_stays_zero(folder, path, monkeypatch):
    if path == "gpu":
        monkeypatch.setattr(torch.Tensor, "is_cpu", property(lambda tensor: False), raising=False)
    model = TranslationModel.load(folder / "our-marian")
    [(name, vocabulary)] = model.target_vocabularies.items()
    targets = {name: EncodedText.encode(TARGETS, vocabulary)}
    data = ParallelData(EncodedText.encode(SOURCES, model.source_vocabulary), targets)
    trainer = trainer_for(model.network)
    trainer.objectives = {name: DecoderLoss(Terms(smoothing=0.1))}

    log_probs, labels = their_log_probs(folder / "marian", SOURCES, TARGETS)
    expected = F.cross_entropy(log_probs.transpose(1, 2), labels, label_smoothing=0.1)
    loss = trainer.backward(data.update([np.arange(len(SOURCES))], model.network.device))
    assert float(loss) == pytest.approx(float(expected), 1e-4)

    for update in data.load(islice(data.updates(trainer.settings, 1), 2), model.network.device):
        trainer.update(update, 1e-2)
    assert not model.network.decoders[name].embedding.weight[PAD].any()


def test_objectives_that_smooth_by_themselves_leave_it_out_too(folder):
    [decoder] = TranslationModel.load(folder / "our-marian").network.decoders.values()
    features, targets, ones = torch.randn(2, 5, 16), torch.arange(5) + 7, torch.ones(5)
    others = [token for token in range(decoder.projection.out_features) if token not in (PAD, BOS)]
    logits = decoder.projection(features[0])[:, others]
    expected = F.cross_entropy(logits, targets - 2, label_smoothing=0.1, reduction="none")

    found = paired_losses(features, decoder.projection, targets, ones, PairTerms(smoothing=0.1))
    torch.testing.assert_close(found, expected)
    batch = DecoderBatch(None, targets[None], features[:1], decoder.projection, None, 0.1, 1)
    batch.weights = ones[None]
    torch.testing.assert_close(batch.cross_entropy[0], expected)

    taught = replace(batch, features=features[1:])
    p = decoder.projection(features[1])[:, others].softmax(1)
    divergence = F.kl_div(logits.log_softmax(1), p, reduction="none").sum(1)
    found = batch.taught_loss(taught, likelihood=1, divergence=2)
    torch.testing.assert_close(found[0], expected + 2 * divergence)


def test_the_stored_bias_is_the_models_own(folder):
    """Fine-tunings are found by the bytes of the converted model, which must not change."""
    stored = load_file(folder / "our-marian/weights.safetensors")
    assert stored["decoder_pretrained.projection.bias"][[PAD, BOS]].tolist() == [0, -1000]
