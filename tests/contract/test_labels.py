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
    ("answer", "message"),
    [
        ([[2.0, -1.0]], "not probabilities"),
        ([[0.2, 0.2]], "not probabilities"),
        ([[0.2, 0.3, 0.5]], "shape"),
        (None, "not a label"),
        ("a", "not a label"),
        (harness.Output(), "neither"),
    ],
)
def test_bad_answers_are_refused(answer, message):
    with pytest.raises(harness.UserError, match=message):
        LabelMap(("a", "b"), {}).align(answer, 1, ("a", "b"))


@pytest.mark.parametrize("said", [{"positive": "bad"}, {}])
def test_a_class_that_only_a_further_split_has_leaves_f1_as_it_was(project, said):
    del project.data["positive"]
    project.data |= said
    before = project.run({"rule": {}}, metrics=["f1", "pr_auc"]).leaderboard
    project.write_split("ood", generated_rows(30, 9, ("bad", "good", "other")))
    after = project.run({"rule": {}}, metrics=["f1", "pr_auc"]).leaderboard
    assert (after.f1[0], after.pr_auc[0]) == (before.f1[0], before.pr_auc[0])


def test_positive_is_said_to_be_unused_with_three_classes(project):
    for split in ("train", "dev", "test"):
        project.write_split(split, generated_rows(90, 9, ("bad", "good", "other")))
    results = project.run({"rule": {}}, metrics=["f1", "macro_f1"])
    assert results.leaderboard.f1[0] == pytest.approx(results.leaderboard.macro_f1[0])
    assert any("`positive` is not used" in note for note in results.dataset().notes)


def test_one_probability_column_with_a_map_of_labels(project):
    lines = [0.9 if label == "good" else 0.2 for _, label in generated_rows(200, 2)]
    (project.folder / "p.csv").write_text("\n".join(["p_1", *map(str, lines)]))
    table = {"plugin": "predictions", "test": "p.csv", "labels": {"0": "bad", "1": "good"}}
    assert project.run({"theirs": table}).leaderboard.accuracy[0] == 1


def test_swapped_labels_are_noticed_where_the_model_is_no_better_than_the_majority(project):
    rows = [(f"row {at}", "good" if at % 4 else "bad") for at in range(400)]
    project.write_split("test", rows)
    swapped = [
        "bad" if (label == "good") == bool(at % 5) else "good" for at, (_, label) in enumerate(rows)
    ]
    (project.folder / "p.txt").write_text("\n".join(swapped))
    results = project.run({"theirs": {"plugin": "predictions", "test": "p.txt"}})
    (note,) = results.dataset().classifier("theirs").notes
    assert "mapped wrongly" in note and "from 0.200 to 0.800" in note
