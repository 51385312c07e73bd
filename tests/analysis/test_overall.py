"""The answer over several datasets."""

import numpy as np
import pytest
from scipy.stats import rankdata, wilcoxon

from harness.analysis.overall import overall
from harness.results import MetricInfo
from tests.helpers.scenes import analysed, answers, dataset_of, erring, labelled

TEST = labelled([f"text {row}" for row in range(200)])
ACCURACY = {"accuracy": MetricInfo(summary="", higher_is_better=True)}


def across(*errors):
    """Each argument is one dataset's, and gives each model's count of mistakes."""
    datasets = [
        analysed(
            dataset_of(test=TEST),
            {name: answers(test=erring(TEST, np.arange(200) < n)) for name, n in own.items()},
            audit={"near_duplicates": False, "find_slices": False},
        )
        for own in errors
    ]
    return overall(datasets, ACCURACY)


def test_mean_ranks_wins_and_ties():
    errors = [{"a": 10, "b": 40, "c": 60}, {"a": 21, "b": 20, "c": 60}, {"a": 10, "b": 30, "c": 30}]
    found = across(errors[0] | {"only here": 0}, *errors[1:])
    expected = rankdata([list(own.values()) for own in errors], axis=1).mean(axis=0)
    assert [rank.mean_rank for rank in found.ranks] == pytest.approx(expected)
    assert [(r.classifier, r.wins, r.ties) for r in found.ranks] == [
        ("a", 2, 1),
        ("b", 0, 1),
        ("c", 0, 0),
    ]
    assert found.verdict[0] == (
        "Over 3 datasets, and leaving out only here, a has the best mean rank, 1.33, with 2 wins "
        "and 1 tie."
    )
    assert not found.verified


@pytest.mark.parametrize("datasets", [2, 5, 7])
def test_a_lead_on_every_dataset_is_tested_once_there_are_enough(datasets):
    found = across(*({"b": 11 + n, "a": 10} for n in range(datasets)))
    assert found.ranks[0].classifier == "a"
    if datasets < 6:
        assert (found.p_value, found.verified) == (None, False)
        assert "too few datasets" in found.verdict[1]
    else:
        assert found.p_value == pytest.approx(wilcoxon(np.arange(1, datasets + 1)).pvalue)
        assert found.verdict[1].startswith("Its lead holds across datasets")


def test_a_run_on_several_datasets_reports_it(project):
    datasets = {"one": project.data, "two": project.data | {"test": "dev.csv"}}
    settings = {"datasets": datasets, "reporters": ["markdown"], "metrics": ["log_loss"]}
    results = project.run({"majority": {}, "rule": {}}, **settings)
    assert [(r.classifier, r.mean_rank) for r in results.overall.ranks] == [
        ("rule", 1),
        ("majority", 2),
    ]
    assert results.overall.verdict[0] in (project.out / "summary.md").read_text()
    assert project.run({"rule": {}}, **settings).overall is None
