"""What a model that came trained gains from the rows of a split that it has seen."""

from dataclasses import dataclass

from ..results import Audit, ClassifierResult, Estimate
from ..suite.experiment import Study

# A model that has seen this share of dev is surer there than it will be on new rows.
TELLING = 0.1


@dataclass(frozen=True)
class Leak:
    rows: int
    most: bool
    """They are at least half of the split."""
    clean: float | None
    """The ranking metric without them."""
    gain: float
    """What they add to it. Nothing, if the train split leaks as many to the models trained here."""

    def explains(self, margin: float | None) -> bool:
        """Whether a lead of this size over the next model may be the leak's doing."""
        return self.most or (margin is not None and 0 < self.gain >= margin)


def leak_of(study: Study, model: ClassifierResult, split: str, audit: Audit) -> Leak | None:
    overlaps = [overlap for overlap in audit.overlaps if overlap.split == split]
    rows = sum(overlap.exact for overlap in overlaps if overlap.classifier == model.name)
    if not rows or split not in model.splits:
        return None
    shared = sum(o.exact for o in overlaps if o.classifier is None and o.source == "train")
    metric = study.metrics[0]
    cleaned = [c.scores for c in audit.clean if (c.split, c.classifier) == (split, model.name)]
    clean = cleaned[0].get(metric.name, Estimate()).value if cleaned else None
    score, gain = model.splits[split].scores[metric.name].value, 0.0
    if rows > shared and score is not None and clean is not None:
        gain = max(0.0, score - clean if metric.higher_is_better else clean - score)
    return Leak(rows, 2 * rows >= len(study.dataset.splits[split]), clean, gain)


def with_seen(study: Study, model: ClassifierResult, audit: Audit) -> ClassifierResult:
    """Marks the splits of which it has seen the most, and drops what was fitted on a seen dev."""
    seen = {
        split: scores.model_copy(update={"seen": True})
        for split, scores in model.splits.items()
        if (leak := leak_of(study, model, split, audit)) and leak.most
    }
    model = model.model_copy(update={"splits": model.splits | seen})
    if model.decisions and (reason := _against_dev(study, model, audit)):
        note = f"No temperature or threshold is recommended: they are chosen on dev, and {reason}."
        return model.model_copy(update={"decisions": None, "notes": [*model.notes, note]})
    return model


def _against_dev(study: Study, model: ClassifierResult, audit: Audit) -> str | None:
    """Why dev is unlike the rows that this model is to answer."""
    leak, dataset = leak_of(study, model, "dev", audit), study.dataset
    if leak and (leak.most or (leak.gain and leak.rows >= TELLING * len(dataset.splits["dev"]))):
        return f"it was trained on {leak.rows:,} of those rows"
    unknown = (
        study.candidates[model.name][0].traits.pretrained and model.name not in study.trained_on
    )
    if unknown and "dev" in dataset.made and "test" not in dataset.made:
        return "dev was taken from train, which it may have seen. Say what it saw with `trained_on`"
    return None
