"""The models that train from scratch, and their features, beside scikit-learn and plain ports."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import vstack
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline, make_union
from threadpoolctl import threadpool_limits

import harness
from harness.contract.labels import as_output
from harness.suite.datasets import load_dataset
from harness.testing import build
from harness_plugins.classifiers.features.options import FeatureOptions
from harness_plugins.classifiers.features.vectoriser import Vectoriser
from harness_plugins.classifiers.logreg import LogregOptions
from harness_plugins.classifiers.logreg.solver import Problem, solve

from .corpus import LABELS, generate
from .peers import SIGNS, DictPerceptron, PortedBiLSTM
from .timing import Case

PUBLISHED_MLP = {"tokens": "sklearn", "char_ngrams": False, "weighting": "binary"}
PUBLISHED_MLP |= {"learning_rate": 1e-3, "early_stopping": False}
NOTEBOOK = {"max_tokens": 32, "embedding_size": 128, "batch_size": 32, "word_dropout": 0}
C = LogregOptions().C


def cases(quick: bool) -> Iterator[Case]:
    import torch  # Before the limit, so that the limit covers it and no case times its import.

    torch.optim.Adam([torch.zeros(1, requires_grad=True)])
    with threadpool_limits(1):  # As each of these jobs runs in a suite.
        yield from _features("short texts", generate(500 if quick else 130_000)[0])
        yield from _features("long documents", generate(10 if quick else 2_000, 0, 1_000)[0])
        yield from _models(quick)
        for rows in [1_000] if quick else [130_000, 1_300_000]:
            yield _solver(rows)


def _features(kind: str, texts: list[str]) -> Iterator[Case]:
    def ours(**options: Any) -> int:
        settings = FeatureOptions(max_ngrams=10**9, sublinear=False, **options)
        return Vectoriser(settings, harness.Context(())).fit_transform(texts).width

    def same_width(mine: int, theirs: int) -> str:
        assert mine == theirs, (mine, theirs)
        return f"the same {mine:,} features"

    for name, options, peer in (
        ("word", {"tokens": "sklearn", "char_ngrams": False}, TfidfVectorizer(ngram_range=(1, 2))),
        ("character", {"word_ngrams": False}, _characters()),
    ):
        yield Case(
            f"TF-IDF of {name} n-grams, {len(texts):,} {kind}",
            partial(ours, **options),
            {"TfidfVectorizer": lambda peer=peer: peer.fit_transform(texts).shape[1]},
            same_width,
        )


def _characters() -> Any:
    return TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5))


def _models(quick: bool) -> Iterator[Case]:
    sst2, sst3, banking = map(load_dataset, ("sst2", "sst3", "banking77"))
    race = partial(_race, every=40 if quick else 1, slack=1.0 if quick else 0.02)
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    logreg = make_pipeline(
        make_union(words, _characters()), LogisticRegression(C=C, max_iter=10_000)
    )
    binary = CountVectorizer(ngram_range=(1, 2), binary=True)
    mlp = make_pipeline(binary, MLPClassifier((32,), random_state=0))
    two_epochs = {"epochs": 2, "early_stopping": False}
    yield race("logreg, sst2", sst2, {}, "scikit-learn", logreg)
    yield race("logreg, banking77", banking, {}, "scikit-learn", logreg)
    yield race("mlp, sst2", sst2, PUBLISHED_MLP, "scikit-learn", mlp)
    yield replace(
        race("perceptron, sign, sst3", sst3, {"variant": "sign"}, "dict loop", _BySign()), repeats=3
    )
    yield replace(race("perceptron, averaged, sst2", sst2, {}, "dict loop", _BySign()), repeats=3)
    yield race("ablstm, 2 epochs of sst2", sst2, two_epochs, "direct port", PortedBiLSTM())
    yield race(
        "ablstm, the port's sizes", sst2, two_epochs | NOTEBOOK, "direct port", PortedBiLSTM()
    )


class _BySign:
    def fit(self, texts: list[str], labels: list[str]) -> "_BySign":
        self.model = DictPerceptron().fit(texts, [SIGNS[label] for label in labels])
        return self

    def predict(self, texts: list[str]) -> list[str]:
        return [list(SIGNS)[sign + 1] for sign in self.model.predict(texts)]


def _race(
    name: str,
    dataset: harness.Dataset,
    options: dict[str, Any],
    peer_name: str,
    peer: Any,
    every: int,
    slack: float,
) -> Case:
    """From texts to a fitted model. The plugin is the first word of `name`."""
    train, test = dataset.splits["train"], dataset.splits["test"]
    train = train.take(range(0, len(train), every))
    model = build(name.partition(",")[0], dataset, **options)

    def compare(_ours: Any, _theirs: Any) -> str:
        output = as_output(model.predict(test.texts))
        mine = output.labels or np.array(model.labels)[output.probabilities.argmax(axis=1)]
        return _accuracies(mine, peer.predict(test.texts), test.labels, slack)

    fit_peer = partial(peer.fit, train.texts, train.labels)
    return Case(name, partial(model.fit, train, None, 0), {peer_name: fit_peer}, compare)


def _accuracies(mine: Any, theirs: Any, truth: Any, slack: float) -> str:
    ours, peers = (np.mean(np.equal(answers, truth)) for answers in (mine, theirs))
    assert ours >= peers - slack, (ours, peers)
    return f"accuracy {ours:.4f} against {peers:.4f}"


def _solver(rows: int) -> Case:
    """The solvers alone, on the default features. The objective shows who has converged."""
    vectoriser = Vectoriser(FeatureOptions(), harness.Context(LABELS))
    (texts, labels), (test_texts, test_labels) = generate(rows), generate(min(rows, 50_000), 1)
    features, test = vectoriser.fit_transform(texts), vectoriser.transform(test_texts)
    codes, truth = (np.equal(part, LABELS[1]).astype(int) for part in (labels, test_labels))
    explicit = vstack([part for _, part in features.in_order(np.arange(rows))], format="csr")

    def ours() -> Any:
        return solve(Problem(features, codes, np.full(rows, C)), lambda message: None).weights[:, 0]

    def peer(solver: str, tolerance: float) -> Callable[[], Any]:
        def fit() -> Any:
            model = LogisticRegression(C=C, solver=solver, max_iter=10_000, tol=tolerance)
            model.fit(explicit, codes)
            return np.append(model.coef_[0], model.intercept_)

        return fit

    def objective(point: Any) -> float:
        margins = (features.times(point[:-1]).astype(float) + point[-1]) * (2 * codes - 1)
        return C * np.logaddexp(0, -margins).sum() + point[:-1] @ point[:-1] / 2

    def compare(mine: Any, theirs: Any) -> str:
        excess = objective(theirs) / objective(mine) - 1
        assert excess > -1e-4, excess
        answers = (test.times(point[:-1]) + point[-1] > 0 for point in (mine, theirs))
        return f"{_accuracies(*answers, truth, 0.005)}; its objective is {excess:.2%} higher"

    peers = {
        "L-BFGS to convergence (tol 1e-7)": peer("lbfgs", 1e-7),
        "L-BFGS, default tol": peer("lbfgs", 1e-4),
        "newton-cg (tol 1e-6)": peer("newton-cg", 1e-6),
    }
    return Case(f"logreg's solver, {rows:,} rows", ours, peers, compare)
