"""Each kernel against its plain definition, gradients included."""

from contextlib import nullcontext

import pytest
import torch
from torch import nn

from longtail.kernels import (
    additive_attention,
    attention,
    best_tokens,
    dropout,
    gru,
    linear,
    loss,
    norm,
)
from longtail.kernels.packing import Packing, rounded_up


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture(params=[torch.float32, torch.bfloat16], ids=["fp32", "bf16"])
def dtype(request):
    return request.param


def normal(*shape):
    """Exact in bf16, so that both sides of a comparison start from the same numbers."""
    return torch.randn(shape).bfloat16().float().requires_grad_()


def products_in(dtype):
    return torch.autocast("cpu", dtype) if dtype == torch.bfloat16 else nullcontext()


def assert_same(fast, plain, inputs, dtype=torch.float32):
    """`plain` is in fp32. An error counts relative to the tensor's largest element."""
    direction = torch.randn_like(plain)
    ours, theirs = (
        (out, *torch.autograd.grad((out * direction).sum(), inputs)) for out in (fast, plain)
    )
    tolerance = 2e-5 if dtype == torch.float32 else 3e-2
    for got, expected in zip(ours, theirs, strict=True):
        limit = tolerance * expected.abs().max().item()
        torch.testing.assert_close(got.float(), expected, rtol=0, atol=limit)


def mask_of(*lengths):
    return torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]


def test_packing_keeps_the_real_positions_in_order():
    rows, padded = Packing(mask_of(3, 1, 2)), torch.randn(3, 3, 5)
    packed = rows.pack(padded)
    assert torch.equal(packed[rows.is_real()], padded[rows.mask])
    assert torch.equal(rows.unpack(packed), padded * rows.mask[..., None])
    assert rows.row_numbers().tolist() == [[0, 1, 2], [3, -1, -1], [4, 5, -1]]


def test_rounding_leaves_few_shapes_and_little_filler():
    assert len({rounded_up(n) for n in range(1024, 4096)}) <= 65
    assert all(n <= rounded_up(n) <= n * 33 / 32 for n in range(128, 5000))


@pytest.mark.parametrize("relu", [False, True])
def test_dropout(dtype, relu):
    x, residual, layer = normal(50, 37), normal(50, 37), dropout.Dropout(0.25)
    torch.manual_seed(1)
    factors = layer(torch.ones(50, 37))
    torch.manual_seed(1)
    plain = dropout.plain_dropout(x * factors, 0.0, relu, residual)
    assert_same(layer(x.to(dtype), relu, residual), plain, (x, residual), dtype)
    assert torch.equal(layer.eval()(x), x)


def test_dropout_masks_are_fair_and_independent():
    first, second = (dropout.Dropout(0.1)(torch.ones(1 << 20)) for _ in range(2))
    assert first.unique().tolist() == pytest.approx([0, 1 / 0.9])
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=1e-3)
    others = [second, *(first.roll(shift) for shift in (1, 2, 256, 1024))]
    assert torch.corrcoef(torch.stack([first, *others]))[0, 1:].abs().max() < 0.004


@pytest.mark.parametrize("by_onednn", sorted({False, linear.HAS_ONEDNN}))
def test_linear(by_onednn, dtype, monkeypatch):
    monkeypatch.setattr(linear, "TRAINS_WITH_ONEDNN", by_onednn)
    inputs = normal(3, 7, 20), normal(11, 20), normal(11)
    with products_in(dtype):
        fast = linear.linear(*inputs)
    assert fast.dtype == dtype
    assert_same(fast, linear.plain_linear(*inputs), inputs, dtype)


def test_frozen_weights_are_read_afresh_each_time(dtype):
    x, layer = normal(3, 7, 20), linear.Linear(20, 11)
    for _ in range(2):
        layer.weight.data.copy_(normal(11, 20))
        layer.bias.data.copy_(normal(11))
        with linear.frozen_weights(), products_in(dtype):
            found = layer(x)
        torch.testing.assert_close(found, linear.plain_linear(x, *layer.parameters()).to(dtype))


def test_frozen_blocks_inside_one_another_keep_their_own_precision():
    x, layer = normal(3, 7, 20), linear.Linear(20, 11)

    def product(int8, dtype):
        with linear.frozen_weights(int8), products_in(dtype):
            return layer(x)

    kinds = [(False, torch.float32), (True, torch.float32), (False, torch.bfloat16)]
    alone = [product(*kind) for kind in kinds]
    with linear.frozen_weights():
        torch.testing.assert_close([product(*kind) for kind in kinds], alone, rtol=0, atol=0)


