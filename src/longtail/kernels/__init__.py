"""Fast versions of the operations that dominate training and search.

Each module has the operation that models call, a `plain_` definition in ordinary PyTorch that
the tests hold it to, and the compiled loops behind it. The loops run on CPUs; on a GPU the plain
definition already is a fused kernel, or close to one.
"""
