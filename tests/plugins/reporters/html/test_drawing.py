"""Charts as SVG, and their cache."""

import subprocess
import sys
from xml.etree import ElementTree

import harness
from harness_plugins.reporters.html.chart import Axis, Chart, Series
from harness_plugins.reporters.html.drawing import draw


def test_a_figure_keeps_names_as_they_are():
    names = ["$x^$ <b>&'\"", "0.12345 M L: 好", "\x1b[31m"]
    series = [Series(name, [1, 2], [0, place]) for place, name in enumerate(names)]
    svg = draw(Chart("", Axis("x"), Axis("y"), series, direct_labels=True))
    texts = {node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")}
    assert set(map(harness.printable, names)) < texts


def test_a_figure_does_not_depend_on_the_one_before():
    def chart(height):
        return Chart("", Axis("x", (0, 1)), Axis("y", (0, 1)), [Series("", [0, 1], [0, height])])

    first, other, again = draw(chart(0.3)), draw(chart(0.9)), draw(chart(0.3))
    assert first == again != other


def test_an_unchanged_report_is_the_same_and_needs_no_matplotlib(hostile_run, tmp_path):
    script = (
        "import pathlib, sys, harness, harness.support.cache\n"
        "import harness_plugins.reporters.html as html\n"
        "cache = harness.support.cache.Cache(harness.cache_dir())\n"
        "destination = harness.Destination(pathlib.Path(sys.argv[2]), cache)\n"
        "html.write_report(harness.load(sys.argv[1]), destination)\n"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, hostile_run.folder, tmp_path], check=True)
    before, after = (folder / "report.html" for folder in (hostile_run.folder, tmp_path))
    assert after.read_bytes() == before.read_bytes()
