"""The notes that warn of a probable mistake in a suite."""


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
