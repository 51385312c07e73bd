"""Who leads, when rows have leaked from the training data and when weak baselines are added."""

import numpy as np
import pytest

from harness import Traits
from tests.helpers.scenes import analysed, answers, dataset_of, erring, labelled, sentences

TEXTS = sentences(1200, np.random.default_rng(0), words=12)
TRAIN, FRESH = labelled(TEXTS[:600]), labelled(TEXTS[600:])
ROWS, NOISE = np.arange(600), np.random.default_rng(1).random((9, 600))
RULES = Traits(trains=False)


def leaking(rows, copy=str):
    """A test split whose first rows are copies of train's."""
    return labelled([*map(copy, TEXTS[:rows]), *TEXTS[600 + rows :]])


def ranked(test, models, **tables):
    return analysed(dataset_of(train=TRAIN, test=test), models, **tables).rankings["test"]


def memoriser(test, seen, **more):
    """Correct on the first `seen` rows, and at chance on the others."""
    return answers(test=erring(test, (seen <= ROWS) & (NOISE[0] < 0.5)), **more)


def honest(test, error=0.3, noise=1):
    return answers(RULES, test=erring(test, NOISE[noise] < error))


@pytest.mark.parametrize("copy", [str, str.upper, lambda text: f"{text}!"])
def test_a_lead_that_comes_from_leaked_rows_goes_to_the_best_on_the_others(copy):
    test = leaking(400, copy)
    ranking = ranked(test, {"memoriser": memoriser(test, 400), "honest": honest(test)})
    assert (ranking.order, ranking.leader, ranking.removed) == (
        ["honest", "memoriser"],
        "honest",
        400,
    )
    assert ranking.clean["honest"].value == pytest.approx(np.mean(NOISE[1, 400:] >= 0.3))
    gap = np.mean(NOISE[0, 400:] < 0.5) - np.mean(NOISE[1, 400:] < 0.3)
    assert ranking.pairs[0].difference.value == pytest.approx(gap)
    assert ranking.verdict[0].startswith("Leaks decide the ranking on test, where 400 of the 600")
    assert "honest is best on the other 200" in ranking.verdict[0]


def test_a_tie_that_comes_from_leaked_rows_is_broken():
    test = leaking(240)
    ranking = ranked(test, {"memoriser": memoriser(test, 240), "honest": honest(test)})
    assert (ranking.leader, ranking.tied, ranking.removed) == ("honest", [], 240)


def test_a_tie_below_the_leader_that_comes_from_leaked_rows_is_broken():
    test = leaking(240)
    models = {"best": honest(test, 0.05, noise=2), "memoriser": memoriser(test, 240)}
    ranking = ranked(test, models | {"honest": honest(test)})
    assert (ranking.order, ranking.removed) == (["best", "honest", "memoriser"], 240)
    assert all(pair.significant for pair in ranking.pairs)


def test_leaks_that_decide_nothing_leave_all_rows_ranked():
    test = leaking(30)
    good = answers(test=erring(test, NOISE[2] < 0.1))
    ranking = ranked(test, {"good": good, "honest": honest(test)})
    assert (ranking.leader, ranking.removed, ranking.clean) == ("good", 0, {})
    assert "good may have learnt 30 of these rows, and leads without them too." in ranking.verdict


def test_no_model_trained_on_every_row_wins():
    models = {"memoriser": memoriser(TRAIN, 600), "other": memoriser(TRAIN, 300)}
    ranking = ranked(TRAIN, models)
    assert (ranking.leader, ranking.ranked, ranking.pairs) == (None, [], [])
    assert ranking.verdict[0].startswith("There is no winner on test")
    ranking = ranked(TRAIN, models | {"honest": honest(TRAIN)})
    assert ranking.order[0] == ranking.leader == "honest"
    assert ranking.verdict[0].startswith("Leaks decide the ranking on test: leaving out memoriser")


@pytest.mark.parametrize("near", [True, False])
@pytest.mark.parametrize(
    ("step", "dress"),
    [("lowercase", str.upper), ("strip_urls", lambda text: f"{text}https://{text.encode().hex()}")],
)
def test_rows_that_are_copies_only_after_preprocessing_bar_that_model_alone(step, dress, near):
    test, seen = labelled([dress(text) for text in FRESH.texts]), FRESH.texts
    models = {
        "pretrained": memoriser(test, 600, traits=RULES, trained_on=seen, preprocess=[step]),
        "honest": honest(test),
        "weak": honest(test, 0.5, noise=2),
    }
    ranking = ranked(test, models, audit={"near_duplicates": near})
    assert (ranking.ranked, ranking.unverified) == (["honest", "weak"], ["pretrained"])
    assert ranking.removed == 0


def test_a_users_own_preprocessing_reveals_a_leak_from_train(project):
    (project.folder / "steps.py").write_text("def body(text):\n    return text.split(' -- ')[0]\n")
    labels = np.random.default_rng(0).choice(["bad", "good"], 200)
    rows = [(f"id{row} {TEXTS[row]}", label) for row, label in enumerate(labels)]
    project.write_split("train", rows)
    signed = [
        (f"{text} -- {TEXTS[300 + row]} {TEXTS[600 + row]}", y)
        for row, (text, y) in enumerate(rows)
    ]
    project.write_split("test", signed)
    toy = project.toy(preprocess=["steps.py:body"])
    data = project.run({"toy": toy, "rule": {}}, splits=["test"]).dataset()
    assert data.classifier("toy").splits["test"].seen
    assert (data.rankings["test"].leader, data.rankings["test"].unverified) == ("rule", ["toy"])
    assert "in train after toy's preprocessing" in data.diagnostics.findings[0].text


def test_weak_baselines_do_not_hide_a_real_lead():
    pair = {
        "best": answers(test=erring(FRESH, ROWS < 15)),
        "second": answers(test=erring(FRESH, (ROWS >= 15) & (ROWS < 45))),
    }
    weak = {f"weak {n}": honest(FRESH, 0.4, noise=n) for n in range(7)}
    alone, among = ranked(FRESH, pair), ranked(FRESH, pair | weak)
    assert 0.02 < alone.pairs[0].p_value < 0.05
    assert alone.tied == among.tied == []
    assert "its lead is real" in among.verdict[0]
    assert {pair.correction for pair in among.pairs if pair.first != "best"} == {"Holm"}


def test_a_tie_says_how_many_rows_would_settle_it():
    models = {
        "a": answers(test=erring(FRESH, ROWS < 40)),
        "b": answers(test=erring(FRESH, (ROWS >= 40) & (ROWS < 90))),
    }
    ranking = ranked(FRESH, models)
    (pair,) = ranking.pairs
    assert (ranking.tied, pair.significant) == (["b"], False)
    assert pair.detectable > pair.difference.value
    # Connor's (1987) formula for McNemar's test gives 4,236 rows.
    assert pair.rows_needed == pytest.approx(4236, rel=0.25)
    assert f"About {pair.rows_needed:,} labelled rows would settle" in " ".join(ranking.verdict)


def test_the_leak_of_a_model_that_loses_anyway_takes_no_rows_from_the_others():
    pair = {
        "best": answers(test=erring(FRESH, (ROWS >= 500) & (ROWS < 530))),
        "second": answers(test=erring(FRESH, ROWS < 60)),
    }
    hopeless = answers(RULES, test=erring(FRESH, ROWS % 2 == 0), trained_on=FRESH.texts[:200])
    ranking = ranked(FRESH, pair | {"hopeless": hopeless})
    assert (ranking.leader, ranking.tied, ranking.removed) == ("best", [], 0)
