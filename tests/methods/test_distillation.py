"""Word-level distillation against its formula."""

import pytest
import torch
import torch.nn.functional as F
from real_text import LINES, untrained

from longtail.data.encoded import EncodedText
from longtail.errors import LongtailError
from longtail.kernels.divergence import TaughtTerms, plain_taught_losses, taught_losses
from longtail.methods.objectives.distillation import Distillation
from longtail.training.corpus import TrainingCorpus
from longtail.training.loss import DecoderBatch, Run, decoder_features


def corpus_of(model):
    text = EncodedText.from_ids(model.source_vocabulary.encode(LINES[:3]))
    return TrainingCorpus(text, text, model.source_vocabulary, model.source_vocabulary)


def test_the_loss_mixes_cross_entropy_with_the_divergence_from_the_teacher(tmp_path):
    teacher, student = untrained(), untrained("post-norm")
    teacher.save(tmp_path)
    corpus = corpus_of(student)
    ids = torch.from_numpy(corpus.source.padded(torch.arange(3).numpy()))

    def batch_of(network):
        features = decoder_features(network, ids, {"only": ids})["only"]
        projection = network.decoders["only"].projection
        batch = DecoderBatch(ids, ids, features, projection, corpus, 0.0, 1, Run(network, "only"))
        batch.weights = torch.ones(ids.shape)
        return batch

    objective = Distillation(teacher=str(tmp_path), alpha=0.75, temperature=2)
    objective.prepare(corpus)
    batch = batch_of(student.network)
    p, q = (batch_of(model.network).logits / 2 for model in (teacher, student))
    divergence = F.kl_div(q.log_softmax(2), p.softmax(2), reduction="none").sum(2)
    gold = F.cross_entropy(batch.logits.transpose(1, 2), ids, reduction="none")
    expected = 0.25 * gold + 0.75 * 4 * divergence
    torch.testing.assert_close(objective.loss(batch)[batch.mask], expected[batch.mask])

    with pytest.raises(LongtailError, match="has other subwords than its student"):
        objective.prepare(corpus_of(untrained(pieces=71)))


@pytest.mark.parametrize("temperature", [0.5, 1, 3])
def test_the_fused_and_the_plain_loss_have_the_formulas_gradients(temperature):
    torch.manual_seed(0)
    features, projection = torch.randn(9, 16, requires_grad=True), torch.nn.Linear(16, 37)
    taught, targets, scales = 4 * torch.randn(9, 37), torch.randint(37, (9,)), torch.rand(9)
    logits, weights = projection(features), 2 * torch.rand(9)
    gold = weights * F.cross_entropy(logits, targets, reduction="none")
    smoothed = 0.9 * gold - 0.1 * logits.log_softmax(1).mean(1)
    log_q, p = (logits / temperature).log_softmax(1), (taught / temperature).softmax(1)
    expected = 0.3 * smoothed + 1.7 * F.kl_div(log_q, p, reduction="none").sum(1)

    def with_gradients(losses):
        inputs = [features, *projection.parameters()]
        return losses, *torch.autograd.grad(losses, inputs, scales, retain_graph=True)

    rest = taught, targets, weights, TaughtTerms(0.1, 0.3, 1.7, temperature)
    for found in (taught_losses(features, projection, *rest), plain_taught_losses(logits, *rest)):
        torch.testing.assert_close(with_gradients(found), with_gradients(expected))
