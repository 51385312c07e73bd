"""Every weight of a checkpoint is used, but for what is rightly dropped."""

import numpy as np
import pytest
import torch
import transformers

from harness import UserError
from tests.helpers.checkpoints import TEXTS, add_weights, fit_and_predict, unmodified

NLI = ("entailment", "contradiction")
PLUGINS = ["transformer", "zero_shot", "embedding", "finetune"]


class WithExtraLayer(transformers.BertForSequenceClassification):
    def __init__(self, config):
        super().__init__(config)
        self.extra = torch.nn.Linear(16, 16)


class MeanPooledBertForSequenceClassification(transformers.BertForSequenceClassification):
    """Stands for a subclass whose `forward` differs, and whose weights do not."""


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_subclass_with_an_extra_layer_is_refused(plugin, tiny):
    folder = tiny("bert", labels=NLI, saved_as=WithExtraLayer)
    with pytest.raises(UserError, match=r"2 weights .* such as extra\.bias.*`python` plugin"):
        fit_and_predict(plugin, model=folder, trust_remote_code=False)


@pytest.mark.parametrize("plugin", PLUGINS)
@pytest.mark.parametrize(
    "name", ["extra.weight", "bert.encoder.layer.2.output.dense.bias", "bert.pooler.gate.weight"]
)
def test_an_unused_weight_is_refused_whatever_class_is_named(plugin, name, tiny):
    folder = tiny("bert", labels=NLI)
    add_weights(folder, name)
    with pytest.raises(UserError, match=f"would not use, such as .*{name.removeprefix('bert.')}"):
        fit_and_predict(plugin, model=folder)


def test_a_subclass_is_scored_as_its_parent_only_if_the_suite_says_so(tiny):
    folder = tiny("bert", saved_as=MeanPooledBertForSequenceClassification)
    with pytest.raises(UserError, match="saved from the class MeanPooledBert"):
        fit_and_predict("transformer", model=folder)
    found = fit_and_predict("transformer", model=folder, trust_remote_code=False)
    np.testing.assert_allclose(found, unmodified(folder, TEXTS), atol=1e-5)


@pytest.mark.parametrize("plugin", ["embedding", "finetune"])
@pytest.mark.parametrize(
    ("kind", "saved"),
    [
        ("bert", "BertForPreTraining"),
        ("bert", "BertForQuestionAnswering"),
        ("modernbert", "ModernBertForMaskedLM"),
        ("electra", "ElectraForPreTraining"),
        ("llama", "LlamaForCausalLM"),
    ],
)
def test_a_head_above_an_encoder_is_dropped(plugin, kind, saved, tiny):
    folder = tiny(kind, saved_as=getattr(transformers, saved))
    assert np.isfinite(fit_and_predict(plugin, model=folder)).all()


def test_what_older_versions_saved_and_never_read_is_dropped(tiny):
    folder = tiny("roberta")
    expected = unmodified(folder, TEXTS)
    add_weights(
        folder, "roberta.pooler.dense.bias", "roberta.embeddings.position_ids", "lm_head.bias"
    )
    np.testing.assert_allclose(fit_and_predict("transformer", model=folder), expected, atol=1e-5)


def test_fine_tuning_a_t5_encoder_points_to_embedding(tiny):
    with pytest.raises(UserError, match='encoder alone, which plugin = "embedding" takes'):
        fit_and_predict("finetune", model=tiny("t5", saved_as=transformers.T5EncoderModel))
