"""The MLP against autograd and the published figure."""

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from harness_plugins.classifiers.mlp.model import gradients, initialise
from tests.helpers.classifiers import accuracy, fitted


def test_the_mlps_gradients_equal_autograds():
    random = np.random.default_rng(0)
    batch, codes, costs = (
        random.normal(size=(9, 6)) * 30,
        random.integers(3, size=9),
        random.random(9),
    )
    parameters = initialise(6, 4, 3, seed=0)
    loss, found = gradients(parameters, csr_array(batch), codes, costs)
    t = {k: torch.tensor(v, dtype=torch.float64, requires_grad=True) for k, v in parameters.items()}
    scores = (torch.tensor(batch) @ t["input"] + t["hidden"]).relu() @ t["output"] + t["biases"]
    expected = torch.nn.functional.cross_entropy(
        scores, torch.tensor(codes), reduction="none"
    ) @ torch.tensor(costs)
    expected.backward()
    assert loss == pytest.approx(expected.item())
    for name, gradient in found.items():
        np.testing.assert_allclose(gradient, t[name].grad, atol=1e-7)


def test_the_mlp_reaches_the_published_figure(corpus):
    splits = corpus("sst2").splits
    model = fitted(
        "mlp",
        splits["train"],
        tokens="sklearn",
        char_ngrams=False,
        weighting="binary",
        learning_rate=1e-3,
        early_stopping=False,
    )
    assert accuracy(model, splits["test"]) >= 0.819 - 0.025
