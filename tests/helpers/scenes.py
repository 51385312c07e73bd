"""Experiments made to order: generated texts, and models that err where they are told to."""

from dataclasses import replace
from functools import cache

import numpy as np

from harness import ClassifierPlugin, Dataset, Options, Split, Traits
from harness.analysis.dataset import dataset_result
from harness.contract.options import validate
from harness.contract.predicted import Predicted
from harness.results import Failure
from harness.suite.answers import Answers
from harness.suite.experiment import Candidate, Experiment
from harness.suite.loading import ClassifierEntry
from harness.suite.registry import Registry
from harness.suite.schema import CommonOptions, Settings
from harness.suite.validation import validate_on_dataset, validate_references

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


def answers(traits=None, probes=None, trained_on=None, preprocess=(), truncated=None, **fits):
    """Each split's fit, or a list of them for several seeds."""
    common = CommonOptions.model_construct(preprocess=list(preprocess))
    entry = ClassifierEntry("", ClassifierPlugin("scripted", "", None), common, [], {})
    candidate = Candidate(entry, Options(), traits or Traits(), trained_on=trained_on)
    splits = {split: fit if isinstance(fit, list) else [fit] for split, fit in fits.items()}
    return Answers(candidate, splits, {}, probes or {}, truncated or {}, own_labels=())


def settings_of(classifiers=("old", "new"), **tables):
    classifiers = {name: {} for name in classifiers}
    return validate(Settings, {"datasets": {"data": {}}, "classifiers": classifiers} | tables)


def experiment_of(dataset, metrics=("accuracy",), **tables):
    settings = settings_of(metrics=metrics, **tables)
    return Experiment("data", "files", dataset, settings, registry())


def analysed(dataset, models=None, failed=(), metrics=("accuracy",), **tables):
    """The dataset's record, as a run with these models would make it."""
    broken = replace(answers(), failure=Failure(message="It broke."))
    named = {}
    for name, model in ((models or {}) | dict.fromkeys(failed, broken)).items():
        entry = replace(model.candidate.entry, name=name)
        named[name] = replace(model, candidate=replace(model.candidate, entry=entry))
    return dataset_result(experiment_of(dataset, metrics, **tables), named)


def diagnosed(*arguments, **tables):
    return analysed(*arguments, **tables).diagnostics


def validated(dataset, **tables):
    experiment = experiment_of(dataset, **tables)
    validate_references(experiment.settings)
    validate_on_dataset(experiment.settings, "data", dataset, experiment.probes, registry().metrics)
