"""A model's labels are matched to the corpus's by name, and its output is validated."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.contract.labels import LabelMap
from tests.helpers.projects import generated_rows

NAMES = ("negative", "neutral", "positive")


@given(st.permutations(range(3)), st.sampled_from([str, str.upper, str.title]), st.integers(0, 99))
def test_columns_are_matched_by_name_in_any_order_and_case(order, spell, seed):
    probabilities = np.random.default_rng(seed).dirichlet([1, 1, 1], 5)
    own = [spell(NAMES[column]) for column in order]
    aligned = LabelMap(NAMES, {}).align(probabilities[:, order], 5, own)
    assert np.array_equal(aligned.probabilities, probabilities)
    assert np.array_equal(aligned.codes, probabilities.argmax(axis=1))


def test_numbered_labels_match_only_a_corpus_named_by_those_numbers():
    assert list(LabelMap(("1", "0"), {}).codes(["LABEL_0", "LABEL_1"])) == [1, 0]
    for corpus in [("1", "2"), ("bad", "good")]:
        with pytest.raises(harness.UserError, match="'LABEL_0', 'LABEL_1'"):
            LabelMap(corpus, {}).codes(["LABEL_0", "LABEL_1"])


def test_labels_mapped_to_one_class_add_up_and_ignored_ones_are_rescaled_away():
    renames = {"1 star": "bad", "2 stars": "bad", "3 stars": "", "4 stars": "good"}
    aligned = LabelMap(("bad", "good"), renames).align([[0.15, 0.15, 0.5, 0.2]], 1, list(renames))
    assert aligned.probabilities[0] == pytest.approx([0.6, 0.4])


def test_a_map_can_swap_two_names():
    assert list(LabelMap(("a", "b"), {"a": "b", "b": "a"}).codes(["a", "b"])) == [1, 0]


def test_numbers_as_labels_are_names_and_not_positions():
    assert list(LabelMap(("2", "1"), {}).align(np.array([1.0, 2.0]), 2, ()).codes) == [1, 0]


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ([[2.0, -1.0]], "not probabilities"),
        ([[0.2, 0.2]], "not probabilities"),
        ([[0.2, 0.3, 0.5]], "shape"),
        (None, "not a label"),
        ("a", "not a label"),
        (harness.Output(), "neither"),
    ],
)
def test_bad_predictions_are_refused(returned, message):
    with pytest.raises(harness.UserError, match=message):
        LabelMap(("a", "b"), {}).align(returned, 1, ("a", "b"))


def test_one_probability_column_with_a_map_of_labels(project):
    lines = [0.9 if label == "good" else 0.2 for _, label in generated_rows(200, 2)]
    (project.folder / "p.csv").write_text("\n".join(["p_1", *map(str, lines)]))
    table = {"plugin": "predictions", "test": "p.csv", "labels": {"0": "bad", "1": "good"}}
    assert project.run({"theirs": table}).leaderboard.accuracy[0] == 1
