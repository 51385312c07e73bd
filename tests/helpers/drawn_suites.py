"""Draws a whole suite, with its files, from a seed.

To cover a new capability, add one function under `@feature`. Each has a generator of its own, so
the other features of a seed's suite stay as they were.
"""

import csv
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import tomli_w

from harness.suite.datasets import load_datasets
from harness.suite.loading import load_suite
from tests.helpers.projects import TOYS, generated_rows

FEATURES = []
LABEL_SETS = [("bad", "good"), ("0", "1"), ("bad", "good", "so so"), ("差", "好", "=1")]
COUNTING_METRICS = ["accuracy", "macro_f1", "weighted_f1", "balanced_accuracy", "mcc"]
PROBABILITY_METRICS = ["log_loss", "brier", "roc_auc", "pr_auc"]
MODELS = '''
from collections import Counter

import numpy as np

from vocabulary import CUES, LABELS


def rule(texts):
    return [LABELS[np.argmax([text.count(cue) for cue in CUES[: len(LABELS)]])] for text in texts]


def unsure(texts):
    return [label if len(text) % 4 else None for text, label in zip(texts, rule(texts))]


class Counting:
    """Counts words, with noise from the global generator."""

    def fit(self, texts, labels):
        self.counts = Counter((w, y) for text, y in zip(texts, labels) for w in text.split())
        self.prior = {y: 0.1 + np.random.rand() for y in sorted(set(labels))}

    def predict(self, texts):
        return [self.shares(text.split()) for text in texts]

    def shares(self, words):
        scores = {y: p + sum(self.counts[w, y] for w in words) for y, p in self.prior.items()}
        return {y: score / sum(scores.values()) for y, score in scores.items()}


counting = Counting()
'''


