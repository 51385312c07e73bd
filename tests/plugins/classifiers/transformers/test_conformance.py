import pytest

from harness.testing import CHECKS, checks_for

SETTINGS = {
    "transformer": ({}, {}),
    "embedding": ({"head": False}, {}),
    "finetune": ({"head": False}, {"epochs": 1}),
    "zero_shot": ({"labels": ("entailment", "not_entailment")}, {}),
}


@pytest.fixture(scope="module", params=SETTINGS)
def checks(request, tiny):
    checkpoint, options = SETTINGS[request.param]
    found = checks_for(request.param, model=str(tiny("bert", **checkpoint)), **options)
    return {check.function: check for check in found}


@pytest.mark.parametrize("function", CHECKS)
def test_conforms(function, checks):
    checks[function]()
