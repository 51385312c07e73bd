"""The corpora whose files are pinned by checksum, so that their form is known exactly."""

import csv
import io
from dataclasses import replace
from typing import Literal

from pydantic import Field

import harness
from harness.splitting import train_dev_test

from .manifest import Corpus

SPLITS = ("train", "dev", "test")
NEUTRAL_RATING = 0.5


class AirlineOptions(harness.Options):
    # The other columns give the label away, or are about the people who wrote the tweets.
    columns: tuple[Literal["airline"], ...] = Field(
        default=(), description="Columns to keep for slices. Only `airline` is offered."
    )


def sst(corpus: Corpus, options: harness.Options) -> harness.Dataset:
    def read(name: str) -> harness.Split:
        rows = _fields(corpus, f"{name}.txt", " ||| ")
        kept = [at for at, (value, _) in enumerate(rows) if value in corpus.labels]
        labels = [corpus.labels[rows[at][0]] for at in kept]
        return harness.Split([rows[at][1] for at in kept], labels, list(map(str, kept)))

    return harness.Dataset({name: read(name) for name in SPLITS})


def glue_sst2(corpus: Corpus, options: harness.Options) -> harness.Dataset:
    def columns(name: str) -> tuple[list[str], list[str]]:
        rows = _fields(corpus, f"{name}.tsv", "\t")[1:]
        return [row[0].strip() for row in rows], [row[1].strip() for row in rows]

    splits = {}
    for name in ("train", "dev"):
        texts, values = columns(name)
        splits[name] = harness.Split(texts, [corpus.labels[value] for value in values])
    ids, texts = columns("test")
    return harness.Dataset({**splits, "test": harness.Split(texts, None, ids)})


def airline(corpus: Corpus, options: AirlineOptions) -> harness.Dataset:
    from sklearn.model_selection import train_test_split

    rows = _records(corpus, "Tweets.csv")
    steps = ["lowercase", "nfkc", "strip_urls", "strip_mentions", "strip_hashtags", "trim"]
    labels = [row["airline_sentiment"] for row in rows]
    whole = harness.Split(
        harness.preprocess([row["text"] for row in rows], steps),
        labels,
        columns={name: [row[name] for row in rows] for name in options.columns},
    )
    # These two calls, digit for digit, define the published split.
    rest, test = train_test_split(range(len(rows)), test_size=0.1, stratify=labels, random_state=42)
    train, dev = train_test_split(
        rest, test_size=0.1111, stratify=[labels[at] for at in rest], random_state=42
    )
    return harness.Dataset(dict(zip(SPLITS, map(whole.take, (train, dev, test)), strict=True)))


def sms_spam(corpus: Corpus, options: harness.Options) -> harness.Dataset:
    rows = _fields(corpus, "SMSSpamCollection", "\t")
    texts = [text.strip() for _, text in rows]
    return train_dev_test(harness.Split(texts, [label for label, _ in rows]))


def banking77(corpus: Corpus, options: harness.Options) -> harness.Dataset:
    def read(name: str) -> harness.Split:
        rows = _records(corpus, f"{name}.csv")
        return harness.Split([row["text"] for row in rows], [row["category"] for row in rows])

    return harness.Dataset({name: read(name) for name in ("train", "test")})


def tweeteval(corpus: Corpus, options: harness.Options) -> harness.Dataset:
    def read(name: str) -> harness.Split:
        texts = [line.strip() for line in _lines(corpus, f"{name}_text.txt")]
        values = _lines(corpus, f"{name}_labels.txt")
        return harness.Split(texts, [corpus.labels[value] for value in values])

    return harness.Dataset({"train": read("train"), "dev": read("val"), "test": read("test")})


def product_reviews(corpus: Corpus, options: harness.Options) -> harness.Dataset:
    rows = _fields(corpus, "amazonReviewSnippets_GroundTruth.txt", "\t")
    kept = [row for row in rows if abs(float(row[1])) >= NEUTRAL_RATING]
    data = train_dev_test(
        harness.Split(
            [text.strip() for _, _, text in kept],
            ["positive" if float(rating) > 0 else "negative" for _, rating, _ in kept],
            [key for key, _, _ in kept],
            groups=[key.partition("_")[0] for key, _, _ in kept],
        )
    )
    note = (
        f"{len(rows) - len(kept):,} of {len(rows):,} sentences are left out as neutral, with a "
        f"rating nearer to 0 than {NEUTRAL_RATING}. The sentences of one review are a group."
    )
    return replace(data, notes=(note, *data.notes))


def _lines(corpus: Corpus, name: str) -> list[str]:
    # Not `splitlines`, which also breaks at characters that texts hold.
    return [line.removesuffix("\n") for line in io.StringIO(corpus.text(name), newline=None)]


def _fields(corpus: Corpus, name: str, separator: str) -> list[list[str]]:
    return [line.split(separator) for line in _lines(corpus, name)]


def _records(corpus: Corpus, name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(corpus.text(name), newline="")))
