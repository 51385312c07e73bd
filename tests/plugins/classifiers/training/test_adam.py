"""Adam against torch's."""

import numpy as np
import pytest
import torch

from harness_plugins.classifiers.training.adam import Adam


@pytest.mark.parametrize("rows", [None, np.array([3, 1])])
def test_adam_equals_torchs(rows):
    random = np.random.default_rng(0)
    values, touched = random.normal(size=(4, 3)), slice(None) if rows is None else rows
    tensor = torch.tensor(values, requires_grad=True)
    ours, theirs = Adam(values, 0.1), torch.optim.Adam([tensor], lr=0.1)
    for _ in range(20):
        gradient = np.zeros((4, 3))
        gradient[touched] = random.normal(size=gradient[touched].shape)
        ours.step(gradient[touched], rows)
        tensor.grad = torch.tensor(gradient)
        theirs.step()
    np.testing.assert_allclose(values, tensor.detach(), atol=1e-5)
