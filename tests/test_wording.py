"""The phrases and number formats that every part shares."""

import pytest

from harness import wording
from harness.results import Estimate

DIFFERENCE = Estimate(value=0.5, low=-0.1, high=1)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (wording.counted(1, "row"), "1 row"),
        (wording.counted(1821, "class", "classes"), "1,821 classes"),
        (wording.series([]), ""),
        (wording.series(["a"]), "a"),
        (wording.series(["a", "b", "c"], "or"), "a, b or c"),
        (wording.shorten("abcdef", 4), "abc…"),
        (wording.number(None), "undefined"),
        (wording.number(-1234.5, 1), "−1,234.5"),
        (wording.number(-0.00001, signed=True), "0.0000"),
        (wording.number(0.00001, signed=True), "0.0000"),
        (wording.percent(0), "0%"),
        (wording.percent(0.344), "34%"),
        (wording.percent(0.0421), "4.2%"),
        (wording.percent(0.0996), "10%"),
        (wording.percent(0.344, 1), "34.4%"),
        (wording.interval(DIFFERENCE, 2), "95% interval -0.10 to 1.00"),
        (wording.interval(Estimate(value=1)), "no interval"),
        (wording.with_interval(DIFFERENCE, 1, signed=True), "+0.5 (95% interval -0.1 to +1.0)"),
        (wording.with_interval(Estimate(value=1)), "1.0000"),
        (wording.bounds(DIFFERENCE, 2), "[−0.10, 1.00]"),
        (wording.bounds(Estimate()), ""),
        (wording.p_value(0.0004), "< 0.001"),
        (wording.p_phrase(0.0004), "p < 0.001"),
        (wording.p_phrase(0.03), "p = 0.030"),
    ],
)
def test_phrases(shown, expected):
    assert shown == expected
