"""Which optimiser updates which of a model's parameters."""

from collections.abc import Iterable

import torch
from torch import nn
from torch.optim import Adam, Optimizer

from longtail.models.model import Model
from longtail.training.muon import Muon
from longtail.training.settings import Training

STATE_KEYS = ("step", "exp_avg", "exp_avg_sq", "momentum")  # Adam's three, and Muon's one


def hidden_matrices(model: Model) -> list[nn.Parameter]:
    """Return the weight matrices of the layers between the embeddings and the projections."""
    embeddings = (own.weight for own in model.modules() if isinstance(own, nn.Embedding))
    tables = {*model.tables(), *embeddings}  # some models have embeddings of positions too
    return [
        parameter
        for parameter in model.parameters()
        if parameter.dim() == 2 and min(parameter.shape) > 1 and parameter not in tables
    ]


def build_optimisers(
    model: Model, parameters: Iterable[nn.Parameter], settings: Training, dtype: torch.dtype
) -> list[Optimizer]:
    """Return optimisers that between them update all of `parameters`. The first is Adam."""
    if settings.optimizer == "adam" and not settings.weight_decay:
        # Programs that set the rate of `Trainer.optimiser` count on its having one group.
        return [Adam(parameters, betas=settings.adam_betas, fused=True)]
    hidden = hidden_matrices(model)
    is_hidden = set(hidden)
    others = [parameter for parameter in parameters if parameter not in is_hidden]
    adam = Adam(others, betas=settings.adam_betas, fused=True, decoupled_weight_decay=True)
    if settings.optimizer == "adam":
        adam.add_param_group({"params": hidden, "weight_decay": settings.weight_decay})
        return [adam]
    # Small singular values would underflow in fp16.
    dtype = torch.float32 if dtype == torch.float16 else dtype
    return [adam, Muon(hidden, settings.weight_decay, dtype)]