def test_layer_norm(dtype):
    x, layer = normal(70, 24), norm.LayerNorm(24)
    layer.weight, layer.bias = nn.Parameter(normal(24)), nn.Parameter(normal(24))
    with products_in(dtype):
        fast = layer(x, for_product=True)
    assert fast.dtype == dtype
    plain = norm.plain_layer_norm(x, layer.weight, layer.bias, torch.float32)
    assert_same(fast, plain, (x, layer.weight, layer.bias), dtype)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("width", [24, 48, 60])  # heads of less than a vector, one, and more
def test_attention(dtype, causal, width):
    asking = Packing(mask_of(5, 1, 19, 16))
    seen = asking if causal else Packing(mask_of(2, 21, 4, 32))
    queries = normal(len(asking.is_real()), width)
    keys_values = normal(len(seen.is_real()), 2 * width)
    rest, real = (asking, seen, 3, causal, 0.0), asking.is_real()
    fast = attention.attention(queries.to(dtype), keys_values.to(dtype), *rest)
    plain = attention.plain_attention(queries, keys_values, *rest)
    assert_same(fast[real], plain[real], (queries, keys_values), dtype)


def test_attention_dropout_falls_on_the_same_weights_in_both_passes():
    rows, queries, keys, values = Packing(mask_of(8)), normal(8, 8), normal(8, 8), normal(8, 8)

    def attend(values):
        torch.manual_seed(1)
        return attention.attention(queries, torch.cat([keys, values], 1), rows, rows, 1, False, 0.3)

    kept = attend(torch.eye(8)) != 0  # with these values, the output is the weights
    assert 0.5 < kept.float().mean() < 0.9
    plain = ((queries @ keys.T / 8**0.5).softmax(1) * kept / 0.7) @ values
    assert_same(attend(values), plain, (queries, keys, values))


@torch.no_grad()
def test_cached_attention(dtype):
    queries, cache = normal(6, 16), normal(9, 32)
    rows = torch.tensor([[4, 0, 8], [2, -1, -1], [7, 7, -1]])
    fast = attention.cached_attention(queries.to(dtype), cache.to(dtype), rows, 2)
    plain = attention.plain_cached_attention(queries, cache, rows, 2)
    torch.testing.assert_close(fast, plain.to(dtype))


@pytest.mark.parametrize(
    "terms",
    [
        loss.Terms(),
        loss.Terms(smoothing=0.1),
        loss.Terms(0.1, focal_gamma=2, focal_offset=1),
        loss.Terms(entropy_alpha=0.3),
    ],
)
def test_projected_loss(dtype, terms, monkeypatch):
    monkeypatch.setitem(loss._LOGITS_IN_A_CHUNK, "cpu", 1000)
    features, projection = normal(25, 16), nn.Linear(16, 101)
    targets, weights = torch.randint(-10, 101, (25,)), 1 + torch.rand(25)
    with products_in(dtype):
        fast = loss.projected_loss(features, projection, targets, weights, terms)
    plain = loss.plain_loss(projection(features), targets, weights, terms)
    assert_same(fast, plain, (features, *projection.parameters()), dtype)


@torch.no_grad()
def test_best_tokens(dtype):
    logits, ends = 3 * normal(3, 300), torch.tensor([300, 4, 131])
    log_p, ids = best_tokens.best_tokens(logits.to(dtype), 8, 3, ends)
    expected, _ = best_tokens.plain_best_tokens(logits.to(dtype), 8, 3, ends)
    torch.testing.assert_close(log_p, expected, rtol=0, atol=1e-5)
    # Ties may come in either order, so the ids are checked through their values.
    found, real = logits.to(dtype).float().log_softmax(1).gather(1, ids), log_p.isfinite()
    torch.testing.assert_close(found[real], expected[real])
    assert len(set(ids[0].tolist())) == 8


def test_gru_gates(dtype):
    inputs = normal(5, 57), normal(5, 57), normal(5, 19)
    fast = gru.gates(inputs[0].to(dtype), inputs[1].to(dtype), inputs[2])
    assert_same(fast, gru.plain_gates(*inputs), inputs, dtype)


def test_gru_scan(dtype):
    x, layer = normal(6, 3, 10), nn.GRU(10, 12)
    with products_in(dtype):
        fast = gru.scan(layer, x)
    assert_same(fast, gru.plain_scan(layer, x), (x, *layer.parameters()), dtype)


def test_additive_attention_over_several_steps(dtype):
    keys, values, vector, steps = normal(3, 5, 18), normal(3, 5, 7), normal(18), normal(4, 6, 18)
    mask = mask_of(5, 1, 3)
    attend = additive_attention.additive_attention(keys.to(dtype), values.to(dtype), mask, vector)
    plain = additive_attention.plain_additive_attention
    assert_same(
        torch.stack([attend(queries) for queries in steps.to(dtype)]),
        torch.stack([plain(keys, values, mask, vector, queries) for queries in steps]),
        (keys, values, vector, steps),
        dtype,
    )
