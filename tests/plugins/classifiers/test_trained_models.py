"""What holds for every model that trains from scratch."""

import numpy as np
import pytest

import harness
from tests.helpers.classifiers import accuracy, answers, fitted, toy, unfitted

MODELS = ["logreg", "perceptron", "mlp", "ablstm"]
every_model = pytest.mark.parametrize("name", MODELS)
THREE = ("a", "b", "c")


@pytest.fixture(scope="module", params=MODELS)
def trained(request):
    return request.param, fitted(request.param, toy(120, THREE), toy(40, THREE, seed=1))


def test_it_learns(trained):
    assert accuracy(trained[1], toy(100, THREE, seed=2)) > 0.9


def test_the_cue_explains_the_answer(trained):
    explanation, empty = trained[1].explain(["word1 word2 cue1x0 word4", ""])
    assert explanation.tokens == ["word1", "word2", "cue1x0", "word4"]
    assert empty.tokens == empty.scores == []
    if trained[0] == "ablstm":
        assert sum(explanation.scores) == pytest.approx(1, abs=1e-5)
    else:
        assert np.argmax(explanation.scores) == 2


def test_a_saved_model_gives_the_same_answers(trained, tmp_path):
    name, model = trained
    model.save(tmp_path)
    loaded = unfitted(name, harness.Context(THREE))
    loaded.load(tmp_path)
    texts = ["", *toy(20, THREE, seed=2).texts]
    np.testing.assert_equal(answers(loaded, texts), answers(model, texts))
    assert loaded.explain(texts) == model.explain(texts)
    assert loaded.facts() == model.facts()


def test_answers_do_not_depend_on_company(trained):
    texts = ["", "word1 " * 50, *toy(10, THREE, seed=2).texts]
    labels, probabilities = answers(trained[1], texts)
    for row, text in enumerate(texts):
        label, alone = answers(trained[1], [text])
        assert label == [labels[row]]
        if alone is not None:
            np.testing.assert_allclose(alone[0], probabilities[row], atol=1e-5)


@pytest.mark.parametrize("name", ["perceptron", "mlp", "ablstm"])
def test_the_seed_decides_the_fit(name):
    first, again, other = (
        fitted(name, toy(30), seed=seed, epochs=2).explain(toy(5).texts) for seed in (1, 1, 2)
    )
    assert first == again != other


@every_model
@pytest.mark.parametrize(
    "letters", ["的一是不了人我在有他好坏", "あいうえおかきくけこすね", "กขคงจฉชซญดตถ"]
)
def test_scripts_without_spaces_are_learnt(name, letters):
    random = np.random.default_rng(0)
    cues = {"a": letters[-2:], "b": letters[-2:][::-1]}  # Only their order tells them apart.

    def split(rows):
        labels = random.choice(list(cues), rows).tolist()
        fillers = ["".join(random.choice(list(letters[:-2]), 6)) for _ in labels]
        return harness.Split(
            [f[:3] + cues[c] + f[3:] for f, c in zip(fillers, labels, strict=True)], labels
        )

    assert accuracy(fitted(name, split(120), split(30)), split(60)) > 0.9


@every_model
def test_a_class_that_training_lacks_is_never_predicted(name):
    model = fitted(name, toy(60, ("a", "c")), toy(30, THREE), labels=THREE)
    labels, probabilities = answers(model, ["cue0x0 cue0x1", "cue1x0 cue1x1"])
    assert labels == ["a", "c"]
    assert probabilities is None or not probabilities[:, 1].any()


@every_model
def test_two_rows_are_enough_and_one_class_is_not(name):
    train = harness.Split(["good", "bad"], ["yes", "no"])
    assert accuracy(fitted(name, train, train), train) == 1
    with pytest.raises(harness.UserError, match="at least two classes"):
        fitted(name, train.take([0]), labels=("no", "yes"))


@pytest.mark.parametrize("name", ["logreg", "mlp", "ablstm"])
def test_class_weights_move_the_probabilities(name):
    train = harness.Split(["same"] * 100, ["common"] * 90 + ["rare"] * 10)
    steps = {} if name == "logreg" else {"batch_size": 100, "learning_rate": 0.02, "patience": 50}
    for class_weight, share in (("none", 0.1), ("balanced", 0.5)):
        model = fitted(name, train, class_weight=class_weight, **steps)
        assert answers(model, ["same"])[1][0, 1] == pytest.approx(share, abs=0.1)


@pytest.mark.parametrize("name", ["logreg", "perceptron"])
def test_weights_name_the_cues(name):
    weights = fitted(name, toy(), char_ngrams=False).weights()
    assert "cue0" in weights.features[weights.values[:, 0].argmax()]
    assert "cue1" in weights.features[weights.values[:, 1].argmax()]
