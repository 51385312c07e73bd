import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer

import harness
from harness_plugins.classifiers.transformers import training
from harness_plugins.classifiers.transformers.optimiser import Optimiser
from tests.helpers.checkpoints import (
    REVIEWS,
    TEXTS,
    build,
    traits,
    unmodified,
)

QUICK = {"learning_rate": 0.01, "batch_size": 16, "device": "cpu"}


@pytest.fixture(scope="module")
def base(tiny):
    return tiny(head=False, initializer_range=0.05)


@pytest.fixture
def fit(base):
    def fit(seed=0, context=None, dev=REVIEWS.splits["dev"], **options):
        model = build("finetune", context, **{"model": base, **QUICK, **options})
        model.fit(REVIEWS.splits["train"], dev, seed)
        return model

    return fit


def accuracy(model, split):
    answers = np.array(model.labels)[model.predict(split.texts).probabilities.argmax(axis=1)]
    return np.mean(answers == np.array(split.labels))


@pytest.mark.parametrize(
    ("kind", "loss"),
    [("distilbert", "plain"), ("roberta", "focal"), ("albert", "weighted"), ("gpt2", "plain")],
)
def test_it_learns_and_saves_a_standard_checkpoint(kind, loss, fit, tiny, tmp_path):
    base = tiny(kind, head=False, initializer_range=0.05)
    model, test = fit(model=base, loss=loss, epochs=12, max_length=16), REVIEWS.splits["test"]
    assert accuracy(model, test) == 1
    model.save(tmp_path)
    texts = [*test.texts, "so " * 20 + "awful"]
    expected = unmodified(tmp_path, texts, truncation=True)
    loaded = build("finetune", model=base, max_length=16)
    loaded.load(tmp_path)
    for again in (model, loaded, build("transformer", model=tmp_path)):
        assert again.labels == REVIEWS.labels
        np.testing.assert_allclose(again.predict(texts).probabilities, expected, atol=1e-5)
    assert loaded.facts() == model.facts()
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}


@pytest.mark.parametrize("kind", ["distilbert", "roberta", "albert"])
def test_gradients_are_the_unmodified_models(kind, tiny):
    folder = tiny(kind)
    model = build("transformer", model=folder, device="cpu")
    network, classes = model.network, np.arange(len(TEXTS)) % 2
    network.budget = 64
    options = build("finetune").options
    examples = training.Examples(network.reader.rows(TEXTS), classes)
    run = training.Training(network, options, model.context, examples)
    loss = run._gradients(np.arange(len(TEXTS)))
    plain = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    inputs = network.reader.tokenizer(TEXTS, padding=True, return_tensors="pt")
    expected = plain(**inputs, labels=torch.tensor(classes)).loss
    expected.backward()
    assert loss == pytest.approx(expected.item(), abs=1e-5)
    run.optimiser._clip()
    torch.nn.utils.clip_grad_norm_(plain.parameters(), 1.0)
    for ours, theirs in zip(network.model.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours.grad.to_dense(), theirs.grad, atol=1e-5, rtol=1e-3)


