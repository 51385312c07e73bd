"""What the verdict says, and what it refuses to say."""

import pytest

from harness.analysis.learning import worth_on
from tests.helpers.projects import generated_rows


def verdict(results):
    return " ".join(results.dataset().rankings["test"].verdict)


def test_a_clear_lead_is_called_real(project):
    results = project.run({"majority": {}, "rule": {}})
    ranking = results.dataset().rankings["test"]
    assert (ranking.leader, ranking.tied) == ("rule", [])
    gap = results.leaderboard.accuracy[0] - results.leaderboard.accuracy[1]
    assert "its lead is real" in verdict(results) and f"by {gap:.3f}" in verdict(results)
    assert "Dev and test agree" in verdict(results)


def test_close_models_are_not_told_apart_and_one_seed_is_said_to_be_one(project):
    results = project.run({"a": project.toy(noise=0.1), "b": project.toy(noise=0.2)}, seeds=[0])
    assert len(results.dataset().rankings["test"].tied) == 1
    assert "cannot be told apart" in verdict(results) and "one seed" in verdict(results)


def test_the_lowest_leads_where_lower_is_better(project):
    results = project.run({"majority": {}, "rule": {}}, metrics=["log_loss"])
    assert list(results.leaderboard.classifier) == ["rule", "majority"]
    assert "interval -" not in verdict(results)


@pytest.mark.parametrize(("said", "leader"), [({}, "majority"), ({"trained_on": []}, "rule")])
def test_a_model_that_is_pretrained_wins_a_made_split_only_once_vouched_for(project, said, leader):
    data = {"plugin": "files", "path": "train.csv"}
    classifiers = {"majority": {}, "rule": {"pretrained": True, **said}}
    results = project.run(classifiers, datasets={"data": data})
    assert results.dataset().rankings["test"].leader == leader
    assert ("not called the winner" in verdict(results)) == (not said)


def test_a_model_trained_on_the_test_rows_does_not_win(project):
    rule = {"pretrained": True, "trained_on": ["test.csv"]}
    results = project.run({"rule": rule, "majority": {}})
    assert results.dataset().rankings["test"].leader == "majority"
    assert results.dataset().classifier("rule").splits["test"].seen
    assert "is not ranked: it may have learnt 200 of the 200 rows" in verdict(results)


def test_a_leak_too_small_to_explain_the_lead_is_only_mentioned(project):
    lines = (project.folder / "test.csv").read_text().splitlines()
    (project.folder / "old.csv").write_text("\n".join(lines[:6]))
    results = project.run({"rule": {"pretrained": True, "trained_on": ["old.csv"]}, "majority": {}})
    assert "rule is best" in verdict(results) and "may have learnt 5 of these" in verdict(results)


def test_dev_agrees_though_the_leader_could_not_be_called_the_winner_there(project):
    del project.data["dev"]
    results = project.run({"rule": {"pretrained": True}, "majority": {}})
    assert results.dataset().rankings["dev"].unverified == ["rule"]
    assert "Dev and test agree" in verdict(results)


def test_models_that_cannot_be_ranked_are_named(project):
    classifiers = {"rule": {}, "perceptron": {"seeds": [0]}, "toy": {"fault": "raise"}}
    text = verdict(project.run(classifiers, metrics=["roc_auc"]))
    assert "perceptron is not ranked: roc_auc needs probabilities" in text and "toy failed" in text
    assert "agree" not in text


def test_a_far_better_mapping_is_pointed_out(project):
    results = project.run({"turned": {"plugin": "rule", "names": ["good", "bad"]}, "rule": {}})
    data = results.dataset()
    assert "mapped wrongly" in data.classifier("turned").notes[0]
    assert not data.classifier("rule").notes
    assert "turned would score far better" in verdict(results)


def test_a_two_class_model_on_three_classes_runs_and_says_so(project):
    project.write_split("test", generated_rows(90, 4, ("bad", "good", "so-so")))
    project.write_split("train", generated_rows(90, 5, ("bad", "good", "so-so")))
    del project.data["positive"]
    rule = project.run({"rule": {}}).dataset().classifier("rule")
    assert "can never answer 'so-so'" in rule.notes[0]


def test_every_mistake_is_in_the_sample_with_its_explanation(project):
    results = project.run({"toy": project.toy(), "rule": {}})
    wrong = {
        name: set(results.predictions(name).query("split == 'test' and label != prediction").id)
        for name in ("toy", "rule")
    }
    sample = results.dataset().samples["test"]
    assert {row.id for row in sample.rows} == wrong["toy"] | wrong["rule"]
    assert sample.total == len(sample.rows)
    for row in sample.rows:
        why = row.answers["toy"].explanation
        assert (why and why.tokens) == (row.text.split() if row.id in wrong["toy"] else None)


@pytest.mark.parametrize(
    ("score", "labels", "bound"),
    [(0.5, 100, "fewer than"), (0.7, 1000, "about"), (0.9, 10_000, "more than")],
)
def test_worth_is_read_off_a_logarithmic_axis(score, labels, bound):
    worth = worth_on("other", [(100, 0.6), (10_000, 0.8)], score)
    assert (worth.labels, worth.bound) == (labels, bound)


@pytest.mark.parametrize(
    ("said", "reason"),
    [({"trained_on": []}, None), ({"trained_on": ["train.csv"]}, "trained on"), ({}, "may have")],
)
def test_nothing_is_concluded_from_a_dev_split_that_the_model_has_seen(project, said, reason):
    del project.data["dev"]
    results = project.run({"majority": {}, "rule": {"pretrained": True, **said}})
    rule = results.dataset().classifier("rule")
    assert (
        (rule.decisions is None) == ("trained on rows of dev" in verdict(results)) == bool(reason)
    )
    assert [reason in note for note in rule.notes] == [True] * bool(reason)


@pytest.mark.parametrize(
    ("arrange", "doubted"),
    [(list, False), (reversed, True), (lambda labels: ["good"] * len(labels), False)],
)
def test_answers_that_may_be_for_other_rows_are_called_so(project, arrange, doubted):
    labels = [label for _, label in generated_rows(200, 2)]
    (project.folder / "theirs.txt").write_text("\n".join(arrange(labels)))
    results = project.run({"rule": {}, "theirs": {"plugin": "predictions", "test": "theirs.txt"}})
    assert ("theirs does no better than chance" in verdict(results)) == doubted


def test_a_constant_model_under_cross_validation_has_its_areas_explained(project):
    data = {"plugin": "files", "path": "train.csv", "folds": 7}
    found = project.run({"majority": {}, "toy": project.toy()}, datasets={"data": data}).dataset()
    assert ["pooled ROC" in " ".join(model.notes) for model in found.classifiers] == [True, False]
