"""The `sst2` suite's score tables as a user would get them from the usual tools.

It has the suite's models and seeds, and no audit, paired tests, explanations or report. Nothing
else implements handnet, so that is ours. Prints its test accuracies and timings as JSON.
"""

import json
import sys
import time
from functools import partial

import numpy as np
import transformers
from scipy.stats import bootstrap
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

from harness.suite.datasets import load_dataset
from harness.testing import build

from .peers import PortedBiLSTM

RESAMPLES = 500
SEEDS = (0, 1, 2)


def ece(truth, positive):
    confidence, right = np.maximum(positive, 1 - positive), (positive > 0.5) == truth
    bins = np.ceil(confidence * 10).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(truth)


OF_LABELS = [
    *(metrics.accuracy_score, metrics.balanced_accuracy_score, metrics.matthews_corrcoef),
    *(partial(metrics.f1_score, average=average) for average in ("macro", "weighted", "binary")),
    *(partial(metrics.precision_score, zero_division=0), metrics.recall_score),
]
OF_PROBABILITIES = [
    *(metrics.roc_auc_score, metrics.average_precision_score),
    *(metrics.log_loss, metrics.brier_score_loss, ece),
]


def models(dataset, texts, labels):
    """Each name, with a function from texts to the probability of `positive` for each seed."""

    def fitted(*steps):
        return make_pipeline(*steps).fit(texts, labels)

    def second_column(predict):
        return lambda rows: np.asarray(predict(rows))[:, 1]

    def ngrams():
        return CountVectorizer(ngram_range=(1, 2), binary=True)

    yield "majority", [second_column(fitted(DummyClassifier()).predict_proba)]
    for name, weights in (("handnet_blind", "blind"), ("handnet", "revised")):
        yield name, [second_column(build("handnet", dataset, weights=weights).predict)]
    yield "perceptron", [fitted(ngrams(), Perceptron(random_state=s)).predict for s in SEEDS]
    yield "logreg", [second_column(fitted(ngrams(), LogisticRegression()).predict_proba)]
    nets = [fitted(ngrams(), MLPClassifier((32,), random_state=s)) for s in SEEDS]
    yield "mlp", [second_column(net.predict_proba) for net in nets]
    nets = [PortedBiLSTM(seed=seed).fit(texts, labels) for seed in SEEDS]
    yield "ablstm", [second_column(net.predict_proba) for net in nets]

    encoder = transformers.pipeline("feature-extraction", "sentence-transformers/all-MiniLM-L6-v2")

    def embed(rows):
        return np.array([t[0].mean(dim=0).numpy() for t in encoder(rows, return_tensors=True)])

    known = embed(texts)
    head = LogisticRegression(max_iter=1000).fit(known, labels)
    yield "minilm", [second_column(lambda r: head.predict_proba(known if r is texts else embed(r)))]

    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    pipeline = transformers.pipeline("text-classification", name)

    def distilbert(rows):
        found = pipeline(rows)
        return np.array([a["score"] if a["label"] == "POSITIVE" else 1 - a["score"] for a in found])

    yield "distilbert", [distilbert]


def main(rows=None, resamples=RESAMPLES):
    started, dataset = time.perf_counter(), load_dataset("sst2")
    splits = {
        name: (split.texts[:rows], (np.array(split.labels[:rows]) == "positive").astype(int))
        for name, split in dataset.splits.items()
    }
    answers = {
        (name, split): [predict(texts) for predict in fits]
        for name, fits in models(dataset, splits["train"][0], splits["train"][1].tolist())
        for split, (texts, _) in splits.items()
    }
    predicted = time.perf_counter()
    for (name, split), fits in answers.items():
        # One seed's intervals stand for all three, which favours this script.
        scored = [(metric, fits[0] > 0.5) for metric in OF_LABELS]
        scored += [(metric, fits[0]) for metric in OF_PROBABILITIES if name != "perceptron"]
        for metric, values in scored:
            data = (splits[split][1], values)
            bootstrap(data, metric, paired=True, n_resamples=resamples, method="percentile")
    accuracy = {
        name: np.mean([(fit > 0.5) == splits[split][1] for fit in fits])
        for (name, split), fits in answers.items()
        if split == "test"
    }
    seconds = {"models": predicted - started, "intervals": time.perf_counter() - predicted}
    print(json.dumps({"accuracy": accuracy, "seconds": seconds}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
