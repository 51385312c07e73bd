from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from harness import Split, UserError
from harness.splitting import cross_validation, hold_out, nested_subsets, train_dev_test

DRAWN = st.lists(
    st.tuples(st.integers(0, 400), st.sampled_from("aaabbc"), st.integers(0, 200)),
    min_size=12,
    max_size=60,
)


def rows_with(**counts):
    labels = [label for label, count in counts.items() for _ in range(count)]
    return Split([f"text {at}" for at in range(len(labels))], labels)


def counts_in(data):
    return [Counter(split.labels) for split in data.splits.values()]


@given(DRAWN, st.integers(0, 5))
def test_rows_are_shared_out_once_and_groups_stay_whole(drawn, seed):
    assume(len({group for _, _, group in drawn}) >= 8)
    labels, groups = [row[1] for row in drawn], [str(row[2]) for row in drawn]
    whole = Split([f"text {at}" for at in range(len(drawn))], labels, groups=groups)
    parts = list(train_dev_test(whole, seed).splits.values())
    assert all(parts)
    assert sorted(key for part in parts for key in part.ids) == sorted(whole.ids)
    assert sum(len(set(part.groups)) for part in parts) == len(set(groups))


@given(DRAWN, st.randoms(use_true_random=False))
def test_equal_texts_stay_together_whatever_the_order(drawn, random):
    assume(len({text for text, _, _ in drawn}) >= 4)
    whole = Split([f"text {row[0]}" for row in drawn], [row[1] for row in drawn])
    shuffled = whole.take(random.sample(range(len(whole)), len(whole)))
    sides = set(zip(whole.texts, cross_validation(whole, 4).folds.tolist(), strict=True))
    assert len(sides) == len(set(whole.texts))
    assert sides == set(
        zip(shuffled.texts, cross_validation(shuffled, 4).folds.tolist(), strict=True)
    )


def test_each_class_is_split_80_10_10():
    train, dev, test = counts_in(train_dev_test(rows_with(common=940, rare=60)))
    assert (train, dev, test) == ({"common": 752, "rare": 48}, *[{"common": 94, "rare": 6}] * 2)


def test_rounding_does_not_add_up_over_many_classes():
    data = train_dev_test(rows_with(**{f"c{at}": 14 for at in range(100)}))
    assert [len(split) for split in data.splits.values()] == pytest.approx([1120, 140, 140], abs=2)


def test_rare_classes_go_to_train_first_then_test():
    data = train_dev_test(rows_with(common=100, one=1, two=2, three=3))
    sides = {name: [count[name] for count in counts_in(data)] for name in ("one", "two", "three")}
    assert sides == {"one": [1, 0, 0], "two": [1, 0, 1], "three": [1, 1, 1]}
    assert "Too few rows for test to have any of: 'one'." in data.notes


def test_folds_are_even_in_size_and_in_classes():
    whole = rows_with(a=53, b=21, c=2)
    fold = cross_validation(whole, 5).folds
    assert np.ptp(np.bincount(fold)) <= 1
    for label in "abc":
        assert np.ptp(np.bincount(fold[np.array(whole.labels) == label], minlength=5)) <= 1


def test_a_text_shared_by_two_groups_ties_them():
    texts = [f"text {at}" for at in range(200)]
    texts[::4] = [f"Shared {at // 2}" if at % 2 else f"shared {at // 2} " for at in range(50)]
    whole = Split(texts, ["a", "b"] * 100, groups=[str(at // 4) for at in range(200)])
    assert np.ptp(cross_validation(whole, 5).folds.reshape(25, 8), axis=1).max() == 0


def test_a_stock_phrase_in_every_group_does_not_stop_the_split():
    texts = [f"text {at}" if at % 5 else "thanks" for at in range(500)]
    data = train_dev_test(
        Split(texts, ["a", "b"] * 250, groups=[str(at // 10) for at in range(500)])
    )
    assert [len(split) for split in data.splits.values()] == [400, 50, 50]
    assert "not texts that many groups share" in data.notes[0]


def test_a_much_repeated_text_does_not_swamp_a_small_split():
    whole = Split(["ok"] * 300 + [f"text {at}" for at in range(700)], ["a", "b"] * 500)
    for seed in range(10):
        assert len(hold_out(whole, 0.1, seed)[1]) == 100


def test_seeds_draw_rows_evenly():
    whole = rows_with(a=50, b=50)
    drawn = Counter(key for seed in range(300) for key in hold_out(whole, 0.2, seed)[1].ids)
    # Binomial(300, 0.2) has mean 60 and deviation 7.
    assert len(drawn) == 100
    assert 30 < min(drawn.values()) <= max(drawn.values()) < 90


def test_too_few_rows():
    with pytest.raises(UserError, match="cannot be divided into 3 parts"):
        train_dev_test(Split(["a", "A", "b"], ["x", "x", "y"]))


def test_nested_subsets():
    whole = rows_with(a=700, b=297, c=3)
    subsets = nested_subsets(whole, [3, 100, 1000], 0)
    assert set(subsets[3]) < set(subsets[100]) < set(subsets[1000]) == set(range(1000))
    assert Counter(whole.take(subsets[3]).labels) == {"a": 1, "b": 1, "c": 1}
    assert Counter(whole.take(subsets[100]).labels) == {"a": 70, "b": 29, "c": 1}
    assert set(nested_subsets(whole, [100], 1)[100]) != set(subsets[100])
    with pytest.raises(UserError, match="1,001 rows of 1,000"):
        nested_subsets(whole, [1001], 0)
