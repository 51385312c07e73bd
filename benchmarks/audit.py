"""Label errors beside cleanlab, the near-duplicate search, and all diagnostics together.

`python -m benchmarks.audit` prints the error rates of the slice search and of `compare`.
"""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness
from harness.analysis.audit.near_duplicates import NONE, NearSearch
from harness.analysis.audit.suspects import opinion, pool
from harness.analysis.slices.scoring import score_slices
from harness.comparison.pairing import Side
from harness.contract.predicted import Predicted
from harness.contract.truth import Truth
from harness.suite.answers import Models
from harness.suite.datasets import load_dataset
from tests.helpers.scenes import analysed, answers, experiment_of

from .corpus import generate
from .timing import Case

Array = NDArray[Any]
# None of these is trained or tuned on dev.
MODELS: dict[str, dict[str, Any]] = {
    "logreg": {},
    "published": {"plugin": "logreg", "char_ngrams": False, "weighting": "binary", "C": 1},
    "handnet": {"weights": "blind"},
    "minilm": {"plugin": "embedding", "model": "sentence-transformers/all-MiniLM-L6-v2"},
}
FLIPPED = 0.05
corpus = cache(load_dataset)


def run_on_sst2(classifiers: dict[str, Any], split: str) -> harness.Results:
    suite = {"datasets": {"sst2": {}}, "classifiers": classifiers, "splits": [split]}
    with tempfile.TemporaryDirectory() as out:
        return harness.run(suite, out=out, metrics=["accuracy"], reporters=["json"], progress=False)


def label_error_cases(quick: bool) -> Iterator[Case]:
    from cleanlab import rank

    models = {name: table for name, table in MODELS.items() if not (quick and name == "minilm")}
    results, labels = run_on_sst2(models, "dev"), corpus("sst2").labels
    side = Side.of(results, results.dataset(), "dev")
    true = Truth.of(corpus("sst2"), "dev").codes[side.order]
    fits = {name: side.fits(name, labels)[0] for name in models}
    count, trials = round(FLIPPED * len(true)), 5 if quick else 100
    flips = [np.random.default_rng(seed).permutation(len(true)) < count for seed in range(trials)]

    def hits(quality: Callable[[Array], Array]) -> float:
        """The flipped rows among as many top suspects as there are flips."""
        ranks = (np.argsort(quality(true ^ flip), kind="stable")[:count] for flip in flips)
        return float(np.mean([flip[top].sum() for flip, top in zip(flips, ranks, strict=True)]))

    def ours(names: list[str], given: Array) -> Array:
        pooled, _ = pool([opinion([fits[name]], len(labels)) for name in names], given)
        return pooled[np.arange(len(given)), given]

    def agreement(found: float, theirs: float) -> str:
        assert quick or found >= theirs - 0.05
        return f"{found:.1f} against {theirs:.1f} of the top {count} are flipped rows"

    work = f"label errors on sst2 dev, {trials} trials"
    single = partial(rank.get_label_quality_scores, pred_probs=fits["logreg"].probabilities)
    peers: dict[str, Callable[[], Any]] = {"cleanlab": partial(hits, single)}
    yield Case(f"{work}, logreg", partial(hits, partial(ours, ["logreg"])), peers, agreement)
    ensemble = partial(
        rank.get_label_quality_ensemble_scores,
        pred_probs_list=[fit.probabilities for fit in fits.values()],
        verbose=False,
    )
    peers = {
        f"cleanlab, weighted by {by}": partial(
            hits, partial(ensemble, weight_ensemble_members_by=by)
        )
        for by in ("accuracy", "log_loss_search")
    }
    pooled = partial(hits, partial(ours, list(models)))
    yield Case(f"{work}, {len(models)} models", pooled, peers, agreement)


def templated(texts: list[str]) -> list[str]:
    """The hard case: every text resembles every other, and many are on the threshold."""
    return [f"Dear customer, your order has left our warehouse: {text[:16]}" for text in texts]


def near_duplicates(texts: list[str]) -> Array:
    return NearSearch(texts, 0.8).partners(np.arange(len(texts)), len(texts)) != NONE


def all_pairs(texts: list[str]) -> Array:
    """The same answer from a sparse product of 5-gram sets."""
    import unicodedata

    from sklearn.feature_extraction.text import CountVectorizer

    def grams(text: str) -> list[str]:
        folded = unicodedata.normalize("NFKC", text).casefold()
        kept = "".join(c for c in folded if unicodedata.category(c)[0] in "LMNS")
        return [f"    {kept}    "[at : at + 5] for at in range(len(kept) + 4) if kept]

    sets = CountVectorizer(analyzer=grams, binary=True).fit_transform(texts)
    sizes, found = np.diff(sets.indptr), np.zeros(len(texts), bool)
    for start in range(0, len(texts), 1000):
        shared = (sets[start : start + 1000] @ sets[: start + 1000].T).tocoo()
        own, other = shared.row + start, shared.col
        alike = shared.data / (sizes[own] + sizes[other] - shared.data) >= 0.8
        found[own[alike & (other < own)]] = True
    return found


