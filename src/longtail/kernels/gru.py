"""A GRU's gates in one pass, and a GRU layer that does all it can outside the time loop."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import Function

from longtail.kernels.compiled import (
    Array,
    f32,
    is_compiled_for,
    kernel,
    parallel_range,
    put,
    sigmoid,
    tanh,
    widen,
)
from longtail.kernels.linear import in_loop, linear


def plain_gates(from_input: Tensor, from_state: Tensor, state: Tensor) -> Tensor:
    """Return a GRU's next [N, D] state, as nn.GRUCell does after its two matrix products.

    `from_input` and `from_state` are those products with their biases, [N, 3D] each.
    """
    _, update, new, _ = _gate_values(from_input, from_state, state.size(1))
    return torch.lerp(new, state, update)


def plain_gate_gradients(
    from_input: Tensor, from_state: Tensor, state: Tensor, gradient: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the gradients of the three arguments of `plain_gates`, given that of its result."""
    reset, update, new, state_n = _gate_values(from_input, from_state, state.size(1))
    d_new = gradient * (1 - update) * (1 - new**2)
    d_reset = d_new * state_n * reset * (1 - reset)
    d_update = gradient * (state - new) * update * (1 - update)

    def joined(*parts: Tensor) -> Tensor:
        return torch.cat([part.to(from_input.dtype) for part in parts], dim=1)

    d_input = joined(d_reset, d_update, d_new)
    return d_input, joined(d_reset, d_update, d_new * reset), gradient * update


def _gate_values(from_input: Tensor, from_state: Tensor, width: int) -> tuple[Tensor, ...]:
    """Return the reset and update gates, the new state, and the old state's share of that."""
    input_r, input_z, input_n = from_input.float().split([width] * 3, dim=1)
    state_r, state_z, state_n = from_state.float().split([width] * 3, dim=1)
    reset, update = (input_r + state_r).sigmoid(), (input_z + state_z).sigmoid()
    return reset, update, (input_n + reset * state_n).tanh(), state_n


def gates(from_input: Tensor, from_state: Tensor, state: Tensor) -> Tensor:
    """Return the same as `plain_gates`, from a compiled loop where there is one."""
    if not is_compiled_for(from_input):
        return plain_gates(from_input, from_state, state)
    following: Tensor = _Gates.apply(from_input.contiguous(), from_state, state)
    return following


def plain_scan(gru: nn.GRU, x: Tensor) -> Tensor:
    """Return every state of a one-layer, one-way GRU that reads [T, B, D] inputs."""
    with torch.autocast(x.device.type, enabled=False):  # autocast would run cuDNN's in fp16
        states: Tensor = gru(x.float())[0]
    return states


def scan(gru: nn.GRU, x: Tensor) -> Tensor:
    """Return the same as `plain_scan`. On a CPU, one product serves the inputs of all steps."""
    if not x.is_cpu:
        return plain_scan(gru, x)
    input_weight, state_weight, input_bias, state_bias = gru.parameters()
    recurrence = in_loop(state_weight, state_bias)
    states = [torch.zeros(x.size(1), gru.hidden_size)]
    for from_input in linear(x, input_weight, input_bias).unbind():
        states.append(gates(from_input, recurrence(states[-1]), states[-1]))
    return torch.stack(states[1:])


class _Gates(Function):
    @staticmethod
    def forward(ctx: Any, from_input: Tensor, from_state: Tensor, state: Tensor) -> Tensor:
        ctx.save_for_backward(from_input, from_state, state)
        out = torch.empty_like(state)
        _forward(from_input, from_state, state, out)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        gradients = tuple(map(torch.empty_like, ctx.saved_tensors))
        _backward(*ctx.saved_tensors, gradient.contiguous(), *gradients)
        return gradients


@kernel
def _forward(from_input: Array, from_state: Array, state: Array, out: Array) -> None:
    width = state.shape[1]
    for n in parallel_range(len(state)):
        x, h = from_input[n].reshape(3, width), from_state[n].reshape(3, width)
        for i in range(width):
            reset = sigmoid(widen(x[0, i]) + widen(h[0, i]))
            update = sigmoid(widen(x[1, i]) + widen(h[1, i]))
            new = tanh(widen(x[2, i]) + reset * widen(h[2, i]))
            out[n, i] = new + update * (state[n, i] - new)


@kernel
def _backward(
    from_input: Array,
    from_state: Array,
    state: Array,
    gradient: Array,
    d_input: Array,
    d_from_state: Array,
    d_state: Array,
) -> None:
    width = state.shape[1]
    for n in parallel_range(len(state)):
        x, h = from_input[n].reshape(3, width), from_state[n].reshape(3, width)
        dx, dh = d_input[n].reshape(3, width), d_from_state[n].reshape(3, width)
        for i in range(width):
            reset = sigmoid(widen(x[0, i]) + widen(h[0, i]))
            update = sigmoid(widen(x[1, i]) + widen(h[1, i]))
            new = tanh(widen(x[2, i]) + reset * widen(h[2, i]))
            d_new = gradient[n, i] * (f32(1) - update) * (f32(1) - new * new)
            put(dx[0], i, d_new * widen(h[2, i]) * reset * (f32(1) - reset))
            put(dx[1], i, gradient[n, i] * (state[n, i] - new) * update * (f32(1) - update))
            put(dx[2], i, d_new)
            put(dh[2], i, d_new * reset)
            d_state[n, i] = gradient[n, i] * update
        for i in range(2 * width):
            d_from_state[n, i] = d_input[n, i]
