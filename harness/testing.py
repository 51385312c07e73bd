"""Conformance checks that every classifier plugin should pass. Under pytest:

@pytest.mark.parametrize("check", harness.testing.checks_for("my_plugin", option=1), ids=str)
def test_conforms(check):
    check()
"""

import itertools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from .contract.classifier import Classifier
from .contract.context import Context
from .contract.dataset import Dataset, Split
from .contract.imports import keep_importable
from .contract.predicted import Predicted
from .contract.references import references_in
from .suite.experiment import traits_of
from .suite.loading import ClassifierEntry, classifier_entry
from .suite.registry import Registry
from .support.digests import files_in

__all__ = ["CHECKS", "Check", "Subject", "build", "checks_for"]

TOLERANCE = 1e-4
# Model-labelled sentences, easy enough for any sentiment model and any learner.
_WORDS = {
    "negative": ("awful", "terrible", "boring", "horrible"),
    "positive": ("wonderful", "excellent", "delightful", "superb"),
}
_THINGS = ("film", "book", "meal", "phone", "hotel", "album")
_TEMPLATES = (
    "the {thing} was {word}",
    "a truly {word} {thing}",
    "i found this {thing} {word} today",
)
ODD_TEXTS = ["", " ", "这部电影很好看", "ужасный фильм", "หนังดีมาก", "🙂", "a\u2028b\n", "so " * 700]


def _entry(plugin: str, options: dict[str, Any]) -> ClassifierEntry:
    entry = classifier_entry(plugin, options, Registry.load(), Path.cwd())
    for reference in references_in(entry.trials):
        keep_importable(reference.folders)
    return entry


def _build(entry: ClassifierEntry, dataset: Dataset) -> Classifier[Any]:
    context = Context(dataset.labels, dataset.positive, aliases=dataset.aliases)
    return entry.plugin.build(entry.trials[0], context)


def build(plugin: str, dataset: Dataset, /, **options: Any) -> Classifier[Any]:
    """An unfitted classifier, in this process and with no cache.

    Args:
        plugin: The name of an installed or registered classifier plugin.
        dataset: Gives the classifier its labels.
        **options: Its options, as in a suite.
    """
    return _build(_entry(plugin, options), dataset)


def _toy_dataset() -> Dataset:
    rows = [
        (template.format(thing=thing, word=word), label)
        for template, thing in itertools.product(_TEMPLATES, _THINGS)
        for label, words in _WORDS.items()
        for word in words
    ]
    everything = Split([text for text, _ in rows], [label for _, label in rows])
    order = np.random.default_rng(0).permutation(len(rows))
    parts = {"train": order[48:], "dev": order[24:48], "test": order[:24]}
    splits = {name: everything.take(part) for name, part in parts.items()}
    return Dataset(splits, tuple(_WORDS), "positive")


@dataclass(frozen=True)
class Subject:
    """The classifier under test: a plugin with its options, on a small sentiment corpus."""

    entry: ClassifierEntry
    dataset: Dataset

    @property
    def texts(self) -> list[str]:
        return list(self.dataset.splits["test"].texts)

    def fit(self) -> Classifier[Any]:
        """A new classifier, fitted with seed 0 if it trains."""
        traits = traits_of(self.entry.plugin, self.entry.trials[0], self.dataset)
        model, splits = _build(self.entry, self.dataset), self.dataset.splits
        if traits.trains:
            model.fit(splits["train"], splits["dev"] if traits.uses_dev else None, 0)
        return model

    @cached_property
    def model(self) -> Classifier[Any]:
        return self.fit()

    def answers(self, texts: list[str], model: Classifier[Any] | None = None) -> Predicted:
        """Validated predictions. As in a run, a wrong length, NaN or an unknown label raises.

        Args:
            texts: The texts to predict.
            model: The classifier to use. Default: the shared fit.
        """
        model = model or self.model
        labels = self.entry.common.label_map(self.dataset)
        return labels.align(model.predict(list(texts)), len(texts), model.labels)


def _assert_same(first: Predicted, second: Predicted, problem: str) -> None:
    differ = first.codes != second.codes
    if first.probabilities is not None and second.probabilities is not None:
        gap = np.abs(first.probabilities - second.probabilities).max()
        assert gap <= TOLERANCE, f"{problem}: probabilities differ by {gap:.2g}."
        differ &= np.ptp(first.probabilities, axis=1) > 2 * TOLERANCE
    assert not differ.any(), f"{problem}: {differ.sum()} labels differ."


