"""The public corpora. Each has a manifest in `data/`, and a reader here."""

from collections.abc import Callable
from typing import Any

import harness

from . import published, quora
from .manifest import Corpus, corpora

Reader = Callable[[Corpus, Any], harness.Dataset]

# By the manifest's `folder`.
READERS: dict[str, tuple[Reader, type[harness.Options]]] = {
    "airline": (published.airline, published.AirlineOptions),
    "banking77": (published.banking77, harness.Options),
    "glue_sst2": (published.glue_sst2, harness.Options),
    "product_reviews": (published.product_reviews, harness.Options),
    "quora": (quora.quora, quora.QuoraOptions),
    "sms_spam": (published.sms_spam, harness.Options),
    "sst": (published.sst, harness.Options),
    "tweeteval/emotion": (published.tweeteval, harness.Options),
}


def _plugin(corpus: Corpus) -> harness.DatasetPlugin:
    read, options = READERS[corpus.folder]
    return harness.DatasetPlugin(
        corpus.name,
        corpus.description,
        lambda chosen: corpus.describe(read(corpus, chosen)),
        options,
    )


@harness.hookimpl
def harness_datasets() -> list[harness.DatasetPlugin]:
    return [_plugin(corpus) for corpus in corpora()]
