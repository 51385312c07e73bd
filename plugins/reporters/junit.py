"""`junit.xml`, which CI systems show as tests: a case for each classifier and each check."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import harness
from harness.results import DatasetComparison, DatasetResult, RunComparison

# XML cannot hold these even escaped, and `harness.printable` leaves them.
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def write(results: harness.Results, destination: harness.Destination) -> None:
    suites = [_suite(data.name, _run_cases(data)) for data in results.datasets]
    _save(results.name, suites, destination.folder / "junit.xml")


def write_comparison(comparison: RunComparison, destination: harness.Destination) -> None:
    suites = [_suite(data.name, _comparison_cases(data)) for data in comparison.datasets]
    # A comparison is written beside the new run's own junit.xml.
    _save("comparison", suites, destination.folder / "junit-comparison.xml")


def _run_cases(data: DatasetResult) -> Iterator[Element]:
    for model in data.classifiers:
        case = _case(data.name, model.name, "runs")
        if failure := model.failure:
            _add(case, "error", failure.message, failure.traceback)
        yield case
    for check in data.diagnostics.checks:
        case = _case(data.name, check.classifier, check.name)
        _add(case, "system-out" if check.passed else "failure", check.message)
        yield case


def _comparison_cases(data: DatasetComparison) -> Iterator[Element]:
    name = f"{data.metric} has not regressed on {data.split}"
    for classifier, reason in data.failed.items():
        case = _case(data.name, classifier, name)
        _add(case, "error", reason)
        yield case
    for change in data.classifiers:
        case = _case(data.name, change.name, name)
        _add(case, "failure" if change.outcome == "regressed" else "system-out", change.verdict)
        yield case


def _text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", harness.printable(text))


def _case(dataset: str, classifier: str, name: str) -> Element:
    return Element("testcase", classname=_text(f"{dataset}.{classifier}"), name=_text(name))


def _add(case: Element, tag: str, message: str, detail: str = "") -> None:
    attributes = {} if tag == "system-out" else {"message": _text(message)}
    SubElement(case, tag, attributes).text = _text(detail or message)


def _suite(name: str, children: Iterable[Element], tag: str = "testsuite") -> Element:
    suite = Element(tag, name=_text(name))
    suite.extend(list(children))
    for total, counted in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
        suite.set(total, str(len(list(suite.iter(counted)))))
    return suite


def _save(name: str, suites: list[Element], path: Path) -> None:
    tree = ElementTree(_suite(name, suites, "testsuites"))
    indent(tree)
    tree.write(path, encoding="utf-8", xml_declaration=True)


@harness.hookimpl
def harness_reporters() -> list[harness.Reporter]:
    summary = "junit.xml, with a test case for each classifier and each check."
    return [harness.Reporter("junit", summary, write, write_comparison, default=True)]