@dataclass
class Drawn:
    folder: Path
    labels: tuple
    """Of every dataset."""
    suite: dict = field(default_factory=lambda: {"datasets": {}, "classifiers": {}})
    jobs: int = 1

    @property
    def datasets(self):
        return self.suite["datasets"]

    @property
    def classifiers(self):
        return self.suite["classifiers"]

    @property
    def has_dev(self):
        return not any(table.get("folds") for table in self.datasets.values())

    def write_rows(self, name, header, rows):
        with (self.folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        return name

    def read_rows(self, rng):
        """The header, the rows and the name of one of the data files."""
        path = rng.choice(sorted(self.folder.glob("*.csv")))
        with path.open(newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file)
        return header, rows, path.name

    def save(self):
        path = self.folder / "suite.toml"
        path.write_text(tomli_w.dumps(self.suite), encoding="utf-8")
        return path

    def loaded_datasets(self):
        """With the splits that harness makes of them."""
        return load_datasets(load_suite(self.save(), data_only=True))


def draw_suite(seed, folder):
    drawn = Drawn(folder, Random(seed).choice(LABEL_SETS))
    for add, chance in FEATURES:
        rng = Random(f"{seed} {add.__name__}")
        if rng.random() < chance:
            add(drawn, rng)
    return drawn


def feature(chance):
    """Features are added in this file's order, each to this share of the suites."""

    def register(add):
        FEATURES.append((add, chance))
        return add

    return register


def some(rng, choices, most):
    return rng.sample(list(choices), rng.randint(1, min(most, len(choices))))


def add_dataset(drawn, rng, name):
    def write(split, count, labelled=True):
        rows = generated_rows(count, rng.randrange(2**32), drawn.labels)
        if skewed:
            rows = [row for row in rows if row[1] != drawn.labels[-1] or rng.random() < 0.3]
        rows += rng.sample(rows, rng.choice([0, 0, 3]))
        header = ["id", "text", "author", "channel", "label"][: 5 if labelled else 4]
        cells = [
            [f"{split}{n}", text.title(), f"{split}{n // 3}", rng.choice("ab"), label][
                : len(header)
            ]
            for n, (text, label) in enumerate(rows)
        ]
        return drawn.write_rows(f"{name}-{split}.csv", header, cells)

    skewed = rng.random() < 0.3
    table = {"plugin": "files", "id": "id", "text": "text", "columns": ["channel"]}
    if rng.random() < 0.4:
        table |= {"path": write("all", rng.randint(70, 130)), "folds": rng.choice([0, 2, 3])}
    else:
        table |= {"train": write("train", rng.randint(50, 90))}
        table |= {"test": write("test", rng.randint(12, 50), labelled=rng.random() < 0.9)}
        table |= {split: write(split, 25) for split in ("dev", "later") if rng.random() < 0.4}
    if rng.random() < 0.3:
        table["group"] = "author"
    if len(drawn.labels) == 2:
        table["positive"] = rng.choice(drawn.labels)
    drawn.datasets[name] = table


@feature(1)
def dataset(drawn, rng):
    add_dataset(drawn, rng, "first")


@feature(0.2)
def second_dataset(drawn, rng):
    add_dataset(drawn, rng, "second")


@feature(0.25)
def scarce_class(drawn, rng):
    """One file has hardly any rows of a class, or none."""
    header, rows, file = drawn.read_rows(rng)
    if "label" in header:
        scarce = [row for row in rows if row[-1] == drawn.labels[-1]][rng.randint(0, 3) :]
        drawn.write_rows(file, header, [row for row in rows if row not in scarce])


@feature(0.2)
def odd_texts(drawn, rng):
    header, rows, file = drawn.read_rows(rng)
    for row, text in zip(rows, ["?", "好", "a\nb", "=1", "up " * 400, "🙂"], strict=False):
        row[1] = text
    drawn.write_rows(file, header, rows)


@feature(1)
def built_in_models(drawn, rng):
    for name in some(rng, ["majority", "perceptron", "logreg"], 2):
        drawn.classifiers[name] = {}


@feature(0.4)
def plugin_file(drawn, rng):
    drawn.suite["plugins"] = [str(TOYS)]
    drawn.classifiers["toy"] = {"noise": rng.choice([0, 0.5]), "exports": rng.random() < 0.3}


@feature(0.25)
def label_map(drawn, rng):
    drawn.suite["plugins"] = [str(TOYS)]
    labels = dict(zip(["no", "yes"], rng.sample(drawn.labels, 2), strict=True))
    drawn.classifiers["rule"] = {"names": list(labels), "labels": labels, "pretrained": True}


@feature(0.4)
def python_models(drawn, rng):
    (drawn.folder / "models.py").write_text(MODELS)
    vocabulary = f"CUES = ['Down', 'Up', 'Level']\nLABELS = {drawn.labels!r}\n"
    (drawn.folder / "vocabulary.py").write_text(vocabulary, encoding="utf-8")
    tables = {
        "function": {"object": "models.py:rule", "trained_on": []},
        "estimator": {"object": "models:counting", "fit": True},
        "unsure": {"object": "models.py:unsure"},
    }
    for name in some(rng, tables, 2):
        drawn.classifiers[name] = {"plugin": "python", "depends_on": [], **tables[name]}


@feature(0.3)
def built_in_preprocessing(drawn, rng):
    table = rng.choice(list(drawn.classifiers.values()))
    table["preprocess"] = some(rng, ["lowercase", "nfkc", "strip_urls", "trim"], 2)


@feature(0.25)
def own_preprocessing(drawn, rng):
    (drawn.folder / "steps.py").write_text("def clean(text):\n    return text.replace('1', '')\n")
    table = rng.choice(list(drawn.classifiers.values()))
    table["preprocess"] = [*table.get("preprocess", []), "steps.py:clean"]
    if rng.random() < 0.7:
        table["depends_on"] = []


@feature(0.3)
def sweep(drawn, rng):
    grids = {"logreg": {"C": [0.1, 10.0]}, "toy": {"smoothing": [0.1, 3.0]}}
    for name in grids.keys() & drawn.classifiers.keys() if drawn.has_dev else ():
        drawn.classifiers[name]["sweep"] = grids[name]


@feature(0.3)
def stored_predictions(drawn, rng):
    name, dataset = rng.choice(list(drawn.loaded_datasets().items()))
    table = {"plugin": "predictions", "datasets": [name]}
    with_probabilities = rng.random() < 0.5
    for split in some(rng, dataset.splits, 3):
        rows = []
        for row_id in rng.sample(dataset.splits[split].ids, len(dataset.splits[split])):
            weights = [rng.random() for _ in drawn.labels]
            shares = [weight / sum(weights) for weight in weights]
            rows.append([row_id, *(shares if with_probabilities else [rng.choice(drawn.labels)])])
        columns = [f"p_{label}" for label in drawn.labels] if with_probabilities else ["prediction"]
        table[split] = drawn.write_rows(f"theirs-{split}.csv", ["id", *columns], rows)
    drawn.classifiers["theirs"] = table


@feature(0.3)
def sample(drawn, rng):
    rng.choice(list(drawn.datasets.values()))["sample"] = rng.randint(8, 30)


@feature(0.2)
def trained_on(drawn, rng):
    files = [t.get("path") or t[rng.choice(["train", "test"])] for t in drawn.datasets.values()]
    for name in drawn.classifiers.keys() & {"rule", "function", "theirs"}:
        drawn.classifiers[name]["trained_on"] = files


@feature(0.8)
def seeds(drawn, rng):
    drawn.suite["seeds"] = some(rng, range(50), 2)


@feature(0.3)
def train_sizes(drawn, rng):
    drawn.suite["train_sizes"] = some(rng, range(4, 30), 2)


@feature(0.2)
def splits(drawn, rng):
    drawn.suite["splits"] = (
        ["test", *some(rng, ["dev", "train"], 2)[1:]] if drawn.has_dev else ["test"]
    )


@feature(0.8)
def metrics(drawn, rng):
    of_a_class = [f"{name}:{rng.choice(drawn.labels)}" for name in ("f1", "precision", "recall")]
    drawn.suite["metrics"] = some(rng, COUNTING_METRICS + PROBABILITY_METRICS + of_a_class, 4)


@feature(0.3)
def slices(drawn, rng):
    rules = {"cued": {"pattern": "up1"}, "channel": {"column": "channel"}, "no": {"max_words": 1}}
    drawn.suite["slices"] = {name: rules[name] for name in some(rng, rules, 3)}


@feature(0.35)
def behavioural_tests(drawn, rng):
    cases = [{"text": "Up1 {word}", "label": drawn.labels[1]}]
    rules = {
        "typos": {"rows": 10},
        "case": {},
        "own": {"cases": cases, "fill": {"word": ["a", "b"]}},
    }
    drawn.suite["behaviour"] = {name: rules[name] for name in some(rng, rules, 2)}


@feature(0.4)
def checks(drawn, rng):
    first, *others = drawn.classifiers
    choices = [{"metric": "accuracy", "min": 0.5}, {"metric": "log_loss", "max": 0.7}]
    choices += [{"not_worse_than": first} for _ in others[:1]]
    choices += [
        {"slice": s, "metric": "accuracy", "min": 0.3} for s in drawn.suite.get("slices", ())
    ]
    choices += [{"behaviour": b, "min": 0.5} for b in drawn.suite.get("behaviour", ())]
    drawn.suite["checks"] = some(rng, choices, 3)


@feature(1)
def reporters(drawn, rng):
    drawn.suite["reporters"] = rng.sample(["csv", "markdown", "junit"], rng.randint(0, 2))


@feature(0.1)
def html_report(drawn, rng):
    drawn.suite["reporters"] += ["html", "cards"]


@feature(0.25)
def parallel_jobs(drawn, rng):
    drawn.jobs = rng.randint(2, 3)
