import pytest
import torch

from longtail.kernels.loss import Terms
from longtail.subwords.vocabulary import PAD
from longtail.training.objective import Objective


def loss_of(objective, logits, targets):
    identity = torch.nn.Linear(logits.size(-1), logits.size(-1), bias=False)
    torch.nn.init.eye_(identity.weight)
    return objective.loss(logits[None], identity, torch.tensor([targets])).item()


@pytest.mark.parametrize(("weights", "expected"), [([1, 1.5, 2.5], 1.974537), (None, 0.927312)])
def test_the_weight_touches_only_the_gold_term(weights, expected):
    # Id 0 is padding, so the classes (0, 1, 2) of the worked example are ids (1, 0, 2) here.
    ids = [1, 0, 2]
    logits = torch.tensor([[2.0, 0, -1], [0, 1, 0], [7, 8, 9]])[:, ids]
    objective = Objective(Terms(0.1), torch.tensor(weights)[ids] if weights else None)
    assert loss_of(objective, logits, [1, 2, PAD]) / 2 == pytest.approx(expected, abs=1e-6)


def test_weight_dropout_falls_back_to_one_without_rescaling():
    torch.manual_seed(0)
    logits, targets = torch.zeros(20_000, 2), [1] * 20_000
    dropped = loss_of(Objective(Terms(), torch.tensor([1.0, 3.0]), 0.3), logits, targets)
    assert dropped / loss_of(Objective(Terms()), logits, targets) == pytest.approx(
        0.3 + 0.7 * 3, abs=0.02
    )
