from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from generated import ARCHITECTURES, SIZES, random_model, task, trainer_for

from longtail.data.vocabulary import BOS, PAD
from longtail.decoding.search import search_all
from longtail.decoding.settings import GREEDY
from longtail.errors import LongtailError
from longtail.models.model import Model
from longtail.models.settings import CgruSettings, TransformerSettings
from longtail.training import loop
from longtail.training.loss import LIKELIHOOD
from longtail.training.settings import Training
from longtail.training.trainer import Trainer

CPU = torch.device("cpu")
NEEDS_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def fit(trainer, data, bleus=None, seed=1):
    saved, scores = [], iter(bleus or [0] * 100)
    hooks = loop.Hooks(lambda: {"bleu": dict.fromkeys(SIZES, next(scores))}, saved.append, id, id)
    return loop.fit(trainer, data, task(20, seed=9), seed, hooks), saved


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_CUDA)])
@pytest.mark.parametrize(
    "settings",
    [
        TransformerSettings(
            architecture="transformer",
            encoder_layers=2,
            decoder_layers=2,
            width=48,
            feed_forward=96,
            heads=4,
            norm="pre",
            dropout=0,
        ),
        CgruSettings(
            architecture="cgru", embedding=24, encoder_layers=1, encoder_width=24, decoder_width=48
        ),
    ],
    ids=["transformer", "cgru"],
)
def test_every_decoder_learns_a_generated_task(settings, device):
    torch.manual_seed(1)
    model = Model(settings, 20, SIZES).to(device)
    trainer = trainer_for(model, steps=700, warmup=40, validate_every=700, precision="auto")
    fit(trainer, task(5000, seed=1))
    test = task(100, seed=2)
    outputs = search_all(model, list(test.source), dict.fromkeys(SIZES, 2.0), GREEDY)
    for name, expected in test.targets.items():
        assert sum(a == b for a, b in zip(outputs[name], expected, strict=True)) >= 90, name


@pytest.mark.parametrize("shares", [(1, 1), (3, 1)])
def test_gradients_are_of_the_mean_over_decoders_of_the_loss_per_token(architecture, shares):
    model, data = random_model(architecture, **SIZES), task(12, seed=0)
    whole = data.batch(np.arange(12), CPU)
    memory, losses = model.encoder(whole.source), []
    for name, decoder in model.decoders.items():
        targets = whole.targets[name]
        previous = torch.cat([torch.full((12, 1), BOS), targets[:, :-1]], dim=1)
        logits = decoder.projection(decoder(memory, previous))
        losses.append(F.cross_entropy(logits.transpose(1, 2), targets, ignore_index=PAD))
    mean = sum(share * loss for share, loss in zip(shares, losses, strict=True)) / sum(shares)
    expected = torch.autograd.grad(mean, list(model.parameters()))

    trainer = trainer_for(model)
    trainer.objectives = {
        n: replace(LIKELIHOOD, share=s) for n, s in zip(SIZES, shares, strict=True)
    }
    update = data.update([np.arange(3), np.arange(3, 12)], CPU)
    assert trainer.backward(update).item() == pytest.approx(mean.item())
    for parameter, gradient in zip(model.parameters(), expected, strict=True):
        torch.testing.assert_close(parameter.grad, gradient, atol=1e-4, rtol=1e-3)


def test_plateaus_lower_the_rate_and_patience_stops_training():
    model = random_model(ARCHITECTURES["cgru"], **SIZES)
    trainer = trainer_for(model, steps=50, validate_every=2, schedule="plateau", patience=2)
    record, saved = fit(trainer, task(64, seed=0), bleus=[5, 4, 6, 6, 3, 9])
    assert [v.step for v in record.validations] == [2, 4, 6, 8, 10]
    rates = [v.learning_rate for v in record.validations]
    assert rates == pytest.approx([0.01, 0.01, 0.009, 0.009, 0.0081])
    assert record.best_step == 6
    assert saved == [2, 4, 6, 8, 10]


def test_epochs_are_counted_in_updates():
    trainer = trainer_for(
        random_model(ARCHITECTURES["cgru"], **SIZES), steps=None, epochs=2, accumulate=2
    )
    record, _ = fit(trainer, data := task(96, seed=0))
    assert [v.step for v in record.validations] == [2, 4]
    assert record.validations[-1].tokens == 2 * sum(len(t.tokens) for t in data.targets.values())


def test_the_seed_decides_the_weights(architecture):
    def weights(seed):
        torch.manual_seed(seed)
        model = Model(architecture, 20, SIZES)
        fit(trainer_for(model, steps=3), task(96, seed=0), seed=seed)
        return torch.cat([parameter.flatten() for parameter in model.parameters()])

    assert torch.equal(weights(1), weights(1))
    assert not torch.equal(weights(1), weights(2))


def test_a_diverged_model_stops_training(architecture):
    model = random_model(architecture, **SIZES)
    model.encoder.embedding.weight.data.fill_(torch.nan)
    with pytest.raises(LongtailError, match="the loss is nan"):
        fit(trainer_for(model), task(32, seed=0))


@pytest.mark.parametrize(
    ("steps", "bleus", "losses", "decay_after", "end", "best"),
    [
        # The best is at update 4, and patience runs out at 8. The decay takes a third more.
        (100, [1, 3, 2, 2, 2, 4], [2] * 6, 8, 11, 11),
        (100, [1, 3, 2, 2, 2, 1], [2] * 6, 8, 11, 4),
        # The score is best at once, but the loss falls until update 4.
        (100, [3, 2, 2, 2, 2, 1], [3, 2, 2, 2, 2, 2], 8, 11, 2),
        # A loss that creeps down by 0.2% at a time is level.
        (100, [3, 2, 2, 2, 2, 1], [3, 2, 1.996, 1.992, 1.988, 1.984], 8, 11, 2),
        # Dev never stops improving, so the decay takes the last quarter of the budget.
        (12, [1, 2, 3, 4, 5, 6], [2] * 6, 9, 12, 12),
    ],
)
def test_the_learning_rate_falls_once_dev_stops_improving(
    steps, bleus, losses, decay_after, end, best
):
    settings = Training(
        steps=steps,
        batch_sentences=4,
        learning_rate=0.01,
        schedule="warmup-stable-decay",
        validate_every=2,
        patience=2,
        precision="fp32",
    )
    model = random_model(ARCHITECTURES["pre-norm"], **SIZES)
    trainer, rates = Trainer(model, dict.fromkeys(SIZES, LIKELIHOOD), settings), []
    trainer.dev_loss = lambda dev: dict.fromkeys(SIZES, losses[(trainer.step - 1) // 2])
    update = trainer.update
    trainer.update = lambda batches, rate: rates.append(rate) or update(batches, rate)
    record, _ = fit(trainer, task(50, seed=0), bleus)
    assert (record.decay_after, record.step, record.best_step) == (decay_after, end, best)
    assert record.finished
    assert rates == pytest.approx([0.01] * decay_after + [0.0075, 0.005, 0.0025])
