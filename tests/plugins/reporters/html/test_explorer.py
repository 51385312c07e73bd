"""The error explorer against the run's own table of predictions."""

import re

import pytest
from playwright.sync_api import expect

import harness
from harness.support.cache import Cache
from harness_plugins.reporters.html import explorer, write_report


@pytest.fixture(scope="module")
def answers(hostile_run):
    """The test rows, with a column of answers for each classifier, in the leaderboard's order."""
    rows = hostile_run.rows().query("split == 'test'").set_index("id")[["text", "label"]]
    for name in hostile_run.dataset().rankings["test"].order:
        predicted = hostile_run.predictions(name).query("split == 'test'")
        rows[name] = predicted[predicted.train_size.isna()].set_index("id").prediction
    return rows.astype(str)


@pytest.fixture
def page(hostile_run, visit):
    return visit(hostile_run.folder / "report.html")


def assert_shows(page, rows):
    assert len(rows)
    expect(page.locator(".tally")).to_contain_text(f"of {len(rows)} matching rows")
    while page.locator(".more").is_visible():
        shown = page.locator(".row").count()
        page.click(".more")
        expect(page.locator(".row").nth(shown)).to_be_attached()
    assert sorted(page.locator(".row dl > :first-child dd").all_text_contents()) == sorted(
        rows.index
    )


def test_a_leaderboard_count_opens_those_mistakes(page, answers):
    page.locator(".leaderboard:visible tr", has_text="guess").locator("a").last.click()
    expect(page.locator(".tally")).to_be_in_viewport()
    assert_shows(page, answers[answers.guess != answers.label])


def test_a_confusion_cell_opens_its_rows(page, answers, hostile_run):
    labels, best = hostile_run.dataset().labels, answers.iloc[:, 2]
    cell = page.locator(".matrix:visible").first.locator("tr").nth(2).locator("td").nth(2)
    rows = answers[(answers.label == labels[1]) & (best == labels[2])]
    expect(cell).to_have_text(str(len(rows)))
    cell.click()
    assert_shows(page, rows)


def test_a_pair_opens_the_rows_that_only_one_predicts_correctly(page, answers):
    page.locator(".pairs:visible a").first.click()
    first, second = answers.iloc[:, 2], answers.iloc[:, 3]
    assert_shows(page, answers[(first == answers.label) & (second != answers.label)])


@pytest.mark.parametrize("view", ["all", "any"])
def test_views_across_models(page, answers, view):
    page.select_option("[name=view]", view)
    wrong = answers.iloc[:, 2:].ne(answers.label, axis=0)
    assert_shows(page, answers[getattr(wrong, view)(axis=1)])
    expect(page.locator(".row").first.locator(".answers button")).to_have_count(3)


def test_filters_combine_survive_a_reload_and_reset(page, answers, hostile_run):
    page.select_option("[name=model]", label="majority")
    page.select_option("[name=truth]", "1")
    page.fill("[name=search]", "</SCRIPT>")
    rows = answers[answers.majority != answers.label]
    rows = rows[(rows.label == hostile_run.dataset().labels[1]) & rows.text.str.contains("</scr")]
    assert_shows(page, rows)
    page.reload()
    assert_shows(page, rows)
    page.click("[type=reset]")
    assert_shows(page, answers[answers.iloc[:, 2] != answers.label])


def test_sorting_by_confidence(page, hostile_run):
    linear = next(c for c in hostile_run.dataset().classifiers if c.plugin == "logreg").name
    page.select_option("[name=model]", label=linear)
    page.select_option("[name=split]", label="dev")
    sample = hostile_run.dataset().samples["dev"].rows
    confidences = sorted(
        r.answers[linear].confidence for r in sample if r.answers[linear].label != r.label
    )
    for order, expected in {"uncertain": confidences, "confident": confidences[::-1]}.items():
        page.select_option("[name=sort]", order)
        expect(page.locator(".row dl > :last-child dd").first).to_contain_text(
            f"{expected[0]:.3f}"[:4]
        )
        shown = map(float, page.locator(".row dl > :last-child dd").all_text_contents())
        assert list(shown) == pytest.approx(expected[:10], abs=6e-4)


def test_tokens_carry_their_contributions(page, hostile_run):
    linear = next(c for c in hostile_run.dataset().classifiers if c.plugin == "logreg").name
    page.select_option("[name=model]", label=linear)
    row = page.locator(".row").first
    row.locator("summary").click()
    sample = {found.id: found for found in hostile_run.dataset().samples["test"].rows}
    why = sample[row.locator("dd").first.inner_text()].answers[linear].explanation
    expect(row.locator("td:first-child")).to_have_text(list(map(harness.printable, why.tokens)))
    shown = [float(t.replace("−", "-")) for t in row.locator("td:last-child").all_inner_texts()]
    assert shown == pytest.approx(why.scores, abs=max(map(abs, why.scores)) / 100)
    assert why.tokens[why.scores.index(max(why.scores))] in row.locator(".for").all_inner_texts()
    row.locator(".answers button", has_text="guess").click()
    expect(row.locator(".for")).to_have_count(0)


def test_past_its_budget_it_keeps_a_sample_and_says_so(
    hostile_run, answers, visit, tmp_path, monkeypatch
):
    monkeypatch.setattr(explorer, "BUDGET", 4000)
    write_report(hostile_run, harness.Destination(tmp_path, Cache(harness.cache_dir())))
    page = visit(tmp_path / "report.html")
    assert len(page.locator(".explorer script").text_content()) <= 4000
    total = answers.iloc[:, 2:].ne(answers.label, axis=0).any(axis=1).sum()
    wrong = (answers.iloc[:, 2] != answers.label).sum()
    tally = rf"seeded sample of \d+ of the {total} rows .* whole split has {wrong} such rows"
    expect(page.locator(".tally")).to_contain_text(re.compile(tally))
