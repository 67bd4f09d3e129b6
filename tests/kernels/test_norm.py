import pytest
import torch
from torch import nn

from longtail.models.layers import LayerNorm


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("shape", [(6, 16), (2, 3, 16)])
def test_our_norm_takes_whatever_a_plain_layer_gives_it(dtype, shape):
    torch.manual_seed(0)
    x = torch.randn(shape).to(dtype)
    torch.testing.assert_close(LayerNorm(16)(x), nn.LayerNorm(16)(x.float()).to(dtype))
