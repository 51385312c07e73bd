"""The texts as a user's own preprocessing leaves them, which the audit searches for leaks."""

import pytest

from tests.helpers.projects import generated_rows, spy_on_answers

STEP = "def clean(text):\n    open('calls', 'a').write('.')\n    return text[::-1]\n"


@pytest.fixture
def answers(monkeypatch):
    return spy_on_answers(monkeypatch)


def test_every_split_and_trained_on_are_preprocessed_once_and_cause_no_fit(project, answers):
    (project.folder / "step.py").write_text(STEP)
    (project.folder / "seen.csv").write_text("text\nOne two\nThree four\n")
    own = project.toy(preprocess=["lowercase", "step.py:clean"], depends_on=[])
    tables = {"own": own, "plain": {"plugin": "rule", "preprocess": ["lowercase"]}}
    project.run(tables, splits=["test"])
    assert len(project.events("fit")) == 1
    own["trained_on"] = ["seen.csv"]
    project.run(tables, splits=["test"])
    assert not project.log.exists()
    (project.folder / "calls").unlink()
    project.run(tables, splits=["test"])
    assert not (project.folder / "calls").exists()
    assert answers["own"].preprocessed == {
        split: [text[::-1] for text, _ in generated_rows(count, seed)]
        for seed, (split, count) in enumerate({"train": 300, "dev": 100, "test": 200}.items())
    }
    assert answers["own"].preprocessed_trained_on == ["owt eno", "ruof eerht"]
    assert not answers["plain"].preprocessed and not answers["plain"].preprocessed_trained_on
