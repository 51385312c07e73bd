"""The networks' arithmetic against torch's, and their stopping and resuming."""

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from sklearn.metrics import f1_score, log_loss

import harness
from harness_plugins.classifiers.ablstm.network import Network
from harness_plugins.classifiers.mlp.model import gradients, initial
from harness_plugins.classifiers.training import epochs
from harness_plugins.classifiers.training.adam import Adam

both = pytest.mark.parametrize("name", ["mlp", "ablstm"])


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


def test_the_mlps_gradients_equal_autograds():
    random = np.random.default_rng(0)
    batch, codes, costs = (
        random.normal(size=(9, 6)) * 30,
        random.integers(3, size=9),
        random.random(9),
    )
    parameters = initial(6, 4, 3, seed=0)
    loss, slopes = gradients(parameters, csr_array(batch), codes, costs)
    t = {k: torch.tensor(v, dtype=torch.float64, requires_grad=True) for k, v in parameters.items()}
    scores = (torch.tensor(batch) @ t["input"] + t["hidden"]).relu() @ t["output"] + t["biases"]
    expected = torch.nn.functional.cross_entropy(
        scores, torch.tensor(codes), reduction="none"
    ) @ torch.tensor(costs)
    expected.backward()
    assert loss == pytest.approx(expected.item())
    for name, slope in slopes.items():
        np.testing.assert_allclose(slope, t[name].grad, atol=1e-7)


@torch.no_grad()
def test_padded_batches_equal_a_bidirectional_lstm_on_each_text():
    torch.manual_seed(0)
    network, plain = Network(5, 4, 3), torch.nn.LSTM(5, 4, bidirectional=True)
    backwards = {f"{k}_reverse": v for k, v in network.backwards.state_dict().items()}
    plain.load_state_dict(network.onwards.state_dict() | backwards)
    embedded, lengths = torch.randn(6, 3, 5), torch.tensor([2, 6, 1])
    scores, attention = network(embedded, lengths)
    for text, length in enumerate(lengths):
        states = sum(plain(embedded[:length, text])[0].chunk(2, dim=1))
        weights = (states.tanh() @ network.attention.weight[0]).softmax(dim=0)
        torch.testing.assert_close(attention[:length, text], weights)
        torch.testing.assert_close(scores[text], network.output((weights @ states).tanh()))


@both
def test_the_best_epoch_on_dev_is_kept(name, toy, fitted, answers):
    dev = toy(60, seed=1, noise=0.6)
    model = fitted(name, toy(80, noise=0.6), dev, batch_size=4)
    facts, (labels, probabilities) = model.facts(), answers(model, dev.texts)
    best = facts.history[facts.best_epoch - 1]
    assert facts.best_epoch < len(facts.history) < model.options.epochs
    assert best["dev_macro_f1"] == max(row["dev_macro_f1"] for row in facts.history)
    assert best["dev_macro_f1"] == pytest.approx(f1_score(dev.labels, labels, average="macro"))
    assert best["dev_loss"] == pytest.approx(log_loss(dev.labels, probabilities), abs=1e-5)


@both
@pytest.mark.parametrize(("damaged", "run_again"), [(False, [3]), (True, [1, 2, 3])])
def test_an_interrupted_fit_goes_on_to_the_same_model(
    name, damaged, run_again, toy, fitted, unfitted, tmp_path, monkeypatch
):
    monkeypatch.setattr(epochs, "CHECKPOINT_SECONDS", 0)
    train, dev, options, said = toy(30), toy(20, seed=1), {"epochs": 3, "patience": 3}, []

    def interrupt(message):
        if message == "epoch 3":
            raise KeyboardInterrupt

    def fit(progress):
        context = harness.Context(("negative", "positive"), workspace=tmp_path, progress=progress)
        model = unfitted(name, context, **options)
        model.fit(train, dev, 0)
        return model

    with pytest.raises(KeyboardInterrupt):
        fit(interrupt)
    if damaged:
        (tmp_path / "epoch.npz").write_bytes((tmp_path / "epoch.npz").read_bytes()[:999])
    resumed, whole = fit(said.append), fitted(name, train, dev, **options)
    assert [m for m in said if m.startswith("epoch")] == [f"epoch {n}" for n in run_again]
    assert resumed.facts() == whole.facts()
    assert resumed.explain(dev.texts) == whole.explain(dev.texts)


def test_long_texts_are_cut_and_counted(toy, fitted):
    model = fitted("ablstm", toy(20), max_tokens=2, epochs=1)
    output = model.predict(["word1 word2", "word1 word2 cue0x0"])
    assert output.truncated.tolist() == [False, True]
    np.testing.assert_allclose(*output.probabilities, atol=1e-6)
    assert model.explain(["word1 word2 cue0x0"])[0].scores[2] == 0


def test_the_mlp_reaches_the_published_figure(corpus, fitted, accuracy):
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


def test_the_lstm_reaches_its_figure(corpus, fitted, accuracy):
    splits = corpus("sst2").splits
    assert accuracy(fitted("ablstm", splits["train"], splits["dev"]), splits["test"]) >= 0.79