def test_the_seed_decides_the_predictions(fit):
    first, again, other = (fit(seed, epochs=1).predict(TEXTS).probabilities for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


@pytest.fixture
def contrary():
    """A dev split on which the model gets worse as it learns."""
    dev = REVIEWS.splits["dev"]
    return harness.Split(dev.texts, [REVIEWS.labels[label == "negative"] for label in dev.labels])


@pytest.mark.parametrize("best_by", ["macro_f1", "loss"])
def test_the_best_epoch_by_dev_is_kept(best_by, fit, contrary):
    model = fit(dev=contrary, epochs=6, best_by=best_by)
    facts = model.facts()
    assert [row["epoch"] for row in facts.history] == [1, 2, 3, 4, 5, 6]
    figures = [row[f"dev_{best_by}"] for row in facts.history]
    best = facts.history[facts.best_epoch - 1]
    assert best[f"dev_{best_by}"] == (min if best_by == "loss" else max)(figures)
    assert accuracy(model, contrary) == best["dev_accuracy"] > facts.history[-1]["dev_accuracy"]


def test_without_dev_the_last_epoch_is_kept(fit):
    assert fit(dev=None, epochs=2).facts().best_epoch == 2


@pytest.mark.parametrize("worsens", [False, True])
def test_an_interrupted_fit_goes_on_to_the_same_result(worsens, fit, contrary, tmp_path):
    dev, said = contrary if worsens else REVIEWS.splits["dev"], []

    def stop_in_the_fourth(message):
        if message == "epoch 4/5, 50%":
            raise KeyboardInterrupt

    def resumed(progress):
        context = harness.Context(REVIEWS.labels, workspace=tmp_path, progress=progress)
        return fit(context=context, dev=dev, epochs=5)

    whole = fit(dev=dev, epochs=5)
    with pytest.raises(KeyboardInterrupt):
        resumed(stop_in_the_fourth)
    finished = resumed(said.append)
    assert said[0] == "epoch 4/5, 0%"
    after_the_last = resumed(pytest.fail)
    record = tmp_path / training.CHECKPOINT
    record.write_bytes(record.read_bytes()[:-100])
    for model in (finished, after_the_last, resumed(said.append)):
        assert model.facts() == whole.facts()
        assert (model.predict(TEXTS).probabilities == whole.predict(TEXTS).probabilities).all()


@pytest.mark.parametrize("packed_first", [True, False])
def test_the_optimisers_state_moves_between_a_cpus_layout_and_a_gpus(
    packed_first, tiny, monkeypatch
):
    folder, options = tiny(), build("finetune").options

    def start(packed):
        with monkeypatch.context() as patch:
            patch.setattr(
                "harness_plugins.classifiers.transformers.network.can_pack", lambda _: packed
            )
            model = build("transformer", model=folder)
            examples = training.Examples(
                model.network.reader.rows(TEXTS), np.arange(len(TEXTS)) % 2
            )
        return training.Training(model.network, options, model.context, examples)

    def step(run):
        run._gradients(np.arange(len(TEXTS)))
        run.optimiser.step(0)

    def moments(run):
        parts = run.optimiser.optimisers
        state = {weight: values for part in parts for weight, values in part.state.items()}
        return [state[weight]["exp_avg"] for weight in run.network.model.parameters()]

    first, second = start(packed_first), start(not packed_first)
    step(first)
    second.optimiser.restore(
        {name: value.clone() for name, value in first.optimiser.state().items()}
    )
    torch.testing.assert_close(moments(second), moments(first))
    second.network.model.load_state_dict(first.network.model.state_dict())
    step(first)
    step(second)
    torch.testing.assert_close(moments(second), moments(first))


def test_the_exported_tokenizer_truncates_at_the_models_limit(fit, tmp_path):
    fit(epochs=1).save(tmp_path)
    assert len(Tokenizer.from_file(str(tmp_path / "tokenizer.json")).encode("so " * 99)) == 40


def test_a_head_for_other_labels_is_replaced(fit, tiny):
    for labels in (REVIEWS.labels, REVIEWS.labels[::-1], ("a", "b", "c")):
        folder = tiny(labels=labels)
        found = fit(model=folder, epochs=1, learning_rate=1e-12).predict(TEXTS).probabilities
        kept = np.allclose(found, unmodified(folder, TEXTS)[:, :2], atol=1e-5)
        assert kept == (labels == REVIEWS.labels)
    assert traits("finetune", model=folder).pretrained
    assert not traits("finetune", model=tiny(head=False)).pretrained


def test_a_loss_that_diverges_is_an_error(fit):
    with pytest.raises(harness.UserError, match="Lower `learning_rate`"):
        fit(learning_rate=1e30)


def test_the_losses_follow_their_definitions():
    logits = torch.tensor([[2.0, 0.0, -1.0], [0.0, 0.5, 0.0], [99.0, 0.0, 0.0]], requires_grad=True)
    classes = torch.tensor([0, 2, 0])
    own = logits.softmax(dim=1)[range(3), classes]
    torch.testing.assert_close(training.losses(logits, classes, 2.0), -((1 - own) ** 2) * own.log())
    training.losses(logits, classes, 0.5).sum().backward()
    assert logits.grad.isfinite().all()


def test_the_weighted_loss_gives_each_class_the_same_weight(tiny):
    folder, classes = tiny(), np.array([0] * 7 + [1] * 3)
    model = build("transformer", model=folder)
    examples = training.Examples(model.network.reader.rows(TEXTS[:10]), classes)
    options = build("finetune", loss="weighted").options
    loss = training.Training(model.network, options, model.context, examples)._gradients(
        np.arange(10)
    )
    each = -np.log(unmodified(folder, TEXTS[:10])[range(10), classes])
    assert loss == pytest.approx((each[:7].mean() + each[7:].mean()) / 2, abs=1e-5)


def test_the_rate_rises_and_then_falls(tiny):
    options = build("finetune", learning_rate=1.0, warmup=0.2).options
    optimiser = Optimiser(build("transformer", model=tiny()).network, options, 10)
    expected = [1 / 3, 2 / 3, *(step / 8 for step in range(8, 0, -1))]
    assert [optimiser.learning_rate(step) for step in range(10)] == pytest.approx(expected)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_mixed_precision_learns_with_float32_weights(dtype, fit, monkeypatch):
    module = "harness_plugins.classifiers.transformers"
    monkeypatch.setattr(f"{module}.optimiser.precision", lambda *_: dtype)
    monkeypatch.setattr(f"{module}.network.can_pack", lambda _: False)
    model = fit(epochs=8)
    assert model.network.model.dtype == torch.float32
    assert accuracy(model, REVIEWS.splits["test"]) == 1
