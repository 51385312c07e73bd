"""The cheapest tied model and cascades, against a brute-force search."""

from dataclasses import replace

import numpy as np
import pytest

from harness import Traits
from harness.contract.predicted import Predicted
from harness.results import Cost
from tests.helpers.scenes import analysed, answers, dataset_of, erring, labelled

DEV, TEST = (labelled([f"{name} {row}" for row in range(1000)]) for name in ("dev", "test"))
DATASET, TRUE = dataset_of(dev=DEV, test=TEST), np.arange(1000) % 2
PAID = Cost(rows_per_second=20, dollars_per_1k=0.5, latency_median=0.3, latency_p95=0.9)
FREE = Cost(rows_per_second=20_000)
QUICK = {"audit": {"near_duplicates": False, "find_slices": False}}


def fit(skill, seed):
    """Calibrated probabilities of a model of this skill."""
    logits = 2 * skill * np.random.default_rng(seed).normal(skill * (2 * TRUE - 1), 1)
    second = 1 / (1 + np.exp(-logits))
    return Predicted((second > 0.5).astype(int), np.column_stack([1 - second, second]))


def model(skill, seed, cost, traits=None):
    return replace(answers(traits, dev=fit(skill, seed), test=fit(skill, seed + 1)), cost=cost)


def mistakes(rows, cost, traits=None):
    return replace(answers(traits, test=erring(TEST, np.isin(np.arange(1000), rows))), cost=cost)


def verdict(**models):
    return analysed(dataset_of(test=TEST), models, **QUICK).rankings["test"]


def test_the_cheapest_of_the_tie_is_named_with_how_much_worse_it_may_be():
    ranking = verdict(
        large=mistakes(range(50), PAID),
        small=mistakes(range(50, 103), PAID.model_copy(update={"dollars_per_1k": 0.05})),
        linear=mistakes(range(200, 258), FREE),
        weak=mistakes(range(300), Cost(rows_per_second=1e6)),
    )
    (gap,) = [p.difference for p in ranking.pairs if (p.first, p.second) == ("large", "linear")]
    assert (
        "The cheapest model that cannot be told apart from large is linear, at $0 for 1,000 rows "
        f"against $0.50; it may be up to {gap.high:.3f} worse."
    ) in ranking.verdict


def test_time_decides_among_free_models_and_nothing_is_said_among_cheap_ones():
    slow = mistakes(range(50), Cost(rows_per_second=100), Traits(costly=True))
    linear = mistakes(range(200, 258), FREE)
    assert "linear, which is 200 times as fast" in " ".join(
        verdict(slow=slow, linear=linear).verdict
    )
    best = mistakes(range(45), FREE)
    assert "best is also the cheapest of these." in verdict(slow=slow, best=best).verdict
    assert "cheapest" not in " ".join(verdict(linear=linear, best=best).verdict)


def test_a_cascade_is_chosen_on_dev_and_measured_on_test():
    models = {"leader": model(1.6, 0, PAID), "cheap": model(0.9, 2, FREE)}
    (cascade,) = analysed(DATASET, models, **QUICK).cascades

    def on(split, cut):
        cheap, leader = (models[name].splits[split][0] for name in ("cheap", "leader"))
        kept = cheap.probabilities.max(axis=1) >= cut
        accuracy = np.mean(np.where(kept, cheap.codes, leader.codes) == TRUE)
        return kept.mean(), accuracy, accuracy - np.mean(leader.codes == TRUE)

    share, _, loss = on("dev", cascade.confidence)
    confidences = np.sort(models["cheap"].splits["dev"][0].probabilities.max(axis=1))[::-1]
    assert loss >= -0.01 - 1e-9 > on("dev", confidences[round(1000 * share) + 9])[2] - 2e-9
    expected = on("test", cascade.confidence)
    assert (cascade.share, cascade.score.value, cascade.difference.value) == pytest.approx(expected)
    assert cascade.share > 0.3
    assert cascade.dollars_per_1k == pytest.approx(0.5 * (1 - cascade.share))

    other_test = replace(models["cheap"], splits=models["cheap"].splits | {"test": [fit(0.3, 9)]})
    (again,) = analysed(DATASET, models | {"cheap": other_test}, **QUICK).cascades
    assert again.confidence == cascade.confidence


@pytest.mark.parametrize(
    "cheap",
    [
        model(0.9, 2, FREE, Traits(tuned_on=("files/dev",))),
        model(0.9, 2, PAID.model_copy(update={"dollars_per_1k": 2})),
        replace(answers(dev=erring(DEV, TRUE < 0), test=erring(TEST, TRUE > 0)), cost=FREE),
    ],
    ids=["tuned on dev", "dearer", "no probabilities"],
)
def test_some_models_get_no_cascade(cheap):
    assert (
        analysed(DATASET, {"leader": model(1.6, 0, PAID), "cheap": cheap}, **QUICK).cascades == []
    )


def test_equal_dollars_are_not_told_apart_by_latency():
    faster = mistakes(range(50, 103), PAID.model_copy(update={"rows_per_second": 120}))
    sentences = verdict(best=mistakes(range(50), PAID), faster=faster).verdict
    assert "best is also the cheapest of these." in sentences


def test_identical_predictions_give_no_bound_on_the_loss():
    sentences = verdict(paid=mistakes(range(50), PAID), free=mistakes(range(50), FREE)).verdict
    assert "these rows cannot show how much worse it may be" in " ".join(sentences)
