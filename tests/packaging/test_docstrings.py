"""Every public function and method documents its parameters."""

import importlib
import inspect
import re

import pytest

MODULES = [
    "harness",
    "harness.reading",
    "harness.results",
    "harness.splitting",
    "harness.stats",
    "harness.testing",
    "harness.wording",
]


def public_objects(module):
    """The names in `__all__` or, without one, those that the module or its package defines."""
    if hasattr(module, "__all__"):
        return [getattr(module, name) for name in module.__all__]
    return [
        value
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", "").startswith(module.__name__)
    ]


def public_functions(module):
    for value in public_objects(module):
        members = inspect.getmembers(value) if inspect.isclass(value) else [("", value)]
        for name, member in members:
            function = inspect.unwrap(member) if callable(member) else None
            if (
                inspect.isroutine(function)
                and (getattr(function, "__module__", None) or "").startswith("harness.")
                and not name.startswith("_")
                and function.__name__ != "<lambda>"  # The default of a field, not a method.
            ):
                yield function


def parameters(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


def documented(function):
    section = (inspect.getdoc(function) or "").partition("Args:\n")[2].partition("\n\n")[0]
    return re.findall(r"^    \*{0,2}(\w+): \S", section, re.MULTILINE)


@pytest.mark.parametrize("name", MODULES)
def test_the_args_section_lists_exactly_the_parameters(name):
    functions = list(public_functions(importlib.import_module(name)))
    assert functions
    faulty = [
        f"{function.__module__}.{function.__qualname__}"
        for function in functions
        if sorted(documented(function)) != sorted(parameters(function))
    ]
    assert not faulty, "\n".join(faulty)
