import hashlib
import subprocess
import sys
import threading
from collections import Counter
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from harness import UserError
from harness.suite.datasets import load_dataset
from harness_plugins.datasets.corpora.manifest import corpora
from tests.helpers.saving import write

CORPORA = {entry.name: entry for entry in corpora()}
CONTENT = "1 ||| a dull film\n"


@pytest.mark.parametrize("name", sorted(set(CORPORA) - {"quora"}))
def test_rows_are_as_the_manifest_says(corpus, name):
    data = corpus(name)
    sizes = {split: len(rows) for split, rows in data.splits.items()}
    if "dev" not in CORPORA[name].rows:
        sizes["train"] += sizes.pop("dev")
    assert sizes == CORPORA[name].rows
    assert data.about.terms
    assert data.about.citation


def test_sst_classes(corpus):
    counts = Counter(corpus("sst3").splits["dev"].labels)
    assert counts == {"negative": 428, "neutral": 229, "positive": 444}
    assert Counter(corpus("sst2").splits["dev"].labels) == {"negative": 428, "positive": 444}
    # In the files 1 is negative; in most models' answers it is positive.
    assert not corpus("sst2").aliases


def test_glue_is_another_corpus_with_a_submission(corpus):
    glue = corpus("glue_sst2")
    assert glue.about.title != corpus("sst2").about.title
    assert glue.splits["test"].labels is None
    assert (glue.submission.id_column, glue.submission.separator) == ("index", "\t")
    assert glue.submission.values == {"negative": "0", "positive": "1"}


@pytest.mark.parametrize(("split", "leaked"), [("dev", 49), ("test", 62)])
def test_airline_is_the_published_split(corpus, reference, split, leaked):
    data = corpus("airline")
    published = pd.read_csv(reference(f"airline_distilbert_{split}.csv"), dtype=str)
    assert data.splits[split].ids == published["id"].tolist()
    train = set(data.splits["train"].texts)
    assert sum(text in train for text in data.splits[split].texts) == leaked
    assert not data.made
    assert not data.splits[split].columns


def test_airline_offers_no_personal_column():
    with pytest.raises(UserError, match="columns"):
        load_dataset("airline", columns=["name"])


@pytest.mark.parametrize("name", ["sms_spam", "product_reviews"])
def test_splits_that_we_make_share_no_text_or_group(corpus, name):
    splits = corpus(name).splits.values()
    assert corpus(name).made == ("train", "dev", "test")
    for sides in ([set(s.texts) for s in splits], [set(s.groups or ()) for s in splits]):
        assert sum(map(len, sides)) == len(set.union(*sides))


def test_product_reviews_ship_with_the_package(monkeypatch):
    monkeypatch.delenv("HARNESS_DATA_DIR", raising=False)
    splits = load_dataset("product_reviews").splits.values()
    assert Counter(x for s in splits for x in s.labels) == {"positive": 1750, "negative": 1235}
    assert all(s.groups == [key.split("_")[0] for key in s.ids] for s in splits)


def test_sst2_loads_without_heavy_libraries(corpus):
    corpus("sst2")
    code = (
        "import sys; from harness.suite.datasets import load_dataset; load_dataset('sst2');"
        "print(sorted({'pandas', 'sklearn', 'pooch'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_quora_from_the_users_folder(workdir, monkeypatch):
    monkeypatch.delenv("HARNESS_DATA_DIR", raising=False)
    with pytest.raises(UserError, match=r"may not be redistributed.*`path`"):
        load_dataset("quora")
    rows = pd.DataFrame({"qid": [f"{at:04}" for at in range(200)]})
    rows["question_text"] = "why " + rows["qid"] + "?"
    rows.assign(target=[1] * 20 + [0] * 180).to_csv(workdir / "train.csv")
    rows[:7].to_csv(workdir / "test.csv", index=False)
    data = load_dataset("quora", path=".")
    sizes = {name: len(split) for name, split in data.splits.items()}
    assert sizes == {"train": 160, "dev": 20, "test": 20, "submission": 7}
    assert Counter(data.splits["test"].labels) == {"sincere": 18, "insincere": 2}
    assert (data.splits["submission"].labels, data.splits["submission"].ids[0]) == (None, "0000")
    assert (data.submission.id_column, data.submission.values["insincere"]) == ("qid", "1")


@pytest.fixture
def served(workdir, monkeypatch):
    """A corpus whose one file is on a loopback server, and the requests that the server got."""
    monkeypatch.delenv("HARNESS_DATA_DIR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    write(workdir / "site" / "dev.txt", CONTENT)
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *args):
            requests.append(self.path)

    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(Handler, directory=workdir / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        checksums = {"dev.txt": hashlib.sha256(CONTENT.encode()).hexdigest()}
        source = f"http://127.0.0.1:{server.server_port}/"
        yield replace(CORPORA["sst2"], source=source, sha256=checksums), requests
        server.shutdown()


def test_a_file_is_downloaded_once_and_again_if_damaged(served, workdir):
    entry, requests = served
    assert (entry.text("dev.txt"), entry.text("dev.txt"), requests) == (
        CONTENT,
        CONTENT,
        ["/dev.txt"],
    )
    write(workdir / ".cache" / "corpora" / "sst" / "dev.txt", "damaged")
    assert (entry.text("dev.txt"), len(requests)) == (CONTENT, 2)


def test_a_download_with_the_wrong_checksum_is_discarded(served, workdir):
    write(workdir / "site" / "dev.txt", "something else")
    with pytest.raises(UserError, match="wrong SHA-256"):
        served[0].text("dev.txt")
    assert not list((workdir / ".cache").rglob("dev.txt"))


def test_a_missing_file_says_which_from_where_and_where_to(served, workdir, monkeypatch):
    monkeypatch.setenv("HARNESS_DATA_DIR", str(workdir / "mine"))
    (workdir / "site" / "dev.txt").unlink()
    with pytest.raises(UserError) as caught:
        served[0].text("dev.txt")
    for part in ("HTTP 404", served[0].source + "dev.txt", workdir / "mine" / "sst" / "dev.txt"):
        assert str(part) in str(caught.value)


def test_the_data_folder_comes_first_and_is_never_written(served, workdir, monkeypatch):
    entry, requests = served
    monkeypatch.setenv("HARNESS_DATA_DIR", str(workdir / "mine"))
    own = write(workdir / "mine" / "sst" / "dev.txt", CONTENT)
    assert entry.text("dev.txt") == CONTENT
    write(own, "edited")
    with pytest.raises(UserError, match="its SHA-256 checksum is"):
        entry.text("dev.txt")
    assert (own.read_text(), requests) == ("edited", [])
    own.unlink()
    assert (entry.text("dev.txt"), own.exists()) == (CONTENT, False)