def same_duplicates(ours: Array, true: Array) -> str:
    assert not (ours & ~true).any()
    return f"{ours.sum():,} of {true.sum():,} found, none false"


def erring(dataset: harness.Dataset, rates: list[Any], seed: int) -> Models:
    """A model for each rate, which errs at random on the held-out splits."""
    random = np.random.default_rng(seed)
    truths = {name: Truth.of(dataset, name) for name in dataset.splits if name != "train"}

    def fit(truth: Truth, rate: Any) -> Predicted:
        codes = truth.codes ^ (random.random(len(truth.codes)) < rate)
        second = np.abs(codes - random.uniform(0, 0.5, len(codes)))
        return Predicted(codes, np.column_stack([1 - second, second]))

    return {
        str(number): answers(**{name: fit(truth, rate) for name, truth in truths.items()})
        for number, rate in enumerate(rates)
    }


def diagnose_case(name: str, dataset: harness.Dataset, models: int) -> Case:
    work = partial(analysed, dataset, erring(dataset, [0.15] * models, 0), metrics=None)
    return Case(f"the whole analysis, {name}, {models} models", work, {})


def as_dataset(texts: list[str], labels: list[str]) -> harness.Dataset:
    dev, test = len(texts) * 8 // 10, len(texts) * 9 // 10
    parts = {"train": slice(dev), "dev": slice(dev, test), "test": slice(test, None)}
    splits = {name: harness.Split(texts[rows], labels[rows]) for name, rows in parts.items()}
    return harness.Dataset(splits, tuple(sorted(set(labels))))


def cases(quick: bool) -> Iterator[Case]:
    yield from label_error_cases(quick)
    checked = {
        name: [text for split in corpus(name).splits.values() for text in split.texts]
        for name in ("airline", "banking77")
    }
    for name, texts in (checked | {"3,000 templated texts": templated(generate(3000)[0])}).items():
        texts = list(dict.fromkeys(texts))[: 1000 if quick else None]
        peers: dict[str, Callable[[], Any]] = {"all pairs, sparse": partial(all_pairs, texts)}
        ours = partial(near_duplicates, texts)
        yield Case(f"near duplicates, {name}", ours, peers, same_duplicates)
    yield diagnose_case("sst2", corpus("sst2"), 9)
    for rows in (1300, 13_000) if quick else (130_000, 1_300_000):
        texts, labels = generate(rows)
        for kind, own in (("generated", texts), ("templated", templated(texts))):
            yield Case(f"near duplicates, {rows:,} {kind} texts", partial(near_duplicates, own), {})
        yield diagnose_case(f"{rows:,} generated texts", as_dataset(texts, labels), 3)


def weak_slices(dataset: harness.Dataset, rates: list[Any], seed: int) -> list[str]:
    dataset = replace(dataset, splits={"test": dataset.splits["test"]})
    slices = score_slices(experiment_of(dataset), erring(dataset, rates, seed))
    return [part.name for part in slices if part.weak_for]


def slice_rates(trials: int) -> Iterator[tuple[str, float]]:
    def rate(happened: Callable[[int], object]) -> float:
        return sum(bool(happened(seed)) for seed in range(trials)) / trials

    sst2, reviews = corpus("sst2"), corpus("product_reviews")
    for rates in ([0.2], [0.02, 0.1, 0.4]):
        yield f"any slice, sst2, error rates {rates}", rate(partial(weak_slices, sst2, rates))
    reviews = replace(reviews, splits={"test": reviews.splits["train"]})
    groups = Truth.of(reviews, "test").groups
    assert groups is not None

    def by_review(seed: int) -> list[str]:
        rates = np.random.default_rng([1, seed]).beta(0.8, 3.2, (3, groups.max() + 1))
        return weak_slices(reviews, list(rates[:, groups]), seed)

    yield "any slice, product_reviews, an error rate for each review", rate(by_review)

    def planted(word: str, rows: Array, error: float, seed: int) -> bool:
        return f"“{word}”" in weak_slices(sst2, [np.where(rows, error, 0.2), 0.2, 0.2], seed)

    for word, error in (("story", 0.5), ("story", 0.6), ("movie", 0.4)):
        rows = np.array([word in text.lower().split() for text in sst2.splits["test"].texts])
        name = f"the {rows.sum()} rows with “{word}”, wrong {error:.0%} against 20%"
        yield name, rate(partial(planted, word, rows, error))


if __name__ == "__main__":
    for event, share in slice_rates(100):
        print(f"{share:6.1%}  {event}", flush=True)
