"""The docs agree with the code."""

import pkgutil
import re
import subprocess
import sys
import tomllib

import pytest

import harness
from harness import testing
from harness.contract import hookspecs
from harness.suite.catalogue import options_of
from harness.suite.loading import bundled_suites, load_suite
from harness.suite.registry import Registry
from harness.suite.schema import CommonOptions, Settings
from tests.helpers.checkout import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_and_blocks_match_their_files(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), anchor
    for file, shown in re.findall(r"<!-- (\S+) -->\n```\w+\n(.*?)```", text, re.DOTALL):
        assert shown == (ROOT / file).read_text()
    for block in blocks(page, "toml"):
        assert tomllib.loads(block)


def test_the_reference_is_current():
    generated = subprocess.check_output([sys.executable, ROOT / "docs/reference.py"], text=True)
    assert generated == (ROOT / "docs/reference.md").read_text(), "Run `make docs`."


def test_every_option_has_a_description_and_a_name_of_its_own():
    registry = Registry.load()
    assert not [module for module in registry.broken if module.startswith("harness_plugins.")]
    plugins = [*registry.datasets.values(), *registry.classifiers.values()]
    # Whatever else is installed is not ours to judge.
    ours = [p.options for p in plugins if p.options.__module__.startswith("harness_plugins.")]
    for model in (Settings, CommonOptions, *ours):
        assert [option.name for option in options_of(model) if not option.description] == []
    for plugin in registry.classifiers.values():
        assert not plugin.options.model_fields.keys() & CommonOptions.model_fields.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_dotted_name_exists(page):
    for name in re.findall(r"(?<![\w./-])harness(?:\.\w+)+", page.read_text()):
        pkgutil.resolve_name(name)


def test_every_hook_and_check_is_documented():
    text = (ROOT / "docs/plugins.md").read_text()
    hooks = [name for name in vars(hookspecs) if name.startswith("harness_")]
    for name in (*hooks, *(check.__name__ for check in testing.CHECKS)):
        assert f"`{name}`" in text


@pytest.mark.parametrize("name", bundled_suites())
def test_a_bundled_suite_is_valid_and_described(name):
    assert load_suite(name).settings.description


def test_the_hooks_in_the_plugin_page_work(workdir):
    hooks = [b for b in blocks(ROOT / "docs/plugins.md", "python") if b.startswith("@harness")]
    (workdir / "mine.py").write_text("\n".join(["import harness", *hooks]))
    results = harness.run(
        plugins=["mine.py"],
        datasets={"tiny": {}},
        classifiers=["majority"],
        behaviour={"signed": {}},
        reporters=["board"],
    )
    assert [test.name for test in results.dataset().diagnostics.behaviour] == ["signed"]
    assert "majority" in (results.folder / "board.json").read_text()


def test_the_registration_in_the_plugin_page_works(workdir):
    (block,) = [b for b in blocks(ROOT / "docs/plugins.md", "python") if "plugin_manager" in b]
    (workdir / "test_mine.py").write_text(block)
    subprocess.run([sys.executable, "-m", "pytest", "test_mine.py"], check=True)


def test_the_python_in_the_results_page_runs(workdir):
    scope = {}
    for block in blocks(ROOT / "docs/results.md", "python"):
        exec(block, scope)
    assert set(scope["results"].leaderboard.classifier) == {"svm", "logreg"}
