"""The notes that warn of a probable mistake in a suite."""

import numpy as np
import pytest

from harness import Dataset, Split, Traits
from harness.contract.predicted import Predicted
from tests.helpers.scenes import analysed, answers


def test_swapped_labels_are_noticed_where_the_model_is_no_better_than_the_majority(project):
    rows = [(f"row {at}", "good" if at % 4 else "bad") for at in range(400)]
    project.write_split("test", rows)
    swapped = [
        "bad" if (label == "good") == bool(at % 5) else "good" for at, (_, label) in enumerate(rows)
    ]
    (project.folder / "p.txt").write_text("\n".join(swapped))
    results = project.run({"theirs": {"plugin": "predictions", "test": "p.txt"}})
    (note,) = results.dataset().classifier("theirs").notes
    assert "mapped wrongly" in note and "from 0.200 to 0.800" in note


@pytest.mark.parametrize(("classes", "rows"), [(2, 20), (4, 20), (10, 50), (30, 100)])
def test_answers_at_random_seldom_look_wrongly_mapped(classes, rows):
    names = [f"class {code}" for code in range(classes)]
    test = Split([f"row {at}" for at in range(rows)], [names[at % classes] for at in range(rows)])
    dataset, rng = Dataset(labels=names, splits={"test": test}), np.random.default_rng(0)
    fixed = Traits(trains=False)
    models = {
        f"m{number}": answers(fixed, test=Predicted(rng.integers(classes, size=rows)))
        for number in range(20)
    }
    result = analysed(dataset, models, audit={"near_duplicates": False, "find_slices": False})
    assert sum("mapped wrongly" in " ".join(model.notes) for model in result.classifiers) <= 1
