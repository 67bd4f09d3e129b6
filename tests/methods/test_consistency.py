"""Objectives that run the model again, against their formulas written with PyTorch's own parts."""

import pytest
import torch
import torch.nn.functional as F
from generated import ARCHITECTURES, random_model, task

import longtail
from longtail.data.vocabulary import BOS, EOS, PAD, UNK
from longtail.errors import LongtailError
from longtail.kernels.divergence import PairTerms, paired_losses, plain_paired_losses
from longtail.methods.naming import NamedMethod
from longtail.training.loss import DecoderBatch, Run, decoder_features

SMOOTHING = 0.1


def batch_of(model, word_dropout=0.0):
    given = task(6, 0).batch(torch.arange(6).numpy(), torch.device("cpu"))
    source, target = given.source, given.targets["reversed"]
    [features] = decoder_features(model, source, {"only": target}).values()
    projection, run = model.decoders["only"].projection, Run(model, "only", word_dropout)
    batch = DecoderBatch(source, target, features, projection, None, SMOOTHING, 1, run)
    batch.weights = torch.ones(target.shape)
    return batch


def cross_entropy(batch):
    logits = batch.logits.transpose(1, 2)
    return F.cross_entropy(logits, batch.target, label_smoothing=SMOOTHING, reduction="none")


def divergence(first, second):
    return F.kl_div(second.log_probs, first.log_probs, log_target=True, reduction="none").sum(2)


def r_drop(batch):
    again = batch.forward()
    both_ways = divergence(batch, again) + divergence(again, batch)
    return (cross_entropy(batch) + cross_entropy(again) + 5 * both_ways / 2) / 2


def simcut(batch):
    return cross_entropy(batch) + 3 * divergence(batch, batch.forward(cutoff=0.05))


@pytest.mark.parametrize(("use", "formula"), [("r-drop", r_drop), ("simcut", simcut)])
def test_the_loss_and_its_gradient_are_the_papers(architecture, use, formula):
    model = random_model(architecture).train()

    def loss_and_gradients(loss):
        torch.manual_seed(1)
        batch = batch_of(model)
        total = (loss(batch) * batch.mask).sum()
        return total, *torch.autograd.grad(total, list(model.parameters()))

    found = loss_and_gradients(NamedMethod(use=use).build(longtail.Objective).loss)
    torch.testing.assert_close(found, loss_and_gradients(formula), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.1)])
def test_the_kernel_follows_its_definition_with_weights_a_bias_and_uneven_gradients(
    dtype, tolerance
):
    torch.manual_seed(0)
    features, projection = torch.randn(2, 12, 8, requires_grad=True), torch.nn.Linear(8, 37)
    rest = torch.randint(37, [12]), 2 * torch.rand(12), PairTerms(0.1, 0.3, 0.7, 1.9)
    upstream, inputs = torch.randn(12), [features, *projection.parameters()]
    with torch.autocast("cpu", torch.bfloat16, enabled=dtype == torch.bfloat16):
        found = paired_losses(features, projection, *rest)
    expected = plain_paired_losses(projection(features), *rest)
    results = [(x, *torch.autograd.grad(x, inputs, upstream)) for x in (found, expected)]
    torch.testing.assert_close(*results, rtol=tolerance, atol=tolerance)


def test_a_second_run_has_fresh_dropout_and_takes_another_source():
    model = random_model(ARCHITECTURES["pre-norm"]).train()
    batch = batch_of(model)
    assert not torch.allclose(batch.forward().features, batch.features)
    batch = batch_of(model.eval())
    torch.testing.assert_close(batch.forward().cross_entropy, batch.cross_entropy)
    source = batch.source.roll(1, 0)
    [expected] = decoder_features(model, source, {"only": batch.target}).values()
    torch.testing.assert_close(batch.forward(source=source).features, expected)


def test_a_teacher_runs_without_dropout_or_gradient():
    class Teacher:
        network = random_model(ARCHITECTURES["cgru"], other=20).train()

        def network_for(self, corpus):
            return self.network

    batch = batch_of(random_model(ARCHITECTURES["pre-norm"]).train(), word_dropout=0.5)
    first, second = (batch.forward(model=Teacher()) for _ in range(2))
    assert torch.equal(first.log_probs, second.log_probs)
    assert not first.log_probs.requires_grad
    with pytest.raises(LongtailError, match="two runs of one model"):
        batch.paired_loss(first)


def test_word_dropout_and_cutoff_hit_their_share_of_the_tokens():
    model, seen = random_model(ARCHITECTURES["pre-norm"]), []
    source = torch.tensor([[*[5] * 8, EOS, PAD]]).repeat(500, 1)
    encoder, decoder = model.encoder, model.decoders["only"]
    for embedding in (encoder.embedding, decoder.embedding):
        embedding.register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    encoder.layers[0].register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    decoder_features(model, source, {"only": source}, word_dropout=0.25, cutoff=0.1)
    read, vectors, previous = seen
    assert torch.equal(read[:, 8:], source[:, 8:])
    assert (previous[:, 0] == BOS).all()
    for subwords in (read[:, :8], previous[:, 1:9]):
        assert (subwords == UNK).float().mean() == pytest.approx(0.25, abs=0.02)
    assert (vectors == 0).all(1).float().mean() == pytest.approx(0.1, abs=0.02)
    assert not encoder.embedding._forward_hooks
