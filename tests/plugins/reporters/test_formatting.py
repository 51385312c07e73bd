"""The number formats that only reporters use."""

import pytest

from harness_plugins.reporters import formatting


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (formatting.significant_digits(12345.6), "12,300"),
        (formatting.significant_digits(-0.045649), "−0.0456"),
        (formatting.threshold_text(0.9999712), "0.9999712"),
        (formatting.duration(1260), "21 min"),
    ],
)
def test_numbers(shown, expected):
    assert shown == expected
