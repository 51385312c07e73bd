"""What the report shows of a paid, prompted model."""

import json

import pytest
from playwright.sync_api import expect

from tests.helpers.chat_server import Status
from tests.helpers.projects import cli, generated_rows

REFUSAL = "I <b>cannot</b> say."


@pytest.fixture
def tables(project, server):
    """A model that knows every label, but refuses one text of test."""
    known = dict(generated_rows(100, 1) + generated_rows(200, 2))
    known[generated_rows(1, 2)[0][0]] = REFUSAL
    server.answer = lambda request: known.get(request.text, REFUSAL)
    paid = server.table(price={"input": 2, "output": 10}, shots=2, seeds=[0])
    return {"gpt": paid, "logreg": {"char_ngrams": False}}


def test_the_page_has_its_cost_cascade_prompt_and_raw_reply(project, tables, visit):
    results = project.run(tables, reporters=["html", "csv"], train_sizes=[20])
    data = results.dataset()
    assert [worth.against for worth in data.classifier("gpt").worth] == ["logreg"]
    assert not data.classifier("logreg").worth
    assert "gpt,test,,cost_per_1k,0.15" in (results.folder / "metrics.csv").read_text()

    page = visit(results.folder / "report.html")
    expect(page.locator("tr:visible", has_text="$0.15").first).to_contain_text("gpt")
    (cascade,) = data.cascades
    assert (cascade.first, cascade.then) == ("logreg", "gpt")
    assert f"{cascade.confidence:.3f}" in page.text_content("body")
    prompt = data.classifier("gpt").prompt
    assert "Label:" in prompt and prompt in page.locator("pre").all_text_contents()
    page.locator(".leaderboard:visible tr", has_text="gpt").locator("a").last.click()
    expect(page.locator(".reply")).to_have_text(f"Its reply: {REFUSAL}")


def test_predict_shows_a_refusal_and_a_rejected_key_plainly(project, tables, server):
    suite = project.suite(tables)
    done = cli("predict", suite, "gpt", "unknown", "--json")
    assert json.loads(done.stdout) == {"text": "unknown", "prediction": "", "reply": REFUSAL}
    assert "no answer for 1 text" in done.stderr
    server.answer = lambda request: Status(401)
    done = cli("predict", suite, "gpt", "another")
    assert done.returncode == 3 and "401" in done.stderr and "Traceback" not in done.stderr
