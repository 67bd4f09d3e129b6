"""Fast versions of the operations that dominate training and search.

To read or change a model, start from `longtail.models.layers`, which says what each of its building
blocks computes. This package is only about how they are made fast.

An operation's module has the function that models call, a `plain_` definition in ordinary PyTorch
that the tests compare it with, and the compiled loops behind it. The loops run on CPUs; on a GPU
the plain definition already is a fused kernel, or close to one. A name such as `d_keys` is the
gradient of the loss with respect to `keys`.
"""
