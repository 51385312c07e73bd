import pytest

import harness.testing


@pytest.mark.parametrize("check", harness.testing.checks_for("vader"), ids=str)
def test_conforms(check):
    check()
