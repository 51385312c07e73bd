import numpy as np
import pytest
from scipy.stats import friedmanchisquare, wilcoxon

from harness import stats


def scores(datasets, skills, noise=0.02):
    random = np.random.default_rng(0)
    return random.random((datasets, 1)) + skills + random.normal(0, noise, (datasets, len(skills)))


def test_tied_models_share_their_ranks():
    assert stats.rank_across([[0.9, 0.9, 0.1], [0.5, 0.7, 0.6]]).mean_ranks == [2.25, 1.25, 2.5]


@pytest.mark.parametrize(("models", "fewest"), [(2, 6), (3, 3), (4, 2)])
def test_there_is_a_test_only_where_one_could_reject(models, fewest):
    table = scores(fewest, np.arange(models) / 10, noise=0.001)
    assert stats.rank_across(table).p_value < 0.05
    too_few = stats.rank_across(table[1:])
    assert (too_few.method, too_few.p_value, too_few.leader_verified) == (None, None, False)


def test_two_models_get_wilcoxons_test():
    table = scores(10, [0, 0.01])
    found = stats.rank_across(table)
    assert found.method == "Wilcoxon signed-rank"
    assert found.p_value == pytest.approx(wilcoxon(*table.T).pvalue)


def test_more_models_get_friedmans_test_in_any_order():
    table = scores(30, [0, 0.004, 0.008, 0.012])
    found = stats.rank_across(table)
    assert found.method == "Friedman"
    assert found.p_value == pytest.approx(friedmanchisquare(*table.T).pvalue, abs=0.015)
    assert stats.rank_across(table[:, ::-1]).p_value == found.p_value


def test_the_leader_must_beat_every_rival():
    assert stats.rank_across(scores(8, [0, 0.1, 0.3])).leader_verified
    close = stats.rank_across(scores(8, [0, 0.3, 0.3]))
    assert close.p_value < 0.05
    assert not close.leader_verified


def test_equal_scores_are_no_evidence():
    for models in (2, 3):
        found = stats.rank_across(np.ones((8, models)))
        assert (found.p_value, found.leader_verified) == (1, False)


def test_a_missing_score_is_refused():
    with pytest.raises(ValueError, match="finite score for every dataset"):
        stats.rank_across([[0.5, np.nan]])
