"""A paid classifier in whole runs: estimates, the budget, and never paying twice."""

import os
import signal
import subprocess
import threading
from collections import Counter

import pytest

import harness
from harness import UserError
from tests.helpers.chat_server import DROP, Status, by_cues, completion, label_of, token
from tests.helpers.projects import cli, command, generated_rows, wait_for

PRICE = {"input": 100, "output": 200}
EACH = (50 * 100 + 5 * 200) / 1e6
DEV, TEST = generated_rows(20, 1), generated_rows(40, 2)
PAID_PLUGIN = """
import harness

class Meter(harness.Classifier):
    def quote(self, texts):
        return dict.fromkeys(texts, 0.01)

    def predict(self, texts):
        for _ in texts:
            with self.context.account.charge(0.25, 0.25) as settle:
                settle(0.25)
        return ["good"] * len(texts)

@harness.hookimpl
def harness_classifiers():
    traits = harness.Traits(trains=False, paid=True)
    return [harness.ClassifierPlugin("meter", "", Meter, traits=traits)]
"""


@pytest.fixture
def project(project):
    project.write_split("dev", DEV)
    project.write_split("test", TEST)
    return project


def model_of(results, name="gpt", dataset=None):
    return next(model for model in results.dataset(dataset).classifiers if model.name == name)


