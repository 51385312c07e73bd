"""A slice that cannot select rows is refused before the run."""

import pytest

from harness import Split, UserError
from tests.helpers.scenes import LABELS, dataset_of, validated

SMALL = Split(["fine", "awful"], list(LABELS), columns={"stars": ["1", "2"]})


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({}, "give a `pattern`"),
        ({"pattern": "("}, "not a regular expression"),
        ({"pattern": "\bword"}, "single quotes"),
        ({"min_words": 5, "max_words": 2}, "no row can match"),
        ({"value": "x"}, "needs the `column`"),
        ({"column": "star"}, "keeps no column 'star'. Did you mean 'stars'"),
        ({"column": "stars", "value": 7}, "stars is never '7'"),
        ({"pattern": "a", "datasets": ["dat"]}, "Did you mean 'data'"),
    ],
)
def test_a_bad_slice_is_refused_by_name(rule, message):
    with pytest.raises(UserError, match=f"slices.mine.*{message}"):
        validated(dataset_of(test=SMALL), slices={"mine": rule})
