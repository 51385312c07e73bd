from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import binomtest

import harness
from tests.helpers.projects import Project, cli, generated_rows

ROWS = generated_rows(1000, 7)
OTHER = {"good": "bad", "bad": "good"}


@pytest.fixture
def stored(workdir):
    """Runs classifiers that are wrong on the given positions of `rows`."""
    project = Project(workdir)

    def run(out, rows=ROWS, extra=None, **wrong):
        project.write_split("test", rows)
        classifiers = dict(extra or {})
        for name, positions in wrong.items():
            labels = [OTHER[y] if at in positions else y for at, (_, y) in enumerate(rows)]
            (workdir / f"{name}.txt").write_text("\n".join(labels))
            classifiers[name] = {"plugin": "predictions", "test": f"{name}.txt"}
        return project.run(classifiers, {"out": workdir / out, "jobs": 1})

    return run


def test_a_worse_model_regresses_and_its_rows_are_listed(stored, workdir):
    base = stored("base", model=range(100), same=range(50), gone=range(5))
    new = stored("new", model=range(20, 170), same=range(50), added=range(5))
    comparison = harness.compare(base, new)
    (data,) = comparison.datasets
    worse, same = data.classifiers
    assert (comparison.regressed, worse.outcome, same.outcome) == (True, "regressed", "unchanged")
    assert comparison.verdict[0] == "Significantly worse in the new run: model."
    assert worse.differences[0].difference.value == pytest.approx(-0.05)
    assert worse.p_adjusted == pytest.approx(binomtest(20, 90).pvalue)
    assert (worse.broken.count, worse.fixed.count, len(worse.broken.examples)) == (70, 20, 25)
    for row in worse.broken.examples:
        assert 100 <= int(row.id) < 170
        assert (row.text, row.base, row.new) == (*ROWS[int(row.id)], OTHER[row.label])
    assert (data.only_in_base, data.only_in_new) == (["gone"], ["added"])
    backwards = harness.compare(new, base)
    assert not backwards.regressed
    assert backwards.datasets[0].classifiers[0].outcome == "improved"

    assert cli("compare", "base", "new").returncode == 1
    assert ElementTree.parse(workdir / "new/junit-comparison.xml").getroot().get("failures") == "1"


def test_rows_are_paired_whatever_their_order(stored):
    base = stored("base", model=range(100))
    new = stored("new", ROWS[::-1], model=range(900, 1000))
    assert harness.compare(base, new).datasets[0].classifiers[0].outcome == "unchanged"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[1:], "1,000 rows and the new run 999"),
        ([("another text", "good"), *ROWS[1:]], "lacks the text of 1 row, such as id '0'"),
        ([(ROWS[0][0], OTHER[ROWS[0][1]]), *ROWS[1:]], "labels have changed.*id '0'"),
    ],
)
def test_other_data_are_refused(stored, rows, message):
    with pytest.raises(harness.UserError, match=message):
        harness.compare(stored("base", model=()), stored("new", rows, model=()))


def test_few_rows_are_said_to_be_too_few(stored):
    base, new = stored("base", ROWS[:40], model=range(4)), stored("new", ROWS[:40], model=range(7))
    comparison = harness.compare(base, new)
    assert not comparison.regressed
    assert "40 rows are too few to tell" in comparison.datasets[0].classifiers[0].verdict
    assert "too few" in comparison.verdict[1]


def test_a_failed_classifier_or_nothing_in_common_does_not_pass(stored):
    base = stored("base", model=())
    broken = stored("new", extra={"model": {"plugin": "toy", "fault": "raise"}})
    comparison = harness.compare(base, broken)
    assert comparison.regressed
    assert "the toy broke" in comparison.datasets[0].failed["model"]
    with pytest.raises(harness.UserError, match="No classifier has scores in both"):
        harness.compare(base, stored("renamed", other=()))


def test_a_metric_where_lower_is_better_and_one_that_was_lost(stored):
    base = stored("base", extra={"model": {"plugin": "toy"}})
    timid = stored("timid", extra={"model": {"plugin": "toy", "smoothing": 500}})
    (change,) = harness.compare(base, timid, "log_loss").datasets[0].classifiers
    assert (change.outcome, change.differences[0].difference.low > 0) == ("regressed", True)
    assert harness.compare(base, stored("bare", model=()), "log_loss").regressed
    with pytest.raises(harness.UserError, match="Did you mean 'log_loss'"):
        harness.compare(base, timid, "logloss")


