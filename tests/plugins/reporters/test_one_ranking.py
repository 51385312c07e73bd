"""The page, the cards, the summary and the leaderboard all show the ranking of the verdict."""

import pytest
from playwright.sync_api import expect

from tests.helpers.projects import generated_rows

REPORTERS = ["html", "cards", "markdown"]


def card(project, name):
    return (project.out / "cards" / f"{name}.md").read_text()


def test_a_model_without_the_metric_has_no_rank_on_its_card(project):
    classifiers = {"rule": {}, "majority": {}, "perceptron": {"seeds": [0]}}
    project.run(classifiers, metrics=["log_loss"], reporters=["cards"], splits=["test"])
    assert "it is number 2 of 2" in card(project, "majority")
    assert "It is not ranked on test: it has no log_loss." in card(project, "perceptron")


def test_clean_scores_rank_everywhere_and_a_row_with_no_answer_can_be_opened(project, visit):
    rows = generated_rows(300, 0)[:100] + generated_rows(200, 2)
    project.write_split("test", rows)
    other = {"good": "bad", "bad": "good"}
    answers = {
        "memoriser": [y if at < 100 or at % 2 else other[y] for at, (_, y) in enumerate(rows)],
        "honest": [y if at % 5 > 1 else "unsure" for at, (_, y) in enumerate(rows)],
        "cheat": [y for _, y in rows],
    }
    tables = {}
    for name, labels in answers.items():
        (project.folder / f"{name}.txt").write_text("\n".join(labels))
        tables[name] = {"plugin": "predictions", "test": f"{name}.txt", "unknown": "wrong"}
    tables["cheat"]["trained_on"] = ["test.csv"]
    results = project.run(tables, reporters=REPORTERS, splits=["test"])

    board = results.leaderboard
    assert list(board.classifier) == ["honest", "memoriser", "cheat"]
    assert list(board.clean_accuracy[:2]) == pytest.approx([0.6, 0.5])
    assert list(board.accuracy) == pytest.approx([0.6, 2 / 3, 1])
    assert "By clean accuracy on test it is number 1 of 2" in card(project, "honest")
    assert "It is not ranked on test" in card(project, "cheat")
    assert "| clean accuracy | accuracy |" in (project.out / "summary.md").read_text()

    page = visit(project.out / "report.html")
    shown = page.locator(".leaderboard:visible td.main").all_text_contents()
    assert [text.split()[0] for text in shown] == ["0.600", "0.500", "–"]
    cell = page.locator(".matrix:visible").first.locator("tr").nth(1).locator("td").nth(2)
    unanswered = sum(at % 5 <= 1 and y == "bad" for at, (_, y) in enumerate(rows))
    expect(cell).to_have_text(str(unanswered))
    cell.click()
    expect(page.locator(".tally")).to_contain_text(f"of {unanswered} matching rows")
    expect(page.locator(".row").first).to_contain_text("(no answer)")
