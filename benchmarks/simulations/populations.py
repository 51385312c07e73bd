"""Real predictions on the bundled corpora, stored once, from which the simulations draw splits."""

import os
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import harness
from harness.contract.predicted import Predicted, encode
from harness.contract.truth import Truth

DEVELOPMENT = ("sst2", "airline", "product_reviews")
HELD_OUT = ("sms_spam", "tweeteval_emotion", "banking77", "sst3", "sst5")
FOLDER = Path(os.environ.get("HARNESS_POPULATIONS", Path(tempfile.gettempdir(), "populations")))
SEEDS = list(range(18))
TRAIN_SIZES = [100, 150, 200, 300, 500, 1000]
WORDS = {"char_ngrams": False, "word_ngrams": [1, 1]}
GROUP_SIZE = 10


@dataclass(frozen=True)
class Population:
    """A corpus's held-out rows, and each model's predictions on them, a fit for each seed."""

    name: str
    truth: Truth
    groups: np.ndarray
    models: dict[str, list[Predicted]]


@cache
def population(corpus: str) -> Population:
    file = FOLDER / f"{corpus}.npz"
    if not file.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        np.savez(file, **_predict(corpus))
    stored = dict(np.load(file))
    truth = Truth(tuple(stored.pop("labels").tolist()), stored.pop("true"))
    groups = stored.pop("groups")
    models = {
        name: [
            Predicted(fit.argmax(axis=1), fit) if fit.ndim == 2 else Predicted(fit) for fit in fits
        ]
        for name, fits in stored.items()
    }
    return Population(corpus, truth, groups, models)


def _predict(corpus: str) -> dict[str, np.ndarray]:
    """For each model, its seeds' probabilities or, if it has none, their label codes."""
    dataset = {}
    if corpus == "product_reviews":
        # Its dev and test have few reviews, so all of it is cross-validated.
        rows = _run(corpus, {}, {"majority": {}}, splits=["train", "dev", "test"]).rows()
        rows["review"] = rows["id"].str.partition("_")[0]
        frame = rows[["id", "text", "label", "review"]]
        dataset = {"plugin": "files", "path": frame, "id": "id", "group": "review", "folds": 2}
    classifiers = {
        "majority": {},
        "logreg": {},
        "words": {"plugin": "logreg", **WORDS},
        "perceptron": {"seeds": SEEDS, **WORDS},
        "mlp": {"seeds": SEEDS, "hidden": 16, "max_ngrams": 2000, "epochs": 4, **WORDS},
    }
    if corpus in ("sst2", "product_reviews"):
        classifiers["handnet"] = {}
    if corpus in ("sst2", "product_reviews", "airline", "sms_spam", "sst3"):
        classifiers["erratic"] = {"plugin": "perceptron", "variant": "sign", "seeds": SEEDS}
    splits = ["test"] if corpus in ("product_reviews", "tweeteval_emotion") else ["dev", "test"]
    results = _run(corpus, dataset, classifiers, splits=splits)
    weak = _run(
        corpus, dataset, {"words": classifiers["words"]}, splits=splits, train_sizes=TRAIN_SIZES
    )
    rows = results.rows().query("split in @splits")
    labels = results.dataset().labels
    arrays = {name: _fits(results.predictions(name), labels) for name in classifiers}
    for size, table in weak.predictions("words").groupby("train_size"):
        if size in TRAIN_SIZES:
            arrays[f"words_{size:.0f}"] = _fits(table, labels)
    groups = rows["id"].str.partition("_")[0] if dataset else _topics(rows["text"])
    return {
        **arrays,
        **_published(corpus, rows, labels),
        "labels": np.array(labels),
        "true": encode(rows["label"].tolist(), labels),
        "groups": pd.factorize(groups)[0],
    }


def _run(corpus: str, dataset: dict, classifiers: dict, **settings: object) -> harness.Results:
    with tempfile.TemporaryDirectory() as folder:
        return harness.run(
            datasets={corpus: dataset},
            classifiers=classifiers,
            metrics=["accuracy"],
            audit={"near_duplicates": False, "find_slices": False},
            out=folder,
            jobs=1,
            progress=False,
            **settings,
        )


def _fits(table: pd.DataFrame, labels: list[str]) -> np.ndarray:
    columns = [f"p_{label}" for label in labels]
    seeds = [fit for _, fit in table.groupby("seed", dropna=False)]
    if columns[0] in table:
        return np.array([fit[columns].to_numpy(np.float64) for fit in seeds])
    return np.array([encode(fit["prediction"].tolist(), labels) for fit in seeds])


def _topics(texts: pd.Series) -> np.ndarray:
    """Groups for a corpus that has none: clusters of similar texts."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer

    clusters = KMeans(len(texts) // GROUP_SIZE, random_state=0)
    steps = (TfidfVectorizer(), TruncatedSVD(50, random_state=0), Normalizer(), clusters)
    return make_pipeline(*steps).fit_predict(texts)


def _published(corpus: str, rows: pd.DataFrame, labels: list[str]) -> dict[str, np.ndarray]:
    """A transformer's published predictions, from the folder HARNESS_REFERENCE_DIR."""
    folder = Path(os.environ["HARNESS_REFERENCE_DIR"])
    if corpus == "airline":
        files = folder.glob("airline_distilbert_*.csv")
        table = pd.concat(pd.read_csv(file, dtype={"id": str}) for file in files).set_index("id")
        columns = [f"p_{label}" for label in labels]
        return {"transformer": table.loc[rows["id"], columns].to_numpy()[None]}
    if corpus == "tweeteval_emotion":
        return {"transformer": np.loadtxt(folder / "tweeteval_emotion_roberta_test.txt", int)[None]}
    return {}