def test_one_seed_is_judged_as_two_fits_and_three_as_a_method(stored):
    def trained(out, seeds, noise=0.25):
        return stored(out, extra={"m": {"plugin": "toy", "noise": noise, "seeds": seeds}})

    scores = trained("all", list(range(8))).dataset().classifier("m").splits["test"].by_seed
    worst, *_, best = order = np.argsort(scores["accuracy"]).tolist()
    runs = trained("lucky", [best]), trained("unlucky", [worst])
    before, after = (run.predictions("m").query("split == 'test'") for run in runs)
    differ = before.prediction != after.prediction
    expected = binomtest(int((before.prediction == before.label)[differ].sum()), int(differ.sum()))
    comparison = harness.compare(*runs)
    assert comparison.datasets[0].classifiers[0].p_value == pytest.approx(expected.pvalue)
    assert comparison.regressed
    assert "about those fits alone" in comparison.verdict[-1]
    assert "seeds = [0, 1, 2]" in comparison.verdict[-1]

    base = trained("three", order[1::2][:3])
    reseeded = harness.compare(base, trained("other three", order[::2][:3]))
    assert not reseeded.regressed
    assert "one seed" not in " ".join(reseeded.verdict)
    assert harness.compare(base, trained("broken", [0, 1, 2], noise=3)).regressed
    (same,) = harness.compare(base, base).datasets[0].classifiers
    difference = same.differences[0].difference
    assert (same.outcome, difference.value, difference.low, difference.high) == (
        "unchanged",
        0,
        0,
        0,
    )


@pytest.mark.parametrize("file", ["", "results.json"])
def test_a_run_in_which_every_classifier_failed_regresses_however_it_is_named(
    stored, workdir, file
):
    stored("base", model=())
    stored("new", model=())
    stored("new", extra={"model": {"plugin": "toy", "fault": "raise"}})
    assert harness.compare(workdir / "base" / file, workdir / "new" / file).regressed


def test_a_metric_of_the_positive_class_needs_the_same_one_in_both_runs(project):
    def run(positive):
        datasets = {"data": project.data | {"positive": positive}}
        options = {"out": project.folder / positive}
        return project.run({"rule": {}}, options, datasets=datasets, metrics=["recall"])

    base, new = run("good"), run("bad")
    with pytest.raises(harness.UserError, match="--metric recall:bad"):
        harness.compare(base, new)
    assert not harness.compare(base, new, "recall:bad").regressed


def test_sst2_fails_a_model_five_points_worse_and_passes_itself(corpus, workdir):
    corpus("sst2")

    def run(out, table):
        suite = {"datasets": {"sst2": {}}, "classifiers": {"m": table}, "splits": ["test"]}
        return harness.run(suite, out=out, reporters=["csv"], progress=False, jobs=1)

    base = run("base", {"plugin": "handnet"})
    rows = base.predictions("m")
    right = np.flatnonzero(rows.label == rows.prediction)
    spoilt = np.random.default_rng(0).choice(right, len(rows) // 20, replace=False)
    flipped = rows.prediction.map({"positive": "negative", "negative": "positive"})
    answers = rows.prediction.mask(rows.index.isin(spoilt), flipped)
    (workdir / "worse.txt").write_text("\n".join(answers))
    worse = run("worse", {"plugin": "predictions", "test": "worse.txt"})
    assert harness.compare(base, worse).regressed
    assert not harness.compare(base, base).regressed


def test_a_leak_cannot_hide_a_regression(stored, workdir):
    def run(out, wrong, seen):
        labels = [OTHER[y] if at in wrong else y for at, (_, y) in enumerate(ROWS)]
        (workdir / "m.txt").write_text("\n".join(labels))
        (workdir / "seen.csv").write_text("\n".join(["text", *(text for text, _ in ROWS[:seen])]))
        table = {
            "plugin": "predictions",
            "test": "m.txt",
            "trained_on": ["seen.csv"] if seen else [],
        }
        return stored(out, extra={"m": table})

    base, new = run("base", range(0, 1000, 4), 0), run("new", range(500, 1000, 2), 500)
    assert base.leaderboard.accuracy[0] == new.leaderboard.accuracy[0]
    (change,) = harness.compare(base, new).datasets[0].classifiers
    assert (change.outcome, change.differences[0].base, change.differences[0].new) == (
        "regressed",
        0.75,
        0.5,
    )
    assert all(
        row.text == ROWS[int(row.id)][0] and int(row.id) >= 500 for row in change.broken.examples
    )
    memorised = run("memorised", (), 1000)
    assert harness.compare(base, memorised).regressed
    assert "was not compared" in harness.compare(memorised, base).notes[0]
