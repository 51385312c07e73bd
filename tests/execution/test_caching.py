"""The cache answers exactly when nothing that matters has changed."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.support.cache import Cache
from tests.helpers.projects import TOYS, cli, generated_rows


def test_an_unchanged_run_does_no_work_and_an_added_classifier_runs_alone(project):
    first = project.run({"a": project.toy()})
    project.events("fit")
    second = project.run({"renamed": project.toy(smoothing=1.0)})
    assert not project.log.exists()
    assert second.dataset().classifiers[0].cost.cached
    assert not first.dataset().classifiers[0].cost.cached
    assert second.predictions("renamed").equals(first.predictions("a"))
    project.run({"a": project.toy(), "b": project.toy(smoothing=2)})
    assert len(project.events("fit")) == 1


@pytest.mark.parametrize("change", ["option", "seed", "train", "source", "preprocess", "no cache"])
def test_what_can_change_a_fit_causes_another(project, change):
    plugin = shutil.copy(TOYS, project.folder)
    toy, settings, options = project.toy(noise=0.1), {"seeds": [0], "plugins": [str(plugin)]}, {}
    project.run({"toy": toy}, **settings)
    project.events("fit")
    match change:
        case "option":
            toy["smoothing"] = 0.5
        case "seed":
            settings["seeds"] = [1]
        case "train":
            project.write_split("train", generated_rows(300, 77))
        case "source":
            (project.folder / "toys.py").write_text(TOYS.read_text() + "\nEDITED = True\n")
        case "preprocess":
            toy["preprocess"] = ["lowercase"]
        case "no cache":
            options = {"cache": False}
    project.run({"toy": toy}, options, **settings)
    assert len(project.events("fit")) == 1


def test_new_test_rows_are_predicted_by_the_saved_model(project):
    project.run({"toy": project.toy()})
    project.events("fit")
    project.write_split("test", generated_rows(50, 8))
    project.run({"toy": project.toy()})
    assert [event["predict"] for event in project.events("predict")] == [50]


def test_a_file_edited_under_one_name_is_another_model(project):
    scores = []
    for cue in ("up", "w1"):
        (project.folder / "cue.txt").write_text(cue)
        scores.append(project.run({"rule": {"words": "cue.txt"}}).leaderboard.accuracy[0])
    assert scores[0] > scores[1] + 0.1


def test_code_that_declares_nothing_is_cached_only_with_depends_on(project):
    weights = project.folder / "weights.txt"
    weights.write_text("1")

    def fits(**options):
        project.run({"opaque": project.toy(plugin="opaque", **options)})
        return len(project.events("fit"))

    assert [fits(), fits()] == [1, 1]
    assert [fits(depends_on=["weights.txt"]), fits(depends_on=["weights.txt"])] == [1, 0]
    weights.write_text("2")
    assert fits(depends_on=["weights.txt"]) == 1


def test_damaged_entries_are_computed_again(project):
    expected = project.run({"toy": project.toy()})
    for file in (project.folder / ".cache/entries").rglob("[!.]*"):
        if file.is_dir():
            continue
        content = bytearray(file.read_bytes())
        content[-1] ^= 1
        file.write_bytes(content)
    again = project.run({"toy": project.toy()})
    assert again.metrics.equals(expected.metrics)
    assert again.predictions("toy").equals(expected.predictions("toy"))


def test_the_cache_command_prunes_only_what_is_ours(project):
    project.run({"toy": project.toy()})
    theirs = project.folder / ".cache/models/theirs.txt"
    theirs.parent.mkdir()
    theirs.write_text("keep")
    assert "Removed 0 entries" in cli("cache", "--prune").stdout
    assert cli("cache", "--prune", "--days", "0").stdout.splitlines()[-1].split()[1] == "0"
    assert theirs.exists()


def test_help_imports_nothing_heavy():
    code = "import sys, harness.cli; print({'numpy', 'pydantic', 'pluggy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_per_text_computes_each_text_once_in_any_company(tmp_path):
    asked = []

    def compute(texts):
        asked.extend(texts)
        return np.array([[len(text), ord(text[0])] for text in texts])

    context = harness.Context(("a", "b"), cache=Cache(tmp_path))
    rng = np.random.default_rng(0)
    for _ in range(6):
        texts = [chr(97 + n % 26) * n for n in rng.integers(1, 60, 25)]
        assert context.per_text("key", texts, compute).tolist() == [
            [len(text), ord(text[0])] for text in texts
        ]
    assert len(asked) == len(set(asked))


VALUES = st.recursive(st.text("ab", max_size=2) | st.integers(0, 2) | st.none(), st.lists)


@given(VALUES, VALUES)
def test_digests_are_equal_only_for_equal_values(first, second):
    assert (harness.digest(first) == harness.digest(second)) == (first == second)
    assert harness.digest(["ab", "c"]) != harness.digest(["a", "bc"])


def test_source_digest_follows_lazy_relative_imports(tmp_path):
    (tmp_path / "main.py").write_text("def build():\n    from .net import Net\n")
    digests = set()
    for net, unrelated in [("Net = 1", ""), ("Net = 1", "x = 1"), ("Net = 2", "x = 1")]:
        (tmp_path / "net.py").write_text(net)
        (tmp_path / "unrelated.py").write_text(unrelated)
        digests.add(harness.source_digest(tmp_path / "main.py"))
    assert len(digests) == 2


def test_a_folders_digest_follows_links_but_not_round_in_circles(tmp_path):
    (tmp_path / "v1").mkdir()
    (tmp_path / "model").mkdir()
    (tmp_path / "model/current").symlink_to("../v1")
    (tmp_path / "v1/again").symlink_to("../model")
    digests = set()
    for weights in ("1", "2"):
        (tmp_path / "v1/weights").write_text(weights)
        digests.add(harness.digest(tmp_path / "model"))
    assert len(digests) == 2


def test_a_live_function_is_another_model_once_its_file_is_edited(project):
    script = (
        "import harness, mine; print(harness.run('suite.toml', progress=False, classifiers={'m': "
        "{'plugin': 'python', 'object': mine.f, 'depends_on': []}}).predictions('m').prediction[0])"
    )
    project.suite({"rule": {}})
    for answer in ("good", "bad"):
        (project.folder / "mine.py").write_text(f"def f(texts): return ['{answer}'] * len(texts)")
        assert (
            subprocess.check_output([sys.executable, "-B", "-c", script]).decode().strip() == answer
        )


def test_an_unchanged_run_of_torch_models_imports_no_torch(project):
    models = {"embedding": {}, "ablstm": {"seeds": [0], "epochs": 1}}
    suite = project.suite(models, reporters=["html", "cards", "markdown", "csv"])
    assert harness.run(suite, progress=False).status == 0
    done = cli("run", suite, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "numpy" in imported
    assert not imported & {"torch", "transformers", "sklearn", "matplotlib"}


@pytest.mark.parametrize(
    ("file", "counts"),
    [(".env", True), (".config/cue", True), (".git/HEAD", False), (".venv/pyvenv.cfg", False)],
)
def test_a_folders_digest_covers_hidden_files_but_not_those_of_tools(tmp_path, file, counts):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    digests = set()
    for content in ("1", "2"):
        (tmp_path / file).write_text(content)
        digests.add(harness.digest(tmp_path))
    assert len(digests) == (2 if counts else 1)


def test_a_hidden_file_edited_in_a_depends_on_folder_is_another_model(project):
    (project.folder / "kit").mkdir()
    (project.folder / "m.py").write_text(
        "def f(texts): return [open('kit/.a').read()] * len(texts)"
    )
    for label in ("good", "bad"):
        (project.folder / "kit/.a").write_text(label)
        results = project.run(
            {"m": {"plugin": "python", "object": "m.py:f", "depends_on": ["kit"]}}
        )
        assert set(results.predictions("m").prediction) == {label}


def test_code_edited_during_a_run_does_not_answer_under_the_old_key(project):
    (project.folder / "b.py").write_text("def f(texts): return ['good'] * len(texts)\n")
    (project.folder / "a.py").write_text(
        "def f(texts):\n    open('b.py', 'a').write('#')\n    return ['bad'] * len(texts)"
    )
    tables = {name: {"plugin": "python", "object": f"{name}.py:f"} for name in "ab"}
    failure = project.run(tables, {"jobs": 1}).dataset().classifier("b").failure
    assert failure.message == "b.py changed during the run. Run it again."
