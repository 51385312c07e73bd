"""The hypotheses of `zero_shot`, and which of its NLI model's labels is entailment."""

from collections.abc import Sequence

import harness

from ..training.options import by_label
from .checkpoint import Checkpoint
from .options import ZeroShotOptions


def hypotheses(options: ZeroShotOptions, labels: Sequence[str]) -> list[str]:
    """A sentence for each label."""
    words = {label: label.replace("_", " ") for label in labels}
    words |= by_label("descriptions", options.descriptions, labels)
    # A template of the user's own can give numbers a meaning, as in "It gets {} stars."
    default = options.template == ZeroShotOptions.model_fields["template"].default
    if default and (bare := [label for label in labels if not any(map(str.isalpha, words[label]))]):
        raise harness.UserError(
            f"The labels {harness.listing(bare)} mean nothing to a model. Put each into words, as "
            f'in descriptions = {{ "{bare[0]}" = "a complaint" }}.'
        )
    sentences = [options.template.replace("{}", words[label]) for label in labels]
    if same := [label for label in labels if list(words.values()).count(words[label]) > 1]:
        raise harness.UserError(
            f"descriptions: {harness.listing(same)} must each have words of their own."
        )
    return sentences


def entailment_column(options: ZeroShotOptions, checkpoint: Checkpoint) -> int:
    if checkpoint.lacks_head:
        raise harness.UserError(
            f"{checkpoint.name} is not trained to judge entailment. Set `model` to an NLI model, "
            f"such as {ZeroShotOptions.model_fields['model'].default}."
        )
    checkpoint.require_classifier()
    wanted = harness.label_key(options.entailment or "")
    for column, label in enumerate(map(harness.label_key, checkpoint.labels)):
        if label == wanted if wanted else label.startswith("entail"):
            return column
    raise harness.UserError(
        f"{checkpoint.name} has the labels {harness.listing(checkpoint.labels)}, and none is "
        f"{options.entailment or 'entailment'!r}. Set `model` to an NLI model or, if it is one, "
        "`entailment` to the label that means so."
    )
