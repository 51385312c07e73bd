"""What `zero_shot` asks its model, and which of the model's answers means yes."""

from collections.abc import Sequence

import harness

from .checkpoint import Checkpoint
from .options import ZeroShotOptions


def hypotheses(options: ZeroShotOptions, labels: Sequence[str]) -> list[str]:
    """A sentence for each label."""
    words = {label: label.replace("_", " ") for label in labels}
    spellings = {harness.label_key(label): label for label in labels}
    for name, description in options.descriptions.items():
        label = name if name in words else spellings.get(harness.label_key(name))
        if label is None:
            raise harness.UserError(
                f"descriptions: the corpus has no label {name!r}. {harness.nearest(name, labels)}"
            )
        words[label] = description
    # A template of the user's own can give numbers a meaning, as in "It gets {} stars."
    usual = options.template == ZeroShotOptions.model_fields["template"].default
    if usual and (mute := [label for label in labels if not any(map(str.isalpha, words[label]))]):
        raise harness.UserError(
            f"The labels {harness.listing(mute)} mean nothing to a model. Put each into words, as "
            f'in descriptions = {{ "{mute[0]}" = "a complaint" }}.'
        )
    sentences = [options.template.replace("{}", words[label]) for label in labels]
    if same := [label for label in labels if list(words.values()).count(words[label]) > 1]:
        raise harness.UserError(
            f"descriptions: {harness.listing(same)} must each have words of their own."
        )
    return sentences


def entailment_column(options: ZeroShotOptions, checkpoint: Checkpoint) -> int:
    if checkpoint.config.get("architectures") and not checkpoint.has_head:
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
