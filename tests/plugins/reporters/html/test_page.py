"""The report in a real browser."""

import pytest
from playwright.sync_api import expect

import harness

BROKEN_IMAGES = """() => Promise.all([...document.images].map((image) => {
  image.loading = "eager";
  return image.decode().then(() => null, () => image.alt);
})).then((names) => names.filter(Boolean))"""
BAD_LINKS = """() => [...document.links].map((link) => link.getAttribute("href"))
  .filter((href) => document.querySelectorAll(`[id="${href.slice(1)}"]`).length !== 1)"""


def report(results):
    return results.folder / "report.html"


def test_the_first_screen_has_the_answer(hostile_run, visit):
    page, data = visit(report(hostile_run)), hostile_run.dataset()
    ranking = data.rankings["test"]
    expect(page.locator(".answer")).to_have_text(ranking.verdict[0])
    rows = page.locator(".leaderboard:visible tbody tr")
    assert rows.locator("td:first-child a").all_inner_texts() == ranking.order
    for row, name in zip(rows.all(), ranking.order, strict=True):
        score = data.classifier(name).splits["test"].scores["macro_f1"]
        expect(row).to_contain_text(f"{score.value:.3f} [{score.low:.3f}, {score.high:.3f}]")
        expect(row).to_be_in_viewport(ratio=1)
    for kind, text in {
        "failure": "<u>kaput</u>",
        "check": "majority, accuracy at least 0.9",
    }.items():
        expect(page.locator(f"[data-kind={kind}]")).to_contain_text(text)
        expect(page.locator(f"[data-kind={kind}]")).to_be_in_viewport(ratio=1)


def test_a_failure_leads_to_its_traceback(hostile_run, visit):
    page = visit(report(hostile_run))
    page.click("[data-kind=failure] a")
    page.click(".failure summary")
    expect(page.locator(".failure pre")).to_be_in_viewport()
    expect(page.locator(".failure pre")).to_contain_text("in predict")


def test_a_name_opens_its_model_and_the_view_is_kept(hostile_run, visit):
    page = visit(report(hostile_run))
    page.click(".leaderboard:visible a:text-is('majority')")
    expect(page.locator(".model:visible > h3")).to_have_text("majority")
    expect(page.locator(".model:visible > h3")).to_be_in_viewport()
    page.click(".model:visible a:text-is('train')")
    expect(page.locator(".model:visible [data-tag=seen]:visible")).to_be_visible()
    page.click("#d0-models .pills a:text-is('guess')")
    expect(page.locator(".model:visible [aria-current]")).to_have_text("train")


def test_what_a_model_lacks_is_left_out(hostile_run, visit):
    page = visit(report(hostile_run))
    guess = page.locator(".model", has=page.locator("h3:text-is('guess')"))
    linear = page.locator(".model", has_text="Logistic regression")
    assert guess.locator(".tablist a").all_text_contents() == ["test", "dev", "train", "Model card"]
    assert guess.locator("img").count() == 0
    assert "ROC-AUC" not in guess.text_content()
    assert {"Decisions", "Weights", "Sweep"} < set(linear.locator(".tablist a").all_text_contents())
    assert "ROC-AUC" in linear.text_content()


@pytest.mark.parametrize("run", ["hostile_run", "wide_run"])
def test_every_link_has_one_target_and_every_figure_decodes(run, request, visit):
    page = visit(report(request.getfixturevalue(run)))
    assert page.locator("img").count() > 10
    assert page.evaluate(BAD_LINKS) == []
    assert page.evaluate(BROKEN_IMAGES) == []


def test_figures_load_without_scrolling(hostile_run, visit):
    page = visit(report(hostile_run))
    expect(page.locator(".model img:visible").last).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator("img").last).not_to_have_js_property("naturalWidth", 0, timeout=15_000)


def test_hostile_text_stays_text(hostile_run, visit):
    page = visit(report(hostile_run), "#d0-errors?view=any")
    page.click(".explorer .more")
    expect(page.locator(".row")).to_have_count(50)
    assert page.title().startswith(hostile_run.name)
    assert page.evaluate("window.hacked") is None
    assert page.locator("script").count() == 2
    assert page.locator("img:not(figure > img), :is(i, u):not(.plot *)").count() == 0
    shown = page.locator("main").text_content()
    assert "\x1b" not in shown
    assert all(harness.printable(label) in shown for label in hostile_run.dataset().labels)
    texts = {row.id: row.text for row in hostile_run.dataset().samples["test"].rows}
    for row_id, text in page.locator(".row").evaluate_all(
        "rows => rows.map(r => ['dd', '.text'].map(part => r.querySelector(part).textContent))"
    ):
        assert text == harness.printable(texts[row_id])


