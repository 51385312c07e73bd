"""The examples run as the docs say."""

import os
import shutil
import subprocess
import sys

import pytest
from sklearn.metrics import cohen_kappa_score

import harness
from tests.helpers.checkout import OFFLINE, PIP, ROOT
from tests.helpers.projects import cli


@pytest.fixture
def example(workdir):
    return lambda name: shutil.copytree(ROOT / "examples" / name, workdir, dirs_exist_ok=True)


def accuracies(folder):
    return harness.load(folder).leaderboard.set_index("classifier").accuracy


def test_own_predictions(example):
    example("own-predictions")
    assert cli("splits", "quickstart").returncode == 0
    subprocess.run([sys.executable, "their_system.py"], check=True)
    assert cli("run", "suite.toml").returncode == 0
    assert accuracies("reports/own-predictions")["theirs"] > 0.7
    assert not harness.load("reports/own-predictions").dataset().rankings["test"].unverified


def test_own_model(example):
    example("own-model")
    assert cli("run", "suite.toml").returncode == 0
    scores = accuracies("reports/own-model")
    assert scores["naive_bayes"] > scores["rule"] > 0.55


def test_the_vader_package_installs_conforms_and_runs(example, tmp_path_factory):
    folder, site = example("harness-vader"), tmp_path_factory.mktemp("site")
    subprocess.run([*PIP, "install", *OFFLINE, "--target", site, folder], check=True)
    (folder / "harness_vader.py").unlink()
    environment = os.environ | {"PYTHONPATH": str(site)}
    subprocess.run([sys.executable, "-m", "pytest", "test_vader.py"], env=environment, check=True)
    assert cli("run", "suite.toml", PYTHONPATH=str(site)).returncode == 0
    results = harness.load("reports/vader")
    rows = results.predictions("vader").query("split == 'test'")
    kappa = results.dataset().classifier("vader").splits["test"].scores["kappa"]
    assert kappa.value == pytest.approx(cohen_kappa_score(rows.label, rows.prediction))
    assert kappa.low < kappa.value < kappa.high
    assert 0 < results.dataset().rankings["test"].pairs[0].p_value <= 1
