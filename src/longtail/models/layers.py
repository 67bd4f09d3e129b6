"""The building blocks of the models, and the plain PyTorch that each of them equals.

Each block is a faster way to compute something ordinary, so reading a model needs nothing from
`longtail.kernels`, where they are implemented. Results agree with the plain forms up to rounding,
except that dropout draws different masks.

Shapes: B sentences, K hypotheses a sentence, S source and T target positions, D features, and N or
M rows, one for each token.

Adding a layer
--------------
A new layer needs no kernel. Any ordinary torch.nn layer works beside these, in training and in
search, as tests/models/test_plain_layers.py shows:

    layer.feed_forward = nn.Sequential(nn.Linear(512, 2048), nn.GELU(), nn.Linear(2048, 512))

The Transformer's layers see the rows of a whole batch as one [N, D] matrix. A layer that treats
each row alone can ignore that. One that mixes positions, such as a convolution, must unpack the
rows first (see Packing), and keep its own past during search. Tensors that are given to LayerNorm,
attention, cached_attention and gates must be contiguous. Export knows only the standard layers.

Layers
------
Module
    This is nn.Module, except that type checkers know that calling it returns a Tensor.

Linear(inputs, outputs, bias=True) and linear(x, weight, bias=None)
    These are nn.Linear and F.linear, from [..., inputs] to [..., outputs].

LayerNorm(width)
    This is nn.LayerNorm(width). It is fastest for [N, D] rows in fp32.
    `norm(x, for_product=True)` is `for_product(norm(x))` in one pass.

Dropout(rate)
    This is nn.Dropout(rate), which can also do the ReLU before it and the sum after it:

        dropout(x, relu=True)     # F.dropout(x.relu(), rate, training)
        dropout(x, residual=y)    # y + F.dropout(x, rate, training)

Packing(mask)
    Given a [B, T] mask that is false at padding, this converts between padded batches and rows,
    so that no time is spent on padding:

        rows.pack(padded)     # [B, T, ...] to [N, ...], like padded[mask]
        rows.unpack(x)        # [N, D] to [B, T, D], like padded[mask] = x
        rows.row_numbers()    # [B, T]: the row of each position, and -1 at padding
        rows.is_real()        # [N]: true for the rows that are tokens

    Not every row is a token: on a CPU a few filler rows follow the last sentence, and on a GPU the
    padding stays. A statistic over rows must therefore use `is_real`.

Attention
---------
attention(queries, keys_values, asking, seen, heads, causal, dropout)
    This is multi-head attention within each sentence, and returns [N, D]. The [N, D] queries are
    packed by `asking`. The keys and values stand side by side in [M, 2D] rows, packed by `seen`.
    With q, k and v unpacked and split into heads, and before the result is packed again, it is:

        F.scaled_dot_product_attention(q, k, v, seen.mask[:, None, None], dropout)
        F.scaled_dot_product_attention(q, k, v, None, dropout, is_causal=True)    # if causal

cached_attention(queries, cache, rows, heads)
    This is the same attention for one step of a search, without dropout, and not for training. It
    takes and returns [G * K, D]: G groups of K queries. `cache` holds [M, 2D] keys and values.
    `rows` is [G, S], and lists the rows of the cache that each group sees, padded with -1:

        k, v = cache[rows].chunk(2, dim=2)    # and then split into heads, as the queries are
        F.scaled_dot_product_attention(q, k, v, (rows >= 0)[:, None, None])

additive_attention(keys, values, mask, vector)
    This is the attention of Bahdanau et al. (2015). It takes [B, S, A] keys, [B, S, D] values, a
    [B, S] mask that is false at the padding after each sentence, and an [A] vector. It returns a
    function from one step's [B * K, A] queries to [B * K, D]. For a query of sentence b, that is:

        energies = torch.tanh(keys[b] + query) @ vector
        energies.masked_fill(~mask[b], -torch.inf).softmax(0) @ values[b]

Recurrence
----------
gates(from_input, from_state, state)
    This is what an nn.GRUCell does after its two matrix products, which are [N, 3D] each. It
    returns the next [N, D] state, which is fp32 as `state` must be. `cell(x, state)` equals:

        from_input = F.linear(x, cell.weight_ih, cell.bias_ih)
        from_state = F.linear(state, cell.weight_hh, cell.bias_hh)
        gates(from_input, from_state, state)

scan(gru, x)
    This is `gru(x)[0]` for an nn.GRU of one layer and one direction: the [T, B, hidden] states
    for [T, B, D] inputs.

in_loop(weight, bias=None)
    This is `lambda x: F.linear(x, weight, bias)`, for [N, D] rows at each step of a time loop. It
    forms the weight's gradient once for all the steps. Make a new one for each forward pass.

conditional_gru(tokens, state, (keys, values, mask), (first, second), query, vector)
    This is a whole loop of the cGRU's decoder, through torch.compile. It returns the [T, B, D]
    states, given the [T, B, 3D] shares that the tokens have in the first cell's gates. A step is:

        proposal = gates(token, F.linear(state, first.weight_hh, first.bias_hh), state)
        context = additive_attention(keys, values, mask, vector)(F.linear(proposal, query))
        state = second(context, proposal)

Savings that a model can do without
-----------------------------------
for_product(x)
    This is `x.to(dtype)` for the type in which autocast runs matrix products, and x itself without
    autocast. It rounds x once, where several products would each round it.

frozen_weights(int8=False)
    This is `torch.no_grad()`, for a block in which no weight changes. Linear and linear then
    prepare each weight for the CPU's matrix library once, and not at every step of a search.
    With `int8`, they round each row of their input and of their weight to 8 bits, on a CPU.

rounded_up(rows, bits=6, least=4)
    This rounds a number of rows up to `bits` significant bits, in steps of at least `least`, so
    1001 becomes 1008. The CPU's matrix library compiles code for every shape that it meets, so it
    pays to have few shapes.

@traced, tracing() and is_tracing()
    A method marked `@traced` is run through torch.compile inside `with tracing():`, as training on
    a GPU is. Everywhere else the mark does nothing.

processor_has(feature)
    This tells whether the CPU has an instruction set, such as "avx512_bf16".
"""

from longtail.kernels.additive_attention import additive_attention
from longtail.kernels.attention import attention, cached_attention
from longtail.kernels.conditional_gru import conditional_gru
from longtail.kernels.dropout import Dropout
from longtail.kernels.gru import gates, scan
from longtail.kernels.linear import Linear, for_product, frozen_weights, in_loop, linear
from longtail.kernels.norm import LayerNorm
from longtail.kernels.packing import Packing, rounded_up
from longtail.kernels.pytorch import Module, is_tracing, processor_has, traced, tracing

__all__ = [
    "Dropout",
    "LayerNorm",
    "Linear",
    "Module",
    "Packing",
    "additive_attention",
    "attention",
    "cached_attention",
    "conditional_gru",
    "for_product",
    "frozen_weights",
    "gates",
    "in_loop",
    "is_tracing",
    "linear",
    "processor_has",
    "rounded_up",
    "scan",
    "traced",
    "tracing",
]
