"""Small generated corpora, and a way to fit a built-in classifier on one."""

import importlib

import numpy as np

import harness
from harness.contract.labels import LabelMap


def toy(rows=240, labels=("negative", "positive"), seed=0, shares=None, noise=0.0):
    """Texts of filler words, most of them with cues such as `cue1x0` for their class."""
    random = np.random.default_rng(seed)
    codes = random.choice(len(labels), rows, p=shares)
    texts = []
    for code in codes:
        cue = random.integers(len(labels)) if random.random() < noise else code
        words = [f"word{n}" for n in random.integers(30, size=random.integers(1, 9))]
        words += [f"cue{cue}x{n}" for n in random.integers(3, size=2)]
        texts.append(" ".join(random.permutation(words)))
    return harness.Split(texts, [labels[code] for code in codes])


def unfitted(name, context, **options):
    (plugin,) = importlib.import_module(f"harness_plugins.classifiers.{name}").harness_classifiers()
    return plugin.build(plugin.options(**options), context)


def fitted(name, train, dev=None, seed=0, labels=None, **options):
    model = unfitted(name, harness.Context(labels or tuple(sorted(set(train.labels)))), **options)
    model.fit(train, dev, seed)
    return model


def answers(model, texts):
    """A model's labels and probabilities, as the core reads them."""
    corpus = model.context.labels
    aligned = LabelMap(corpus, {}).align(model.predict(texts), len(texts), model.labels)
    return [corpus[code] for code in aligned.codes], aligned.probabilities


def accuracy(model, split):
    return np.mean(np.equal(answers(model, split.texts)[0], split.labels))
