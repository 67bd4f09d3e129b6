"""All the steps of a conditional GRU as one operation, for training on a GPU.

Autograd would form a gradient of every weight, key and value at every step, and add them up. Here a
step finds only what the step before it needs, and the rest is formed once, after the loop.

Shapes: T steps, B sentences, S source positions, D features of a state and A of a key.
"""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd import Function

from longtail.kernels.gru import plain_gate_gradients, plain_gates
from longtail.kernels.linear import gradients_over_steps
from longtail.kernels.pytorch import traced, tracing


class _Source(NamedTuple):
    keys: Tensor  # [B, S, A]
    values: Tensor  # [B, S, D]
    mask: Tensor  # [B, S], false at padding


class _Weights(NamedTuple):
    """Each matrix is named for what it reads. One gives the query and the second GRU's gates."""

    of_state: Tensor  # [3D, D]
    state_bias: Tensor
    of_proposal: Tensor  # [A + 3D, D]
    proposal_bias: Tensor
    of_context: Tensor  # [3D, D]
    context_bias: Tensor
    vector: Tensor  # [A]


class _Activations(NamedTuple):
    """What a step's backward pass needs of its forward pass."""

    from_state: Tensor
    proposal: Tensor
    from_proposal: Tensor
    attention: Tensor
    context: Tensor
    from_context: Tensor


def conditional_gru(
    tokens: Tensor,
    state: Tensor,
    source: tuple[Tensor, Tensor, Tensor],
    cells: tuple[nn.GRUCell, nn.GRUCell],
    query: Tensor,
    vector: Tensor,
) -> Tensor:
    """Return the [T, B, D] states that follow `state`. `models/layers.py` has the definition."""
    first, second = cells
    weights = _Weights(
        first.weight_hh,
        first.bias_hh,
        torch.cat([query, second.weight_hh]),
        F.pad(second.bias_hh, (len(query), 0)),
        second.weight_ih,
        second.bias_ih,
        vector,
    )
    states: Tensor = _ConditionalGru.apply(tokens, state, *source, *weights)
    return states


class _ConditionalGru(Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        tokens, state, keys, values, mask, *weights = (tensor.detach() for tensor in inputs)
        ctx.source = _Source(keys, values, mask)
        # torch.compile fixes the sizes of a parameter, and writes faster code for known widths.
        ctx.weights = _Weights(*(nn.Parameter(w.to(tokens.dtype), False) for w in weights))
        ctx.tokens, ctx.states, ctx.activations = tokens, [state], []
        with tracing():
            for token in tokens.unbind():
                state, activations = _step(token, state, ctx.source, ctx.weights)
                ctx.states.append(state)
                ctx.activations.append(activations)
        return torch.stack(ctx.states[1:])

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        source, weights = ctx.source, ctx.weights
        states, activations = ctx.states[:-1], ctx.activations
        del ctx.states, ctx.activations  # or they would last as long as the loss does
        # These are flipped, since torch.compile makes a second graph if it meets a first row last.
        d_outputs, tokens = d_outputs.flip(0).contiguous(), ctx.tokens.flip(0)
        steps = zip(d_outputs, tokens, reversed(states), reversed(activations), strict=True)
        d_state, found = torch.zeros_like(states[0]), []
        with tracing():
            for step in steps:
                d_state, *gradients = _step_back(d_state, *step, source, weights)
                found.append(gradients)
            d_tokens, d_from_state, d_from_proposal, d_from_context, *of_attention = (
                torch.stack(each) for each in zip(*reversed(found), strict=True)
            )
            d_context, d_energies, d_vector = of_attention
            width = len(weights.vector)
            queries = torch.stack([step.from_proposal[:, :width] for step in activations])
            d_keys = _key_gradient(d_energies, queries, source.keys, weights.vector)
        attention = torch.stack([step.attention for step in activations], dim=2)
        d_values = attention.to(d_context.dtype) @ d_context.transpose(0, 1)
        d_weights = _Weights(
            *gradients_over_steps(d_from_state, states),
            *gradients_over_steps(d_from_proposal, [step.proposal for step in activations]),
            *gradients_over_steps(d_from_context, [step.context for step in activations]),
            d_vector.sum((0, 1)),
        )
        return d_tokens, d_state, d_keys, d_values, None, *d_weights


# In these steps, sums over the source are written out, since torch.compile then fuses them.


@traced
def _step(
    token: Tensor, state: Tensor, source: _Source, weights: _Weights
) -> tuple[Tensor, _Activations]:
    from_state = F.linear(state.to(token.dtype), weights.of_state, weights.state_bias)
    proposal = plain_gates(token, from_state, state)
    from_proposal = F.linear(proposal.to(token.dtype), weights.of_proposal, weights.proposal_bias)
    query, for_gates = from_proposal.split([len(weights.vector), 3 * state.size(1)], dim=1)

    energies = (_hidden(source.keys, query) * weights.vector).sum(2)
    attention = energies.masked_fill(~source.mask, -torch.inf).softmax(1)
    context = (attention[..., None] * source.values).sum(1).to(token.dtype)

    from_context = F.linear(context, weights.of_context, weights.context_bias)
    activations = from_state, proposal, from_proposal, attention, context, from_context
    return plain_gates(from_context, for_gates, proposal), _Activations(*activations)


@traced
def _step_back(
    d_following: Tensor,
    d_output: Tensor,
    token: Tensor,
    state: Tensor,
    step: _Activations,
    source: _Source,
    weights: _Weights,
) -> tuple[Tensor, ...]:
    query, for_gates = step.from_proposal.split([len(weights.vector), 3 * state.size(1)], dim=1)
    d_from_context, d_for_gates, d_proposal = plain_gate_gradients(
        step.from_context, for_gates, step.proposal, d_following + d_output
    )
    d_context = d_from_context @ weights.of_context

    d_attention = (d_context.float()[:, None] * source.values).sum(2)
    d_energies = step.attention * (d_attention - (step.attention * d_attention).sum(1, True))
    hidden = _hidden(source.keys, query)
    d_query = (d_energies[..., None] * (1 - hidden**2)).sum(1) * weights.vector
    d_vector = (d_energies[..., None] * hidden).sum(1)

    d_from_proposal = torch.cat([d_query.to(token.dtype), d_for_gates], dim=1)
    d_proposal = d_proposal + d_from_proposal @ weights.of_proposal
    d_token, d_from_state, d_state = plain_gate_gradients(token, step.from_state, state, d_proposal)
    d_state = d_state + d_from_state @ weights.of_state
    d_products = d_token, d_from_state, d_from_proposal, d_from_context
    return d_state, *d_products, d_context, d_energies, d_vector


@traced
def _key_gradient(d_energies: Tensor, queries: Tensor, keys: Tensor, vector: Tensor) -> Tensor:
    """Sum over the steps. Once compiled, this never holds the [T, B, S, A] terms."""
    slopes = 1 - _hidden(keys, queries) ** 2
    return ((d_energies[..., None] * slopes).sum(0) * vector).to(keys.dtype)


def _hidden(keys: Tensor, queries: Tensor) -> Tensor:
    return (keys.float() + queries.unsqueeze(-2)).tanh()
