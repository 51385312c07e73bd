"""Evidence made to order: generated texts, and models that err where they are told to."""

from functools import cache

import numpy as np

from harness import Dataset, Split, Traits
from harness.analysis.diagnostics import diagnose, validate
from harness.analysis.evidence import Answers, Evidence
from harness.contract.metric import bind
from harness.contract.options import validate as validate_options
from harness.contract.predicted import Predicted
from harness.contract.truth import Truth
from harness.suite.diagnostics_schema import DiagnosticSettings
from harness.suite.registry import Registry

LABELS = ("negative", "positive")
registry = cache(Registry.load)


def sentences(count, random, words=10):
    """Texts over a vocabulary with a long tail, as real ones have."""
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (2000, 6))
    vocabulary = np.array(["".join(word) for word in letters])
    shares = 1 / np.arange(3, len(vocabulary) + 3)
    rows = random.choice(vocabulary, (count, words), p=shares / shares.sum())
    return [" ".join(row[: random.integers(words // 2, words + 1)]) for row in rows]


def labelled(texts, **more):
    return Split(list(texts), [LABELS[row % 2] for row in range(len(texts))], **more)


def dataset_of(folds=None, made=(), **splits):
    return Dataset(splits, LABELS, "positive", folds=folds, made=made)


def erring(split, wrong):
    """A fit that is right except where `wrong`."""
    codes = np.array([LABELS.index(label) for label in split.labels])
    return Predicted(np.where(wrong, 1 - codes, codes))


def answers(traits=None, probes=None, trained_on=None, **fits):
    splits = {split: [fit] for split, fit in fits.items()}
    return Answers(traits or Traits(), splits, probes or {}, trained_on=trained_on)


def evidence_of(dataset, models=None, failed=()):
    truths = {n: Truth.of(dataset, n) for n, split in dataset.splits.items() if split.labels}
    return Evidence("data", dataset, truths, "test", models or {}, failed)


def settings_of(**tables):
    return validate_options(DiagnosticSettings, tables)


def diagnosed(dataset, models=None, failed=(), metrics=("accuracy",), **tables):
    bound = bind(metrics, registry().metrics, dataset.labels, dataset.positive)
    return diagnose(settings_of(**tables), evidence_of(dataset, models, failed), bound, registry())


def validated(dataset, **tables):
    classifiers = {"old": ["data"], "new": ["data"]}
    validate(settings_of(**tables), {"data": dataset}, classifiers, registry())
