import datasets
import pytest

from harness import UserError
from harness.suite.datasets import load_dataset
from tests.helpers.saving import LABELS, ROWS, TEXTS, as_csv, load, rows_in, write

# Not in alphabetical order, so that a reader that sorts the names fails.
FEATURES = datasets.Features(
    sentence=datasets.Value("string"), mood=datasets.ClassLabel(names=["positive", "negative"])
)


def part(labels=(0, 1) * 4):
    return datasets.Dataset.from_dict({"sentence": TEXTS, "mood": list(labels)}, FEATURES)


@pytest.fixture(autouse=True)
def offline(workdir, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", workdir / "hf")


def test_a_saved_dataset_with_class_names_and_withheld_labels():
    parts = {"test": part([-1] * 8), "train": part(), "validation": part().select([3, 0])}
    datasets.DatasetDict(parts).save_to_disk("saved")
    data = load_dataset("huggingface", path="saved")
    assert (data.labels, data.aliases) == (
        ("positive", "negative"),
        {"0": "positive", "1": "negative"},
    )
    assert (rows_in(data, "train"), rows_in(data, "dev")) == (ROWS, [ROWS[3], ROWS[0]])
    assert data.splits["test"].labels is None
    chosen = load_dataset("huggingface", path="saved", splits={"test": "validation"})
    assert {name: len(split) for name, split in chosen.splits.items()} == {"test": 2}
    with pytest.raises(UserError, match="Did you mean 'validation'"):
        load_dataset("huggingface", path="saved", splits={"dev": "validaton"})


def test_a_lone_split_is_divided_and_its_names_can_be_changed():
    part().save_to_disk("saved")
    data = load_dataset("huggingface", path="saved", labels={"positive": "good"}, folds=2)
    assert (data.labels, sorted(data.folds)) == (("good", "negative"), [0] * 4 + [1] * 4)


def test_a_folder_of_data_files(workdir):
    for name in ("train", "validation", "test"):
        write(workdir / "rows" / f"{name}.csv", as_csv())
    assert rows_in(load_dataset("huggingface", path="rows")) == ROWS


@pytest.mark.parametrize("names", [["train"], ["train-0", "train-1"]])
def test_csv_cells_stay_as_they_are_written(workdir, names):
    rows = [("007", "None"), ("NA", "01"), ("1e3", "None"), ("null", "01")]
    for name in (*names, "dev", "test"):
        write(workdir / "rows" / f"{name}.csv", as_csv(rows))
    assert rows_in(load_dataset("huggingface", path="rows")) == rows
    with pytest.raises(UserError, match="is a folder, which has none"):
        load_dataset("huggingface", path="rows", revision="abc")


def test_a_hub_name_is_passed_on_with_its_revision(monkeypatch):
    asked = []

    def from_hub(*arguments, **options):
        asked.append((arguments, options))
        return datasets.DatasetDict(train=part(), validation=part())

    monkeypatch.setattr(datasets, "load_dataset", from_hub)
    data = load_dataset("huggingface", path="owner/name", config="en", revision="abc")
    assert asked == [(("owner/name", "en"), {"revision": "abc"})]
    assert (data.about.title, data.splits["dev"].labels) == ("owner/name", LABELS)


def test_an_exported_parquet_file_keeps_its_class_names():
    part().to_parquet("export.parquet")
    assert rows_in(load("export.parquet")) == ROWS
