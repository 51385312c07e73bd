"""GPUs are mocked: these tests hold what the code does with torch's answers and errors."""

import warnings

import numpy as np
import pytest
import torch

import harness
from tests.helpers.checkpoints import REVIEWS, TEXTS, build, fit_and_predict, unmodified


@pytest.fixture
def old_driver(monkeypatch):
    def is_available():
        warnings.warn("The NVIDIA driver on your system is too old.", stacklevel=1)
        return False

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", is_available)


@pytest.mark.filterwarnings("ignore:The NVIDIA driver")
@pytest.mark.parametrize("plugin", ["transformer", "embedding", "finetune"])
def test_a_gpu_with_too_old_a_driver_is_passed_over_with_a_note(plugin, tiny, old_driver):
    model = build(plugin, model=tiny())
    model.fit(REVIEWS.splits["dev"], None, 0)
    assert model.facts().device == "cpu"
    (note,) = model.facts().notes
    assert "ran on the CPU" in note
    assert "driver on your system is too old" in note


@pytest.mark.filterwarnings("ignore:The NVIDIA driver")
def test_an_unusable_gpu_that_the_suite_names_is_an_error(tiny, old_driver):
    with pytest.raises(harness.UserError, match=r"'cuda' cannot be used \(.*too old"):
        fit_and_predict("transformer", model=tiny(), device="cuda")


@pytest.mark.parametrize("fails", ["kernel", "memory"])
def test_a_gpu_that_cannot_run_or_hold_the_model_is_passed_over(fails, tiny, monkeypatch):
    folder, ones, move = tiny(), torch.ones, torch.nn.Module.to
    expected, gpu = unmodified(folder, TEXTS), torch.device("cuda")

    def fake_ones(*size, device=None, **settings):
        if device == gpu and fails == "kernel":
            raise RuntimeError("CUDA error: no kernel image is available")
        return ones(*size, device=None if device == gpu else device, **settings)

    def fake_move(module, device):
        if device == gpu:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return move(module, device)

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fake_ones)
    monkeypatch.setattr(torch.nn.Module, "to", fake_move)
    model = build("transformer", model=folder)
    np.testing.assert_allclose(model.predict(TEXTS).probabilities, expected, atol=1e-5)
    assert fails in model.facts().notes[0]


@pytest.fixture
def small_memory(monkeypatch):
    """Call with the most tokens that fit. Where there is a backward pass, it fails halfway."""
    plain = torch.nn.LayerNorm.forward

    def limit(tokens, error=None):
        def fail(*_):
            raise error or torch.OutOfMemoryError("CUDA out of memory.")

        def forward(norm, values):
            if values[..., 0].numel() > tokens:
                if not values.requires_grad:
                    fail()
                values.register_hook(fail)
            return plain(norm, values)

        monkeypatch.setattr(torch.nn.LayerNorm, "forward", forward)

    return limit


@pytest.mark.parametrize("error", [None, RuntimeError("MPS backend out of memory")])
def test_running_out_of_memory_halves_the_batch(error, tiny, small_memory):
    folder = tiny()
    expected = unmodified(folder, TEXTS)
    scores = [why.scores for why in build("transformer", model=folder).explain(TEXTS)]
    small_memory(30, error)
    model = build("transformer", model=folder)
    np.testing.assert_allclose(model.predict(TEXTS).probabilities, expected, atol=1e-5)
    assert 15 <= model.network.budget <= 30
    for why, whole in zip(build("transformer", model=folder).explain(TEXTS), scores, strict=True):
        assert why.scores == pytest.approx(whole, abs=1e-4)


def test_running_out_of_memory_leaves_the_fit_as_it_was(tiny, small_memory):
    folder = tiny(dropout=0, attention_dropout=0, seq_classif_dropout=0)
    options = {"model": folder, "learning_rate": 1e-3, "batch_size": 12}
    expected = fit_and_predict("finetune", **options)
    small_memory(30)
    np.testing.assert_allclose(fit_and_predict("finetune", **options), expected, atol=1e-5)


def test_a_text_that_never_fits_and_other_errors_are_not_retried(tiny, small_memory):
    small_memory(4)
    with pytest.raises(harness.UserError, match=r"single text\. Lower `max_length`"):
        fit_and_predict("transformer", model=tiny())
    small_memory(30, RuntimeError("CUDA error: device-side assert triggered"))
    with pytest.raises(RuntimeError, match="device-side assert"):
        fit_and_predict("transformer", model=tiny())
