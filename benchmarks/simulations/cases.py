"""The rows of the table of measured rates: which designs and metrics each one pools."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, product

from .designs import Design, matched, with_rare_class
from .populations import Population
from .reference import metrics_for

ROWS = (60, 300, 3000)
RIVALS = ("words", "words_300", "majority")
"""A little, much and far worse than `logreg`."""
PLAIN = ("cost", "recall_at_precision:rare")


@dataclass(frozen=True)
class Case:
    name: str
    designs: Sequence[Design]
    metrics: Sequence[str]
    trials: int = 300
    equal: bool = False
    """The two models have the same true score."""


def cases(corpora: Sequence[Population]) -> Iterator[Case]:
    """Those with many classes are slow to simulate, and have cases of their own."""
    few = [corpus for corpus in corpora if len(corpus.truth.labels) < 10]
    yield from _equal(few)
    yield from _unequal(few)
    if many := [corpus for corpus in corpora if len(corpus.truth.labels) >= 10]:
        swapped = [Design(corpus, "logreg", "words", 300, swapped=True) for corpus in many]
        yield Case("equal: 77 classes, 300 rows", swapped, ["macro_f1"], equal=True)
        designs = [Design(p, "logreg", "words", rows) for p, rows in product(many, (300, 3000))]
        yield Case("gap: 77 classes, 300 and 3,000 rows", designs, ["macro_f1"], 200)


def _equal(corpora: Sequence[Population]) -> Iterator[Case]:
    designs = [
        Design(corpus, "logreg", "words_1000", 300, swapped=True, rare=rare)
        for corpus, rare in zip(cycle(corpora), range(1, 31), strict=False)
    ]
    metrics = ["macro_f1", "roc_auc", "pr_auc:rare"]
    yield Case("equal: a class of 1 to 30 rows in 300", designs, metrics, equal=True)
    designs = [
        Design(corpus, "logreg", "words_1000", groups, grouped=True, swapped=True)
        for corpus, groups in product(corpora, (5, 10, 20, 50, 100))
    ]
    yield Case("equal: 5 to 100 groups", designs, ["macro_f1", "roc_auc"], equal=True)
    designs = [Design(p, "logreg", "words_1000", 300, swapped=True) for p in corpora]
    yield Case("equal: losses, 300 rows", designs, ["log_loss", "ece"], equal=True)
    designs = [Design(_rare(p), "logreg", "words_1000", 400, swapped=True) for p in corpora]
    yield Case("equal: plain functions, 400 rows", designs, PLAIN, 100, equal=True)
    designs = [
        Design(_matched(corpus, "words_1000"), "words_1000", "matched", rows)
        for corpus, rows in product(corpora, ROWS)
    ]
    yield Case("equal in score alone", designs, ["macro_f1"], equal=True)
    seeded = [(p, "erratic" if "erratic" in p.models else "perceptron") for p in corpora]
    designs = [Design(p, name, name, rows, seeds=3) for (p, name), rows in product(seeded, ROWS)]
    yield Case("equal: three seeds each", designs, ["macro_f1"], equal=True)
    designs = [
        Design(_matched(corpus, name), name, "matched", rows, seeds=3)
        for (corpus, name), rows in product(seeded, ROWS)
    ]
    yield Case("equal: three seeds against a fixed model", designs, ["macro_f1"], equal=True)


def _unequal(corpora: Sequence[Population]) -> Iterator[Case]:
    designs = [
        Design(p, "logreg", rival, rows) for p, rival, rows in product(corpora, RIVALS, ROWS)
    ]
    published = [
        Design(corpus, "transformer", "logreg", rows)
        for corpus, rows in product(corpora, ROWS)
        if "transformer" in corpus.models
    ]
    yield Case("gap: macro-F1 and accuracy", designs + published, ["macro_f1", "accuracy"])
    yield Case("gap: ROC-AUC and PR-AUC", designs, ["roc_auc", "pr_auc"], 200)
    yield Case("gap: log loss", designs, ["log_loss"], 200)
    yield Case("gap: ECE", designs, ["ece"], 200)
    designs = [
        Design(corpus, "logreg", "words_300", groups, grouped=True)
        for corpus, groups in product(corpora, (10, 30, 100))
    ]
    yield Case("gap: 10 to 100 groups", designs, ["macro_f1", "roc_auc"])
    designs = [Design(p, "mlp", "perceptron", rows, seeds=3) for p, rows in product(corpora, ROWS)]
    yield Case("gap: three seeds each", designs, ["macro_f1"])
    designs = [Design(_rare(corpus), "logreg", "words_300", 400) for corpus in corpora]
    yield Case("gap: plain functions, 400 rows", designs, PLAIN, 100)


def _rare(corpus: Population) -> Population:
    return with_rare_class(corpus, 0.05)


def _matched(corpus: Population, target: str) -> Population:
    return matched(corpus, metrics_for(corpus.truth, ["macro_f1"])[0], target)
