"""Small generated corpora, and a way to fit a model on one."""

import importlib

import numpy as np
import pytest

import harness


@pytest.fixture(scope="session")
def toy():
    """Texts of filler words, most of them with cues such as `cue1x0` for their class."""

    def make(rows=240, labels=("negative", "positive"), seed=0, shares=None, noise=0.0):
        random = np.random.default_rng(seed)
        codes = random.choice(len(labels), rows, p=shares)
        texts = []
        for code in codes:
            cue = random.integers(len(labels)) if random.random() < noise else code
            words = [f"word{n}" for n in random.integers(30, size=random.integers(1, 9))]
            words += [f"cue{cue}x{n}" for n in random.integers(3, size=2)]
            texts.append(" ".join(random.permutation(words)))
        return harness.Split(texts, [labels[code] for code in codes])

    return make


@pytest.fixture(scope="session")
def unfitted():
    def make(name, context, **options):
        (plugin,) = importlib.import_module(
            f"harness_plugins.classifiers.{name}"
        ).harness_classifiers()
        return plugin.build(plugin.options(**options), context)

    return make


@pytest.fixture(scope="session")
def fitted(unfitted):
    def make(name, train, dev=None, seed=0, labels=None, **options):
        model = unfitted(
            name, harness.Context(labels or tuple(sorted(set(train.labels)))), **options
        )
        model.fit(train, dev, seed)
        return model

    return make


@pytest.fixture(scope="session")
def answers():
    """A model's labels and probabilities, as the core reads them."""
    from harness.contract.labels import LabelMap

    def read(model, texts):
        corpus = model.context.labels
        aligned = LabelMap(corpus, {}).align(model.predict(texts), len(texts), model.labels)
        return [corpus[code] for code in aligned.codes], aligned.probabilities

    return read


@pytest.fixture(scope="session")
def accuracy(answers):
    return lambda model, split: np.mean(np.equal(answers(model, split.texts)[0], split.labels))
