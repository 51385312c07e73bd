"""File names for any text."""

import re
import zlib

from hypothesis import example, given
from hypothesis import strategies as st

import harness

NAMES = st.builds(str.__mul__, st.text("a./ é好𠮷", min_size=1, max_size=4), st.integers(1, 70))


def format_1_name(name):
    """The names of the files in stored runs."""
    safe = re.sub(r"[^\w.-]", "_", name)[:60].strip(".")
    return safe if safe == name else f"{safe}-{zlib.crc32(name.encode()):08x}"


@given(st.lists(NAMES, min_size=1, max_size=2), st.sampled_from(["", ".md", ".parquet"]))
@example(["𠮷" * 61], "")
@example(["𠮷" * 61], ".parquet")
@example(["好" * 60, "好" * 60], ".md")
def test_a_name_fits_in_255_bytes_and_changes_only_if_it_did_not(names, suffix):
    name = harness.file_name(*names, suffix=suffix)
    assert len(name.encode()) <= 255
    assert name.endswith(suffix)
    assert name != harness.file_name(names[0] + "a", *names[1:], suffix=suffix)
    stored = ".".join(map(format_1_name, names)) + suffix
    assert name == stored or len(stored.encode()) > 255


def test_long_chinese_names_run_and_open_again(project):
    models, split = ["分类器" * 25, "𠮷" * 70], "测试集" * 25
    project.write_split("blind", [("up1 w2",), ("down1 w3",)], header=["text"])
    project.data["splits"] = {split: project.data.pop("blind")}
    classifiers = {name: {"plugin": "majority"} for name in models}
    results = project.run(classifiers, splits=["test", split], reporters=["csv", "cards"])
    assert len(list(results.folder.glob("submissions/data/*.csv"))) == 2
    assert all(len(harness.load(results.folder).predictions(name)) == 202 for name in models)
