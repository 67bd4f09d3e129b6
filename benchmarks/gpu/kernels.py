"""Each kernel on the device, against its plain definition in fp32 on the CPU."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from benchmarks.gpu.findings import Finding, judged
from longtail.kernels.additive_attention import additive_attention, plain_additive_attention
from longtail.kernels.attention import attention, cached_attention
from longtail.kernels.best_tokens import best_tokens, plain_best_tokens
from longtail.kernels.conditional_gru import conditional_gru
from longtail.kernels.gru import gates, scan
from longtail.kernels.linear import for_product, in_loop
from longtail.kernels.loss import Terms, plain_loss, projected_loss
from longtail.kernels.packing import Packing
from longtail.models.hardware import autocast, choose_dtype

_SENTENCES, _LENGTH, _WIDTH, _HEADS, _SUBWORDS = 6, 9, 64, 4, 200
_TOLERANCES = {torch.float32: 5e-3, torch.float16: 1e-2, torch.bfloat16: 5e-2}  # cuDNN uses TF32
_MASK = torch.arange(_LENGTH) < torch.tensor([9, 1, 4, 9, 7, 2])[:, None]
_TERMS = Terms(smoothing=0.1, focal_gamma=1.0, entropy_alpha=0.1)


class Case(NamedTuple):
    ours: Callable[..., Tensor]
    plain: Callable[..., Tensor]
    shapes: list[tuple[int, ...]]  # of the random inputs that both take
    has_gradient: bool = True


def _plain_attention(queries: Tensor, keys_values: Tensor, causal: bool) -> Tensor:
    q, k, v = (x.unflatten(2, (_HEADS, -1)) for x in (queries, *keys_values.chunk(2, dim=2)))
    scores = torch.einsum("bthd,bshd->bhts", q, k) / q.size(3) ** 0.5
    visible = torch.ones(_LENGTH, _LENGTH).tril().bool() if causal else _MASK[:, None, None]
    weights = scores.where(visible, -torch.inf).softmax(3)
    return torch.einsum("bhts,bshd->bthd", weights, v).flatten(2)


def _attention_case(causal: bool) -> Case:
    def ours(queries: Tensor, keys_values: Tensor) -> Tensor:
        rows = Packing(_MASK.to(queries.device))
        packed = (rows.pack(for_product(x)) for x in (queries, keys_values))
        return rows.unpack(attention(*packed, rows, rows, _HEADS, causal, 0.0))[rows.mask]

    shapes = [(_SENTENCES, _LENGTH, _WIDTH), (_SENTENCES, _LENGTH, 2 * _WIDTH)]
    return Case(ours, lambda q, kv: _plain_attention(q, kv, causal)[_MASK], shapes)


def _cached_attention(queries: Tensor, keys_values: Tensor) -> Tensor:
    rows = torch.arange(_MASK.numel()).view_as(_MASK).where(_MASK, -1).to(queries.device)
    flat = (for_product(x.flatten(0, 1)) for x in (queries, keys_values))
    return cached_attention(*flat, rows, _HEADS).view_as(queries)


def _additive_case() -> Case:
    def ours(keys: Tensor, values: Tensor, vector: Tensor, queries: Tensor) -> Tensor:
        mask = _MASK.to(keys.device)
        attend = additive_attention(for_product(keys), for_product(values), mask, vector / 8)
        return attend(for_product(queries))

    def plain(keys: Tensor, values: Tensor, vector: Tensor, queries: Tensor) -> Tensor:
        return plain_additive_attention(keys, values, _MASK, vector / 8, queries)

    source = _SENTENCES, _LENGTH, _WIDTH
    return Case(ours, plain, [source, source, (_WIDTH,), (_SENTENCES, _WIDTH)])


def _recurrent_cases() -> dict[str, Case]:
    cell, layer = nn.GRUCell(_WIDTH, _WIDTH), nn.GRU(_WIDTH, _WIDTH)

    def our_cell(x: Tensor, state: Tensor) -> Tensor:
        cell.to(x.device)
        from_input = in_loop(cell.weight_ih, cell.bias_ih)(x)
        return gates(from_input, in_loop(cell.weight_hh, cell.bias_hh)(state), state)

    rows, steps = (_SENTENCES, _WIDTH), (_LENGTH, _SENTENCES, _WIDTH)
    return {
        "gates": Case(our_cell, lambda x, state: cell.cpu()(x, state), [rows, rows]),
        "scan": Case(lambda x: scan(layer.to(x.device), x), lambda x: layer.cpu()(x)[0], [steps]),
    }


def _conditional_gru_case() -> Case:
    first, second = nn.GRUCell(3 * _WIDTH, _WIDTH), nn.GRUCell(_WIDTH, _WIDTH)

    def ours(x: Tensor, state: Tensor, keys: Tensor, values: Tensor, query: Tensor) -> Tensor:
        cells = first.to(x.device), second.to(x.device)
        tokens = F.linear(x, first.weight_ih, first.bias_ih)
        source = for_product(keys), for_product(values), _MASK.to(x.device)
        return conditional_gru(tokens, state, source, cells, query / 8, query[0] / 8)

    def plain(x: Tensor, state: Tensor, keys: Tensor, values: Tensor, query: Tensor) -> Tensor:
        states = []
        for token in x:
            proposal = first.cpu()(token, state)
            queries = F.linear(proposal, query / 8)
            context = plain_additive_attention(keys, values, _MASK, query[0] / 8, queries)
            states.append(state := second.cpu()(context, proposal))
        return torch.stack(states)

    steps, source = (5, _SENTENCES, 3 * _WIDTH), (_SENTENCES, _LENGTH, _WIDTH)
    return Case(ours, plain, [steps, (_SENTENCES, _WIDTH), source, source, (_WIDTH, _WIDTH)])


def _output_cases() -> dict[str, Case]:
    projection, count = nn.Linear(_WIDTH, _SUBWORDS), 40
    targets, weights = torch.randint(-1, _SUBWORDS, (count,)), 1 + torch.rand(count)
    ends = torch.full((count,), _SUBWORDS - 7)

    def our_loss(x: Tensor) -> Tensor:
        on_device = (tensor.to(x.device) for tensor in (projection, targets, weights))
        return projected_loss(x, *on_device, _TERMS)

    def their_loss(x: Tensor) -> Tensor:
        logits = F.linear(x, projection.weight.cpu(), projection.bias.cpu())
        return plain_loss(logits, targets, weights, _TERMS)

    return {
        "loss": Case(our_loss, their_loss, [(count, _WIDTH)]),
        "best tokens": Case(
            lambda logits: best_tokens(for_product(logits), 8, 3, ends.to(logits.device))[0],
            lambda logits: plain_best_tokens(logits, 8, 3, ends)[0],
            [(count, _SUBWORDS)],
            has_gradient=False,
        ),
    }


def _largest_error(case: Case, device: torch.device, dtype: torch.dtype) -> float:
    """Return the largest relative error among the result and the gradients of the inputs."""
    inputs = [torch.randn(shape, requires_grad=case.has_gradient) for shape in case.shapes]
    expected = [case.plain(*inputs)]
    direction = torch.randn_like(expected[0])
    if case.has_gradient:
        expected += torch.autograd.grad(expected[0], inputs, direction)
    with autocast(device, dtype):
        found = [case.ours(*(x.to(device) for x in inputs)).float().cpu()]
    if case.has_gradient:
        found += torch.autograd.grad(found[0], inputs, direction)
    errors = [(a - b).norm() / b.norm() for a, b in zip(found, expected, strict=True)]
    return torch.stack(errors).max().item()


def run(device: torch.device) -> Iterator[Finding]:
    torch.manual_seed(0)
    whole = _attention_case(causal=False)
    cases = {
        "attention": whole,
        "causal attention": _attention_case(causal=True),
        "cached attention": Case(
            _cached_attention, lambda q, kv: _plain_attention(q, kv, False), whole.shapes, False
        ),
        "additive attention": _additive_case(),
        **_recurrent_cases(),
        **_output_cases(),
    }
    if device.type == "cuda":  # it needs torch.compile
        cases["conditional GRU"] = _conditional_gru_case()
    for dtype in dict.fromkeys([torch.float32, choose_dtype("auto", device)]):
        for name, case in cases.items():
            error = _largest_error(case, device, dtype)
            yield judged(f"{name}, {dtype}", error < _TOLERANCES[dtype], f"error {error:.1e}")