def test_only_new_texts_are_paid_for(project, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-not-for-the-files")
    server.answer = lambda r: "Who knows?" if r.text == TEST[0][0] else by_cues(r)
    gpt = {"gpt": server.table(price=PRICE, api_key_env="MY_KEY")}
    first = project.run(gpt, reporters=["html", "cards", "csv"])
    assert {request.text for request in server.taken()} == {text for text, _ in DEV + TEST}
    cost = model_of(first).cost
    assert (cost.spent, cost.dollars_per_1k) == pytest.approx((60 * EACH, 1000 * EACH))
    assert (cost.input_tokens, cost.output_tokens) == (50, 5)
    assert 0 < cost.latency_median <= cost.latency_p95
    correct = sum(label_of(text) == label for text, label in TEST[1:])
    assert model_of(first).splits["test"].scores["accuracy"].value == correct / 40
    assert "Who knows?" in (project.out / "report.html").read_text()
    files = [file for file in project.folder.rglob("*") if file.is_file()]
    assert not [file for file in files if b"sk-not-for" in file.read_bytes()]

    again = model_of(project.run(gpt)).cost
    assert again == cost.model_copy(update={"spent": 0, "cached": True})

    added = generated_rows(10, 3)
    project.write_split("test", [*added, *((text, "good") for text, _ in TEST)])
    gpt["gpt"] |= {"concurrency": 3, "budget": 1}
    assert model_of(project.run(gpt)).cost.spent == pytest.approx(10 * EACH)
    assert {request.text for request in server.taken()} == {text for text, _ in added}

    project.write_split("train", generated_rows(7, 4))
    project.run(gpt, splits=["train", "test"])
    assert len(server.taken()) == 7


def test_a_dry_run_counts_what_the_run_then_sends(project, server):
    sweep = {"instructions": ["One.", "Two."]}
    classifiers = {"gpt": server.table(price=PRICE, shots=2, sweep=sweep), "majority": {}}
    suite = project.suite(classifiers, seeds=[0, 1], behaviour={"typos": {"rows": 5}})
    jobs = harness.dry_run(suite, progress=False)
    assert not server.requests and not jobs.cached.any()
    assert jobs.requests.sum() == 2 * 2 * 20 + 2 * 40 + 5 and jobs.dollars.sum() > 0
    results = harness.run(suite, progress=False)
    assert len(server.taken()) == jobs.requests.sum()
    assert model_of(results).cost.spent == pytest.approx(jobs.requests.sum() * EACH)
    assert model_of(results).labels_seen == 2
    listed = cli("run", suite, "--dry-run").stdout
    assert "7 jobs, of which 7 cached." in listed and "gpt: 0 requests, about $0." in listed


def test_an_estimate_over_the_budget_sends_nothing(project, server):
    gpt = {"gpt": server.table(price=PRICE, budget=0.05)}
    with pytest.raises(UserError, match=r"gpt: 60 requests would cost about \$0\.\d+, and its"):
        project.run(gpt | {"toy": project.toy()})
    with pytest.raises(UserError, match="40 requests would cost"):
        harness.predict(project.suite(gpt), "gpt", [text for text, _ in TEST], progress=False)
    assert not server.requests and not project.events("fit")


def test_one_budget_covers_every_job_and_loses_nothing(project, server):
    # Reasoning makes each answer cost 0.105, far more than its estimate.
    server.answer = lambda request: completion(by_cues(request), output_tokens=500)
    gpt = server.table(price=PRICE, shots=1, sweep={"temperature": [0.0, 1.0]})
    datasets = {"one": project.data | {"sample": 10}, "two": project.data}
    stopped = project.run({"gpt": gpt, "majority": {}}, datasets=datasets, seeds=[0, 1])
    first = server.taken()
    assert len(first) == int(5 / 0.105) and stopped.status == 3
    assert "reached its budget of $5.00" in model_of(stopped, dataset="two").failure.message
    spent = [model_of(stopped, dataset=name).cost.spent for name in datasets]
    assert sum(spent) == pytest.approx(len(first) * 0.105) and min(spent) > 0
    assert project.run({"gpt": gpt | {"budget": 50}}, datasets=datasets, seeds=[0, 1]).status == 0
    assert max(Counter(str(request.body) for request in first + server.taken()).values()) == 1


def test_lost_requests_count_against_the_budget(project, server):
    server.answer = lambda request: DROP
    project.write_split("test", TEST[:1])
    (estimate,) = harness.dry_run(
        project.suite({"gpt": server.table(price=PRICE)}, splits=["test"]), progress=False
    ).dollars
    results = project.run(
        {"gpt": server.table(price=PRICE, budget=estimate * 2.5)}, splits=["test"]
    )
    assert "reached its budget" in model_of(results).failure.message and len(server.requests) == 2


def test_a_third_partys_plugin_has_the_same_guards(project):
    (project.folder / "meter.py").write_text(PAID_PLUGIN)
    with pytest.raises(UserError, match=r"60 requests would cost about \$0.60"):
        project.run({"meter": {"budget": 0.5}}, plugins=["meter.py"])
    # It runs on this machine, so the scheduler's address is never used.
    results = project.run(
        {"meter": {"budget": 1}}, {"scheduler": "unused://"}, plugins=["meter.py"]
    )
    assert model_of(results, "meter").cost.spent == 1 and results.status == 3


def test_a_failure_of_transport_is_not_cached_but_the_answers_are(project, server):
    (project.folder / "steps.py").write_text("clean = str.strip")
    gpt = {"gpt": server.table(retries=0, concurrency=1, preprocess=["steps.py:clean"])}
    server.answer = lambda request: Status(500) if request.number == 25 else by_cues(request)
    assert "HTTP 500" in model_of(project.run(gpt)).failure.message
    assert project.run(gpt).status == 0 and len(server.requests) == 61


def test_probabilities_are_for_all_splits_or_none(project, server):
    def answer(request):
        tokens = [token("good", {"good": 0.7, "bad": 0.3})]
        return completion("good", tokens=None if request.text == TEST[0][0] else tokens)

    server.answer = answer
    results = project.run({"gpt": server.table()}, metrics=["accuracy", "log_loss"])
    assert [s.scores["log_loss"].value for s in model_of(results).splits.values()] == [None, None]
    assert any("only some of its rows" in note for note in model_of(results).notes)


@pytest.mark.parametrize(("stop", "repeated"), [(signal.SIGKILL, 4), (signal.SIGINT, 0)])
def test_an_interrupted_run_repeats_at_most_the_requests_in_flight(project, server, stop, repeated):
    released = threading.Event()

    def answer(request):
        if request.number >= 30:
            released.wait(120)
        return by_cues(request)

    server.answer = answer
    suite = project.suite({"gpt": server.table(concurrency=4)})
    with subprocess.Popen(command("run", suite), stderr=subprocess.PIPE, text=True) as run:
        wait_for(lambda: len(server.requests) == 34)
        os.kill(run.pid, stop)
        # The pipe closes when the worker is gone too.
        waited = next((line for line in run.stderr if "in flight" in line), "")
        released.set()
    assert ("4 requests" in waited) == (stop == signal.SIGINT) and len(server.requests) == 34
    assert harness.run(suite, progress=False).status == 0
    assert len(server.requests) == 60 + repeated


def test_folds_sizes_and_new_text(project, server):
    project.data = {"plugin": "files", "path": "test.csv", "folds": 2, "sample": 12}
    suite = project.suite({"gpt": server.table(price=PRICE, shots=2)}, train_sizes=[8])
    quoted = harness.dry_run(suite, progress=False).requests.sum()
    model = model_of(harness.run(suite, progress=False))
    assert len(server.taken()) == quoted == 2 * 12
    assert [point.train_size for point in model.learning_curve] == [8, 20]
    labelled = harness.predict(suite, "gpt", ["up", "down", "up"], progress=False)
    assert labelled.prediction.tolist() == ["good", "bad", "good"] and len(server.taken()) == 2
