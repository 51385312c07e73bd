"""Fills the templates, and puts the styles, scripts and figures inside the page."""

import base64
import hashlib
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

import harness
from harness import printable, wording
from harness.results import Results, RunComparison

from .. import document, formatting
from ..content import audit, card, comparison, diagnostics, model, provenance, scores
from . import explorer, grids, plots
from .chart import Chart

HERE = Path(__file__).parent
MAX_CHANGES = 200


def report_page(results: Results, destination: harness.Destination) -> str:
    return _render(
        "report.html.j2",
        styles=["base.css", "tables.css", "report.css", "explorer.css"],
        scripts=["page.js", "tokens.js", "explorer.js"],
        results=results,
        image=partial(_image, destination),
        pack=partial(explorer.pack, budget=explorer.BUDGET // len(results.datasets)),
    )


def comparison_page(compared: RunComparison) -> str:
    return _render(
        "comparison.html.j2",
        styles=["base.css", "tables.css"],
        scripts=["page.js"],
        compared=compared,
        changes=comparison.comparison_blocks(compared, MAX_CHANGES),
    )


def _render(template: str, styles: list[str], scripts: list[str], **values: Any) -> str:
    style, script = (
        "\n".join((HERE / "assets" / name).read_text("utf-8") for name in names)
        for names in (styles, scripts)
    )
    script_digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = _environment().get_template(template)
    return page.render(
        style=Markup(style), script=Markup(script), script_digest=script_digest, **values
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_template_source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        finalize=_printable,
    )
    modules = (audit, card, diagnostics, document, explorer, grids, plots, provenance, scores)
    environment.globals |= {module.__name__.rpartition(".")[2]: module for module in modules}
    environment.globals |= {"fmt": formatting, "wording": wording, "details": model, "zip": zip}
    environment.globals["version"] = harness.__version__
    environment.filters["predicted_label"] = formatting.predicted_label
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment


def _template_source(name: str) -> str:
    """Without its indentation, which would be repeated in thousands of table cells."""
    lines = (HERE / "templates" / name).read_text("utf-8").splitlines()
    return "\n".join(line.lstrip() for line in lines)


def _printable(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def _image(destination: harness.Destination, chart: Chart) -> Markup:
    """The chart as a data URL. matplotlib is imported only for one that is not in the cache."""

    def draw() -> bytes:
        from .drawing import draw

        return quote(draw(chart).replace(b"'", b"&apos;"), safe=' /:;=,()<>"').encode()

    svg = destination.remember(harness.digest(_drawing_digest(), repr(chart)), draw)
    # It holds no apostrophe or ampersand, so it is safe between apostrophes.
    return Markup(f"data:image/svg+xml,{svg.decode()}")


@cache
def _drawing_digest() -> str:
    return harness.source_digest(HERE / "drawing.py")
