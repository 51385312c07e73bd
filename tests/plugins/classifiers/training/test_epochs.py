"""Early stopping and resuming."""

import pytest
from sklearn.metrics import f1_score, log_loss

import harness
from harness_plugins.classifiers.training import epochs
from tests.helpers.classifiers import answers, fitted, toy, unfitted

both = pytest.mark.parametrize("name", ["mlp", "ablstm"])


@both
def test_the_best_epoch_on_dev_is_kept(name):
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
    name, damaged, run_again, tmp_path, monkeypatch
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