def check_probabilities(subject: Subject) -> None:
    """Each text gets a valid prediction, and the predicted label is the most probable one."""
    predicted = subject.answers(subject.texts)
    if (probabilities := predicted.probabilities) is not None:
        given = probabilities[np.arange(len(probabilities)), predicted.codes]
        assert (given >= probabilities.max(axis=1) - TOLERANCE).all(), (
            "A label is not the most probable one: are the columns in the order of `labels`?"
        )


def check_label_order(subject: Subject) -> None:
    """Predictions keep their meaning, in whichever order the corpus lists its labels."""
    reordered = replace(subject.dataset, labels=subject.dataset.labels[::-1])
    for case in (subject, Subject(subject.entry, reordered)):
        names = np.array(case.dataset.labels)[case.answers(case.texts).codes]
        accuracy = np.mean(names == np.array(case.dataset.splits["test"].labels))
        assert accuracy >= 0.25, (
            f"With labels {case.dataset.labels}, accuracy on easy sentences is {accuracy:.2f}, "
            "far below chance: the columns are not in the order of `labels`."
        )


def check_batch_invariance(subject: Subject) -> None:
    """A prediction does not depend on the other texts in the batch."""
    texts = [*subject.texts[:5], " and ".join(subject.texts[:6])]
    together = subject.answers(texts)
    for row, text in enumerate(texts):
        _assert_same(
            together.take(np.array([row])), subject.answers([text]), "Alone and in a batch"
        )


def check_order_invariance(subject: Subject) -> None:
    """A prediction does not depend on the text's position, and repeated texts agree."""
    order = np.random.default_rng(0).integers(len(subject.texts), size=40)
    shuffled = subject.answers([subject.texts[row] for row in order])
    _assert_same(subject.answers(subject.texts).take(order), shuffled, "In another order")


def check_same_seed_same_answer(subject: Subject) -> None:
    """Two fits with one seed agree."""
    again = subject.answers(subject.texts, subject.fit())
    _assert_same(subject.answers(subject.texts), again, "Fitted again with the same seed")


def check_empty_text(subject: Subject) -> None:
    """Empty and blank texts get a prediction, also when there are no others."""
    subject.answers(ODD_TEXTS[:2])


def check_non_latin_text(subject: Subject) -> None:
    """Texts in other scripts, and a long one, get a prediction."""
    subject.answers(ODD_TEXTS)


def check_save_and_load(subject: Subject) -> None:
    """If `save` writes anything, `load` restores the same predictions."""
    with tempfile.TemporaryDirectory() as name:
        subject.model.save(Path(name))
        if files_in(Path(name)):
            loaded = _build(subject.entry, subject.dataset)
            loaded.load(Path(name))
            again = subject.answers(subject.texts, loaded)
            _assert_same(subject.answers(subject.texts), again, "Saved and loaded")


def check_explanations(subject: Subject) -> None:
    """If it explains, it gives each text a finite score for each token."""
    texts = [*subject.texts[:3], *ODD_TEXTS]
    if (explanations := subject.model.explain(texts)) is not None:
        assert len(explanations) == len(texts), "There must be an explanation for each text."
        for explanation in explanations:
            for values in (explanation.scores, *explanation.trace.values()):
                assert len(values) == len(explanation.tokens), (
                    "There must be a value for each token."
                )
                assert np.isfinite(values).all(), "An explanation holds NaN or infinity."


CHECKS = (
    check_probabilities,
    check_label_order,
    check_batch_invariance,
    check_order_invariance,
    check_same_seed_same_answer,
    check_empty_text,
    check_non_latin_text,
    check_save_and_load,
    check_explanations,
)


@dataclass(frozen=True)
class Check:
    """One conformance check of one subject. Call it to run it."""

    function: Callable[[Subject], None]
    subject: Subject

    def __call__(self) -> None:
        self.function(self.subject)

    def __str__(self) -> str:
        return f"{self.subject.entry.name}-{self.function.__name__}"


def checks_for(plugin: str, /, **options: Any) -> list[Check]:
    """Every conformance check for a plugin. The checks share one fit.

    Args:
        plugin: The name of an installed or registered classifier plugin.
        **options: Its options, as in a suite.
    """
    subject = Subject(_entry(plugin, options), _toy_dataset())
    return [Check(function, subject) for function in CHECKS]
