"""The built-in classifiers pass the conformance checks, and each check can fail."""

from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest

import harness
from harness import testing

BUILT_IN = [
    *testing.checks_for("majority"),
    *testing.checks_for("handnet"),
    *testing.checks_for("perceptron"),
    *testing.checks_for("perceptron", variant="sign"),
    *testing.checks_for("logreg"),
    *testing.checks_for("mlp"),
    *testing.checks_for("ablstm"),
]


@pytest.mark.parametrize("check", BUILT_IN, ids=str)
def test_built_in(check):
    check()


def test_python_estimator():
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import SGDClassifier
    from sklearn.pipeline import make_pipeline

    pipeline = make_pipeline(CountVectorizer(), SGDClassifier(loss="log_loss"))
    for check in testing.checks_for("python", object=pipeline):
        check()


class Sound(harness.Classifier):
    def __init__(self, options, context):
        super().__init__(options, context)
        self.labels, self.shift = ("negative", "positive"), 0.0

    def predict(self, texts):
        happy = [any(w in t for w in ("wonder", "excellent", "delight", "superb")) for t in texts]
        positive = 0.2 + 0.6 * np.array(happy) + self.shift + self.drift(texts)
        return np.column_stack([1 - positive, positive])

    def drift(self, texts):
        return 0


def refuse(condition):
    return lambda self, texts: 0 * (1 / (not any(map(condition, texts))))


FAULTS = {
    "check_probabilities": {
        "predict": lambda self, t: harness.Output(["negative"] * len(t), Sound.predict(self, t))
    },
    "check_label_order": {"__init__": harness.Classifier.__init__, "shift": 0.0},
    "check_batch_invariance": {"drift": lambda self, texts: len(texts) / 1000},
    "check_order_invariance": {"drift": lambda self, texts: np.arange(len(texts)) / 1000},
    "check_same_seed_same_answer": {"fit": lambda self, *_: setattr(self, "shift", next(SHIFTS))},
    "check_empty_text": {"drift": refuse(lambda text: not text)},
    "check_non_latin_text": {"drift": refuse(lambda text: not text.isascii())},
    "check_save_and_load": {
        "fit": lambda self, *_: setattr(self, "shift", 0.1),
        "save": lambda self, folder: (folder / "state").touch(),
        "load": lambda self, folder: None,
    },
    "check_explanations": {
        "explain": lambda self, texts: [harness.Explanation("", ["a"], [])] * len(texts)
    },
}
SHIFTS = cycle([0.0, 0.01])


@pytest.mark.parametrize("check", testing.CHECKS, ids=lambda check: check.__name__)
def test_each_check_passes_a_sound_model_and_fails_a_faulty_one(check):
    base = testing.checks_for("majority")[0].subject

    def subject(build):
        plugin = replace(base.entry.plugin, build=build)
        return testing.Subject(replace(base.entry, plugin=plugin), base.dataset)

    check(subject(Sound))
    with pytest.raises((AssertionError, ZeroDivisionError)):
        check(subject(type("Faulty", (Sound,), FAULTS[check.__name__])))
