"""Cards, the summary, comparisons and figures, read back by independent parsers."""

import html
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from huggingface_hub import ModelCard
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import harness
from harness import wording
from harness.results import Estimate
from harness.support.cache import Cache
from harness_plugins.reporters import formatting, markdown
from harness_plugins.reporters.document import Bullets, Cell, Code, Table, as_markdown
from harness_plugins.reporters.html import write_comparison
from harness_plugins.reporters.html.chart import Axis, Chart, Series
from harness_plugins.reporters.html.drawing import draw

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|&~$#{}!-+=.:1a \n\x1b", "```", "&amp;", "<b>", "[1, 2]", "1. ", "好"]
AWKWARD = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


def read(text):
    """The words that a Markdown document shows, a string for each block or cell."""
    inline = [token.children for token in PARSER.parse(text) if token.type == "inline"]
    return ["".join(part.content for part in parts) for parts in inline]


@given(AWKWARD.filter(str.strip))
@example("[1, 2](x) ![1, 2](x) _a_ a__b__c")
@example("[1, 2]: x")
@example("a\\|b `` \\")
@example("---")
def test_any_text_reads_back_from_markdown(text):
    table = Table([text, "x"], [[Cell(text, quoted=True), "y"]])
    line = wording.one_line(text)
    assert read(as_markdown([text, Bullets([text]), table])) == [line, line, line, "x", line, "y"]
    (fence,) = PARSER.parse(as_markdown([Code(text)]))
    assert fence.content.rstrip() == harness.printable(text).rstrip()


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (formatting.estimate(Estimate()), "undefined"),
        (formatting.estimate(Estimate(value=0.5, low=-0.1, high=1), 2), "0.50 [−0.10, 1.00]"),
        (formatting.number(-0.00001, signed=True), "0.0000"),
        (wording.p_value(0.0004), "< 0.001"),
        (formatting.rough(12345.6), "12,300"),
        (formatting.rough(-0.045649), "−0.0456"),
        (formatting.cut_off(0.9999712), "0.9999712"),
        (formatting.duration(1260), "21 min"),
        (wording.series(["a", "b", "c"]), "a, b and c"),
    ],
)
def test_numbers(shown, expected):
    assert shown == expected


def test_a_card_has_the_held_out_scores_as_hub_metadata(hostile_run):
    model = next(c for c in hostile_run.dataset().classifiers if c.plugin == "logreg")
    card = ModelCard.load(hostile_run.folder / "cards" / f"{harness.file_name(model.name)}.md")
    assert card.data.model_name == model.name
    stored = {(r.dataset_split, r.metric_type): r.metric_value for r in card.data.eval_results}
    scores = {(s, m): e.value for s in ("dev", "test") for m, e in model.splits[s].scores.items()}
    assert stored == pytest.approx(scores, abs=1e-6)
    shown = read(card.text)
    assert shown[0] == model.name
    assert {"dev (90 rows, tuned)", "train (180 rows, seen)", "Labels seen: 180"} < set(shown)
    assert formatting.estimate(model.splits["test"].scores["accuracy"]) in shown
    assert any(f"by {model.decisions.temperature.value:.4f}" in line for line in shown)


def test_the_page_has_the_same_card(hostile_run):
    page = html.unescape((hostile_run.folder / "report.html").read_text("utf-8"))
    card = read(ModelCard.load(hostile_run.folder / "cards" / "guess.md").text)
    sentences = [line for line in card if line.startswith(("Its ", "By "))]
    assert len(sentences) == 3
    assert all(sentence in page for sentence in sentences)


def test_a_failed_classifier_has_a_card_with_no_scores(hostile_run):
    card = ModelCard.load(hostile_run.folder / "cards" / "broken.md")
    assert card.data.eval_results is None
    fences = [token.content for token in PARSER.parse(card.text) if token.type == "fence"]
    assert "RuntimeError: <u>kaput</u> ```" in fences[0]


def test_one_card_covers_every_dataset(wide_run):
    card = ModelCard.load(wide_run.folder / "cards" / "logreg.md")
    assert {result.dataset_type for result in card.data.eval_results} == {"many", "folded"}
    assert {"On many", "On folded"} < set(read(card.text))


def test_the_summary_has_the_verdict_scores_and_failures(hostile_run):
    text, data = (hostile_run.folder / "summary.md").read_text("utf-8"), hostile_run.dataset()
    shown = read(text)
    assert shown[:2] == [hostile_run.name, " ".join(data.rankings["test"].verdict)]
    assert (
        formatting.estimate(data.classifier("guess").splits["test"].scores["accuracy"], 3) in shown
    )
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


def test_a_figure_keeps_names_as_they_are():
    names = ["$x^$ <b>&'\"", "0.12345 M L: 好", "\x1b[31m"]
    series = [Series(name, [1, 2], [0, place]) for place, name in enumerate(names)]
    svg = draw(Chart("", Axis("x"), Axis("y"), series, named=True))
    texts = {node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")}
    assert set(map(harness.printable, names)) < texts


def test_a_figure_does_not_depend_on_the_one_before():
    def chart(height):
        return Chart("", Axis("x", (0, 1)), Axis("y", (0, 1)), [Series("", [0, 1], [0, height])])

    first, other, again = draw(chart(0.3)), draw(chart(0.9)), draw(chart(0.3))
    assert first == again != other


def test_an_unchanged_report_is_the_same_and_needs_no_matplotlib(hostile_run, tmp_path):
    script = (
        "import pathlib, sys, harness, harness.cache, harness_plugins.reporters.html as html\n"
        "cache = harness.cache.Cache(harness.cache_dir())\n"
        "destination = harness.Destination(pathlib.Path(sys.argv[2]), cache)\n"
        "html.write_report(harness.load(sys.argv[1]), destination)\n"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, hostile_run.folder, tmp_path], check=True)
    before, after = (folder / "report.html" for folder in (hostile_run.folder, tmp_path))
    assert after.read_bytes() == before.read_bytes()
