"""The Markdown summary and comparison."""

from huggingface_hub import ModelCard

import harness
from harness.support.cache import Cache
from harness_plugins.reporters import markdown
from harness_plugins.reporters.html import write_comparison
from tests.helpers.markdown import PARSER, read, references


def test_the_summary_has_the_verdict_scores_and_failures(hostile_run):
    text, data = (hostile_run.folder / "summary.md").read_text("utf-8"), hostile_run.dataset()
    shown = read(text)
    assert shown[:2] == [hostile_run.name, " ".join(data.rankings["test"].verdict)]
    score = data.classifier("guess").splits["test"].scores["accuracy"]
    assert f"{score.value:.3f} [{score.low:.3f}, {score.high:.3f}]" in shown
    assert {"Failed", "Check failed"} < {line.partition(":")[0] for line in shown}
    assert "<script" not in PARSER.render(text)


def test_a_comparison_shows_the_regression_and_its_rows(tmp_path, visit):
    truth = ["a", "b"] * 50
    rows = [f"{label},<b>row {row}</b> @someone" for row, label in enumerate(truth)]
    (tmp_path / "test.csv").write_text("\n".join(["label,text", *rows]))
    runs = []
    for name, answers in {"base": truth, "new": ["b"] * 60 + truth[60:]}.items():
        (tmp_path / f"{name}.txt").write_text("\n".join(answers))
        suite = {
            "datasets": {"files": {"test": str(tmp_path / "test.csv")}},
            "classifiers": {"predictions": {"test": str(tmp_path / f"{name}.txt")}},
        }
        runs.append(harness.run(suite, out=tmp_path / name, jobs=1, progress=False))
    compared = harness.compare(*runs, metric="accuracy")
    for write in (write_comparison, markdown.write_comparison):
        write(compared, harness.Destination(tmp_path, Cache(tmp_path / "cache")))
    text = (tmp_path / "comparison.md").read_text("utf-8")
    assert {"regressed", "1.0000", "0.7000", "5 of 30 rows."} < set(read(text))
    assert "@someone</code>" in PARSER.render(text)
    page = visit(tmp_path / "comparison.html", width=360)
    assert page.inner_text(".answer") == compared.verdict[0]
    listed = len(compared.datasets[0].classifiers[0].broken.examples)
    page.click(f"button:text-is('Show all {listed}')")
    assert page.locator("td:visible", has_text="</b> @someone").count() == listed
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_run_mentions_nobody(project):
    results = project.run(
        {"@team": {"plugin": "majority"}},
        description="Ask @alice about #12",
        reporters=["markdown", "cards"],
        checks=[{"name": "for @bob", "metric": "accuracy", "min": 0.99}],
    )
    summary = (results.folder / "summary.md").read_text("utf-8")
    (card,) = (results.folder / "cards").iterdir()
    assert "Ask @alice about #12" in read(summary)
    assert references(summary) == references(ModelCard.load(card).text) == []