def test_every_table_is_there_without_javascript(hostile_run, visit):
    page = visit(report(hostile_run), java_script_enabled=False)
    assert page.locator(".leaderboard:visible").count() == 3
    assert page.locator(".matrix:visible").count() == 3 * 3 * 3
    assert page.locator("tr:not(details tr):not(:visible)").count() == 0
    expect(page.locator(".explorer")).to_be_hidden()


@pytest.mark.parametrize("run", ["hostile_run", "wide_run"])
def test_nothing_scrolls_sideways_on_a_phone(run, request, visit):
    page = visit(report(request.getfixturevalue(run)), width=360)
    expect(page.locator(".row").first).to_be_visible()
    page.evaluate("""() => {
      document.querySelectorAll(".panel").forEach((panel) => panel.classList.add("current"));
      document.querySelectorAll("details").forEach((details) => details.open = true);
    }""")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_keyboard_reaches_a_mistake(hostile_run, visit):
    page = visit(report(hostile_run))
    page.locator(".leaderboard:visible td:last-child a").last.press("Enter")
    expect(page.locator("#d0-errors")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.type("CUE1X")
    expect(page.locator(".row").first).to_be_visible()
    expect(page.locator(".row").filter(has_not_text="cue1x")).to_have_count(0)


def test_print_shows_every_model_and_folded_row(wide_run, visit):
    page = visit(report(wide_run))
    classes = page.locator("#d0-m0-0 table", has_text="Precision").locator("tbody tr:visible")
    expect(classes).to_have_count(12)
    page.emulate_media(media="print")
    expect(classes).to_have_count(30)
    expect(page.locator(".model:visible")).to_have_count(4)


def test_many_classes_start_from_the_most_confused(wide_run, visit):
    page, data = visit(report(wide_run)), wide_run.dataset("many")
    confusion = data.classifier(data.rankings["test"].order[0]).splits["test"].breakdown.confusion
    worst = max(cell.count for cell in confusion if cell.truth != cell.predicted)
    panel = page.locator("#d0-m0-0")
    expect(panel.locator("td a").first).to_have_text(str(worst))
    counts = panel.locator(".matrix").first.locator("tr:has(th[scope=row])")
    expect(counts).to_have_count(10)
    for row in counts.all():
        label = row.locator("th").inner_text().split()[0]
        total = sum(map(int, row.locator("td").all_inner_texts()))
        assert total == data.splits["test"].label_counts[label]
    panel.locator("button", has_text="Show all 30").first.click()
    expect(panel.locator("button", has_text="Show fewer")).to_be_visible()


def test_each_dataset_says_what_is_unusual_about_it(wide_run, visit):
    page = visit(report(wide_run))
    expect(page.locator("#overview tbody tr")).to_have_count(3)
    for name, text in {
        "folded": "pooled over 3 cross-validation folds",
        "blind": "unlabelled: predictions only",
        "doomed": "Every classifier failed",
    }.items():
        page.click(f".verdicts a:text-is('{name}')")
        expect(page.locator("main > .tabs > .panel:visible")).to_contain_text(text)


@pytest.mark.parametrize(
    ("splits", "verdict"),
    [(["test"], "has macro_f1 1.000"), (["blind"], "predictions but no scores")],
)
def test_a_run_with_no_mistakes_has_no_explorer(splits, verdict, tmp_path, visit):
    (tmp_path / "test.csv").write_text("text,label\none,a\ntwo,b\nthree,a\n")
    (tmp_path / "blind.csv").write_text("text\nfour\nfive\nsix\n")
    (tmp_path / "said.txt").write_text("a\nb\na\n")
    test, blind, said = (str(tmp_path / name) for name in ("test.csv", "blind.csv", "said.txt"))
    suite = {
        "splits": splits,
        "datasets": {"files": {"test": test, "splits": {"blind": blind}}},
        "classifiers": {"predictions": {"test": said, "splits": {"blind": said}}},
    }
    page = visit(report(harness.run(suite, out=tmp_path / "out", jobs=1, progress=False)))
    expect(page.locator(".answer")).to_contain_text(verdict)
    assert page.locator(".explorer").count() == 0
    assert page.evaluate(BAD_LINKS) == []
