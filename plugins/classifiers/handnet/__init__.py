"""Handnet: a recurrent sentiment network whose weights are written, not trained."""

import numpy as np
from pydantic import Field

import harness

from . import network, weights
from .weights import WeightSet

LABELS = ("negative", "positive")
_SST2_DEV_ROWS = 872
# These corpora share their dev sentences.
_SST_DEV = ("sst2/dev", "sst3/dev", "sst5/dev", "glue_sst2/dev")


class HandnetOptions(harness.Options):
    weights: WeightSet = Field(
        "revised",
        description="`blind` was written before any corpus was opened; `revised` adds the changes "
        "from one reading of its errors on SST-2 dev.",
    )


class Handnet(harness.Classifier[HandnetOptions]):
    def __init__(self, options: HandnetOptions, context: harness.Context) -> None:
        super().__init__(options, context)
        self.labels = LABELS
        self._weights = weights.load(options.weights)

    def predict(self, texts: list[str]) -> network.Floats:
        logits = network.logits(self._weights, texts)
        return np.exp(-np.logaddexp(0, np.column_stack([logits, -logits])))

    def explain(self, texts: list[str]) -> list[harness.Explanation]:
        return [_explanation(network.trace(self._weights, text)) for text in texts]

    def facts(self) -> harness.Facts:
        return harness.Facts(
            description="A recurrent sentiment network for English, after Birger Moëll's handnet, "
            f"with its {self.options.weights} weights: written, not trained.",
            parameters=self._weights.count_nonzero(),
            labels_seen=_SST2_DEV_ROWS if self.options.weights == "revised" else 0,
            notes=(
                "Its lexicon is model-labelled: a language model wrote it, and may have met "
                "public corpora such as SST in its own training.",
                "Its memory fades with every token, so a long text is judged by its ending.",
            ),
        )


def _explanation(trace: network.Trace) -> harness.Explanation:
    for_predicted = trace.contributions if trace.logit > 0 else -trace.contributions
    return harness.Explanation(
        method="share of the log-odds",
        tokens=trace.tokens,
        scores=for_predicted.tolist(),
        trace=dict(zip(network.STATE, trace.states.T.tolist(), strict=True)),
    )


def _traits(options: HandnetOptions, dataset: harness.Dataset) -> harness.Traits:
    return harness.Traits(
        stateless=True,
        trains=False,
        tuned_on=_SST_DEV if options.weights == "revised" else (),
        labels=LABELS,
        fingerprint=weights.digest(options.weights),
    )


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    return [
        harness.ClassifierPlugin(
            "handnet",
            "English sentiment from a small network whose weights are written, not trained.",
            Handnet,
            options=HandnetOptions,
            traits=_traits,
        )
    ]
