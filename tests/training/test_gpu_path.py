"""The code that GPUs take: on a GPU where there is one, and as far as can be without."""

from functools import partial

import numpy as np
import pytest
import torch
from generated import ARCHITECTURES, SIZES, random_model, task, trainer_for
from torch._dynamo.utils import counters
from torch._subclasses import FakeTensorMode

from longtail.decoding.search import search_all
from longtail.decoding.settings import Search
from longtail.training.batches import Batch, Update
from longtail.training.rehearsal import compile_if_possible, longest_batch

DATA = task(12, seed=0)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def take_the_gpu_path(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cpu", property(lambda tensor: False), raising=False)


def gradients_and_outputs(architecture, device="cpu"):
    model = random_model(architecture.model_copy(update={"dropout": 0.0}), **SIZES).to(device)
    trainer_for(model.train()).backward(DATA.update([np.arange(12)], model.device))
    search = Search(beam=3, length_penalty=1, precision="fp32")
    outputs = search_all(model, list(DATA.source), dict.fromkeys(SIZES, 0.1), search)
    return [parameter.grad.cpu() for parameter in model.parameters()], outputs


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_it_gives_the_cpu_paths_gradients_and_translations(architecture, device, monkeypatch):
    expected = gradients_and_outputs(architecture)
    take_the_gpu_path(monkeypatch)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        gradients, outputs = gradients_and_outputs(architecture, device)
    torch.testing.assert_close(gradients, expected[0], atol=1e-4, rtol=1e-3)
    assert outputs == expected[1]


def test_the_cgru_as_one_operation_has_the_gradients_of_its_steps():
    settings = ARCHITECTURES["cgru"].model_copy(update={"dropout": 0.0})
    stepwise, whole = (trainer_for(random_model(settings, **SIZES).train()) for _ in "12")
    whole.compiles = True
    update = DATA.update([np.arange(12)], torch.device("cpu"))
    with torch.compiler.set_stance("force_eager"):
        torch.testing.assert_close(whole.backward(update), stepwise.backward(update))
    gradients = [[p.grad for p in trainer.model.parameters()] for trainer in (whole, stepwise)]
    torch.testing.assert_close(*gradients, atol=1e-6, rtol=1e-4)


def test_no_value_is_read_back_in_a_step(architecture, monkeypatch):
    """Fake tensors have shapes but no values, so reading one raises."""
    update = DATA.update([np.arange(12)], torch.device("cpu"))
    [real] = update.batches
    take_the_gpu_path(monkeypatch)
    with FakeTensorMode() as fake:
        model = random_model(architecture, **SIZES).train()
        targets = {name: fake.from_tensor(ids) for name, ids in real.targets.items()}
        trainer_for(model).backward(
            Update([Batch(fake.from_tensor(real.source), targets)], update.tokens)
        )
    assert all(parameter.grad is not None for parameter in model.parameters())


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("name", ["pre-norm", "cgru"])
def test_compiled_layers_are_whole_graphs_for_any_shape_with_the_same_gradients(
    name, device, monkeypatch
):
    take_the_gpu_path(monkeypatch)
    monkeypatch.setattr(torch, "compile", partial(torch.compile, fullgraph=True))
    torch.compiler.reset()
    counters.clear()
    settings = ARCHITECTURES[name].model_copy(update={"dropout": 0.0})
    plain, compiled = (trainer_for(random_model(settings, **SIZES).to(device)) for _ in "12")
    compile_if_possible(compiled, longest_batch(compiled, DATA))
    assert compiled.compiles
    for rows in (np.arange(12), np.arange(3), np.arange(5, 10)):
        for trainer in (plain, compiled):
            trainer.model.train()
            trainer.backward(DATA.update([rows], trainer.model.device))
    gradients = [[p.grad for p in trainer.model.parameters()] for trainer in (compiled, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)
    assert 1 <= counters["stats"]["unique_graphs"] <= 3


def test_training_goes_on_where_the_compiler_fails(monkeypatch, caplog):
    trainer = trainer_for(random_model(ARCHITECTURES["cgru"], **SIZES))

    def fail(batch):
        raise RuntimeError("Failed to find C compiler\nand much more")

    monkeypatch.setattr(trainer, "rehearse", fail)
    compile_if_possible(trainer, longest_batch(trainer, DATA))
    assert caplog.messages[-1].endswith("failed with RuntimeError: Failed to find C compiler")
    assert not trainer.compiles


def test_a_made_up_batch_that_does_not_fit_leaves_the_compiler_on(monkeypatch):
    trainer = trainer_for(random_model(ARCHITECTURES["cgru"], **SIZES))

    def run_out(batch):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(trainer, "rehearse", run_out)
    compile_if_possible(trainer, longest_batch(trainer, DATA))
    assert trainer.compiles


@needs_cuda
@pytest.mark.parametrize("precision", ["auto", "fp16"])
def test_an_update_on_a_gpu_never_waits_for_it(architecture, precision):
    model = random_model(architecture, **SIZES).cuda()
    trainer = trainer_for(model, precision=precision, clip_norm=1)
    updates = DATA.load(DATA.updates(trainer.settings, seed=1), model.device)
    trainer.update(next(updates), 1e-3)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = trainer.update(next(updates), 1e-3)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()
