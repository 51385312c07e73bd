"""A plugin file of small classifiers, some of which misbehave on purpose."""

import errno
import json
import os
import time
from collections import Counter
from pathlib import Path

import numpy as np

import harness


class ToyOptions(harness.Options):
    smoothing: float = 1.0
    noise: float = 0.0
    pause: float = 0.0
    costly: bool = False
    log: str = ""
    exports: bool = False
    fault: str = ""


class Toy(harness.Classifier[ToyOptions]):
    """Naive Bayes, with seeded noise in its weights. It logs what it is asked to do."""

    def record(self, event):
        if self.options.log:
            with Path(self.options.log).open("a") as file:
                print(json.dumps(event), file=file)
        time.sleep(self.options.pause)

    def fit(self, train, dev, seed):
        self.record({"fit": train.ids, "seed": seed, "threads": self.context.threads})
        rows = zip(train.texts, train.labels, strict=True)
        counts = Counter((word, label) for text, label in rows for word in text.split())
        self.words = sorted({word for word, _ in counts})
        table = np.array([[counts[w, label] for label in self.labels] for w in self.words])
        table = table + self.options.smoothing
        noise = np.random.default_rng(seed).normal(0, self.options.noise, table.shape)
        self.table = np.log(table / table.sum(axis=0)) + noise

    def predict(self, texts):
        self.record({"predict": len(texts), "first": texts[0]})
        row = {word: index for index, word in enumerate(self.words)}
        scores = [self.table[[row[w] for w in text.split() if w in row]].sum(0) for text in texts]
        scores = np.exp(scores - np.max(scores, axis=1, keepdims=True))
        return self.misbehave(scores / scores.sum(axis=1, keepdims=True))

    def misbehave(self, answers):
        match self.options.fault:
            case "raise":
                raise RuntimeError("the toy broke")
            case "crash":
                os.abort()
            case "hang":
                time.sleep(600)
            case "short":
                return answers[1:]
            case "nan":
                return answers * np.nan
            case "label":
                return ["maybe"] * len(answers)
            case "print":
                print("chatter")
            case "fork":
                if os.fork():
                    os.abort()
                time.sleep(600)
        return answers

    def explain(self, texts):
        return [harness.Explanation("toy", t.split(), [1.0] * len(t.split())) for t in texts]

    def facts(self):
        return harness.Facts(history=[{"epoch": None}] if self.options.fault == "facts" else [])

    def save(self, folder):
        if self.options.fault == "disk":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        np.savez(folder / "toy.npz", words=self.words, table=self.table)

    def load(self, folder):
        stored = np.load(folder / "toy.npz")
        self.words, self.table = list(stored["words"]), stored["table"]


def toy_traits(options, dataset):
    assert dataset.splits["test"].labels is None
    return harness.Traits(
        random=options.noise > 0, costly=options.costly, exports=options.exports, fingerprint=""
    )


class RuleOptions(harness.Options):
    words: harness.SuitePath | None = None
    names: list[str] = ["bad", "good"]
    pretrained: bool = False


class Rule(harness.Classifier[RuleOptions]):
    """Its second label where a text has more cue words than not."""

    def __init__(self, options, context):
        super().__init__(options, context)
        self.labels = options.names
        self.cue = options.words.read_text().strip() if options.words else "up"

    def predict(self, texts):
        margins = np.array([text.count(self.cue) - text.count("down") for text in texts])
        second = 1 / (1 + np.exp(0.5 - margins))
        return np.column_stack([1 - second, second])


def rule_traits(options, dataset):
    return harness.Traits(
        trains=False, pretrained=options.pretrained, labels=tuple(options.names), fingerprint=""
    )


@harness.hookimpl
def harness_classifiers():
    return [
        harness.ClassifierPlugin("toy", "Naive Bayes.", Toy, ToyOptions, toy_traits),
        harness.ClassifierPlugin("rule", "Counts cue words.", Rule, RuleOptions, rule_traits),
        harness.ClassifierPlugin("opaque", "Declares nothing.", Toy, ToyOptions),
    ]
