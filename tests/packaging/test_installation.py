"""The package works once installed, away from the checkout."""

import shutil
import subprocess
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest

from tests.helpers.checkout import OFFLINE, PIP, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"]


def shipped_files():
    return {
        f"{package}/{path.relative_to(ROOT / folder).as_posix()}"
        for package, folder in FOLDERS.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the working tree."""
    folder = tmp_path_factory.mktemp("source")
    for name in FOLDERS.values():
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *arguments], check=True)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, source], check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert names == shipped_files()


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_quickstart_runs_in_an_empty_folder(origin, wheel, source, workdir, tmp_path_factory):
    # The new environment borrows our libraries by path, which leaves out the editable install.
    home = tmp_path_factory.mktemp("environment")
    venv.create(home)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(home)}))
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = home / "bin/python"
    target = wheel if origin == "wheel" else f"git+{source.as_uri()}"
    subprocess.run(
        [python, *PIP[1:], "install", "--ignore-installed", *OFFLINE, target], check=True
    )
    where = subprocess.check_output([python, "-c", "import harness; print(harness.__file__)"])
    assert str(home) in where.decode()
    subprocess.run([home / "bin/harness", "run", "quickstart"], check=True)
    assert "handnet" in (workdir / "reports/quickstart/report.html").read_text()
