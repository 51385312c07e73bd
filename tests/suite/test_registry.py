"""The plugin manager behaves as pluggy's users expect."""

from dataclasses import replace

import pytest

import harness
from harness.suite.registry import Registry
from tests.helpers.projects import cli


@pytest.fixture
def register():
    plugins = []

    def add(plugin):
        plugins.append(plugin)
        harness.plugin_manager.register(plugin)

    yield add
    for plugin in plugins:
        harness.plugin_manager.unregister(plugin)


def offering(name, **options):
    class Plugin:
        @harness.hookimpl(**options)
        def harness_perturbations(self):
            return [harness.Perturbation(name, "", lambda text, _: text + "!")]

    return Plugin()


class Constant(harness.Classifier):
    def predict(self, texts):
        return ["good"] * len(texts)


class OffersConstant:
    @harness.hookimpl
    def harness_classifiers(self):
        traits = harness.Traits(trains=False, fingerprint="")
        return [harness.ClassifierPlugin("constant", "", Constant, traits=traits)]


def test_a_plugin_registered_by_a_test_runs_until_it_is_unregistered(project):
    plugin = OffersConstant()
    harness.plugin_manager.register(plugin)
    try:
        results = project.run({"constant": {}})
    finally:
        harness.plugin_manager.unregister(plugin)
    assert set(results.predictions("constant").prediction) == {"good"}
    assert not {"constant", "toy"} & Registry.load().classifiers.keys()


def test_tryfirst_and_trylast_order_the_results(register):
    register(offering("first", tryfirst=True))
    register(offering("last", trylast=True))
    names = list(Registry.load().perturbations)
    assert (names[0], names[-1]) == ("first", "last")
    assert "typos" in names


def test_a_wrapper_sees_and_changes_what_every_plugin_offers(register):
    class Wrapper:
        @harness.hookimpl(wrapper=True)
        def harness_metrics(self):
            offered = [metric for metrics in (yield) for metric in metrics]
            return [[replace(m, summary="Wrapped.") for m in offered if m.name != "ece"]]

    register(Wrapper())
    registry = Registry.load()
    assert "ece" not in registry.metrics
    assert registry.metrics["accuracy"].summary == "Wrapped."
    assert str(registry.sources("metrics", "accuracy")[-1]) == __file__


def test_a_blocked_entry_point_is_not_loaded():
    harness.plugin_manager.set_blocked("handnet")
    try:
        assert "handnet" not in Registry.load().classifiers
    finally:
        harness.plugin_manager.unblock("handnet")
    assert "handnet" in Registry.load().classifiers


def test_two_plugins_of_one_name_are_an_error(register):
    register(offering("typos"))
    with pytest.raises(harness.UserError, match=r"Two perturbations are named 'typos'.*test_regi"):
        Registry.load()


def install(folder, source):
    """Lays out a distribution as pip would."""
    (folder / "theirs-1.dist-info").mkdir()
    (folder / "theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    (folder / "theirs-1.dist-info/entry_points.txt").write_text("[harness]\ntheirs = theirs\n")
    (folder / "theirs.py").write_text(source)


def test_a_broken_plugin_stops_only_a_suite_that_wants_it(project):
    install(project.folder, "import not_installed")
    assert cli("run", project.suite({"rule": {}}), PYTHONPATH=".").returncode == 0
    done = cli("run", project.suite({"theirs": {}}), PYTHONPATH=".")
    assert done.returncode == 2 and "not_installed" in done.stderr


def test_two_plugins_with_one_name_are_both_named(project):
    (project.folder / "twin.py").write_text(
        "import harness\n@harness.hookimpl\ndef harness_classifiers():\n"
        "    return [harness.ClassifierPlugin('majority', '', harness.Classifier)]"
    )
    with pytest.raises(harness.UserError, match=r"majority\.py and one from .*twin\.py"):
        project.run({"majority": {}}, plugins=["twin.py"])
