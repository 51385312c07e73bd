"""Model cards, read back by the Hub's library and a Markdown parser."""

import html

import pytest
from huggingface_hub import ModelCard

import harness
from tests.helpers.markdown import PARSER, read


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
    score = model.splits["test"].scores["accuracy"]
    assert f"{score.value:.4f} [{score.low:.4f}, {score.high:.4f}]" in shown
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
