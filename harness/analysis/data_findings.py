"""The audit's results that are worth a sentence."""

from collections import Counter
from collections.abc import Iterator, Mapping

from ..contract.dataset import Dataset
from ..contract.metric import BoundMetric
from ..reading.rows import named_groups
from ..results import Audit, Finding, Overlap
from ..suite.experiment import Experiment
from ..support.errors import listing
from ..wording import counted, percent
from .audit.matching import OTHER_FOLDS, TRAINED_ON
from .audit.suspects import CONFIDENT
from .classifier import Scores

# Below this share of the rows, a fault cannot move a score by enough to matter.
MIN_SHARE = 0.005
TINY_CLASS = 5


def data_findings(
    experiment: Experiment, audit: Audit, best: str | None, scores: Mapping[str, Scores]
) -> Iterator[Finding]:
    metric = experiment.metrics[0]
    for overlap in audit.overlaps:
        affected, effect = overlap.classifier or best or "", ""
        if overlap.split == experiment.headline and overlap.split in scores.get(affected, ()):
            score = scores[affected][overlap.split].scores[metric.name].value
            effect = _effect(audit, overlap.split, affected, metric.name, score)
        yield from _overlap(overlap, experiment, effect)
    yield from _balance(experiment, metric, audit)
    yield from _unseen_classes(experiment)
    yield from _tiny_classes(experiment, metric)
    yield from _shared_groups(experiment)
    yield from _texts(experiment.dataset, audit)
    yield from _suspects(experiment, audit)


def _effect(audit: Audit, split: str, classifier: str, metric: str, before: float | None) -> str:
    for clean in audit.clean:
        after = clean.scores[metric].value
        if (clean.split, clean.classifier) == (split, classifier) and None not in (before, after):
            if f"{after:.4f}" == f"{before:.4f}":
                return f" Without the leaked rows, {classifier}'s {metric} stays at {after:.4f}."
            return (
                f" Without the leaked rows, {classifier}'s {metric} goes from {before:.4f} "
                f"to {after:.4f}."
            )
    return ""


def _overlap(overlap: Overlap, experiment: Experiment, effect: str) -> Iterator[Finding]:
    split, total = overlap.split, overlap.exact + overlap.near
    share = total / len(experiment.dataset.splits[split])
    if split == "train" or split not in experiment.scored:
        return
    rows = f"{counted(total, f'{split} row')} ({percent(share)})"
    verb = "repeats" if total == 1 else "repeat"
    kinds = {"exactly": overlap.exact, "nearly": overlap.near}
    how = " or ".join(word for word, amount in kinds.items() if amount)
    if all(kinds.values()):
        how = f"{overlap.exact:,} exactly and {overlap.near:,} nearly"
    weight = 1 if split == experiment.headline else 0.5
    if overlap.classifier or overlap.source in ("train", OTHER_FOLDS):
        source = "another fold" if overlap.source == OTHER_FOLDS else "train"
        if overlap.source == TRAINED_ON:
            source = f"what {overlap.classifier} was trained on"
        elif overlap.classifier:
            source += f" after {overlap.classifier}'s preprocessing"
        if share >= MIN_SHARE:
            yield Finding(
                kind="leak",
                severity=weight * min(0.99, 0.25 + 2.5 * share**0.5),
                classifier=overlap.classifier,
                text=f"{rows} {verb} a text in {source}, {how}.{effect}",
            )
    elif share >= 10 * MIN_SHARE:
        source = f"another {split} row" if overlap.source == split else f"a {overlap.source} row"
        text = f"{rows} {verb} the text of {source}, {how}."
        yield Finding(kind="data", severity=weight * min(0.8, 0.3 + share), text=text)


def _balance(experiment: Experiment, metric: BoundMetric, audit: Audit) -> Iterator[Finding]:
    for shift in audit.shifts:
        low, high = sorted([shift.share, shift.train_share])
        if shift.significant and (shift.distance >= 0.05 or high >= 1.5 * low):
            weight = 1 if shift.split == experiment.headline else 0.5
            yield Finding(
                kind="data",
                severity=weight * min(0.85, 0.4 + shift.distance),
                text=f"The class balance shifts from train to {shift.split}: {shift.label} goes "
                f"from {percent(shift.train_share)} of the rows to {percent(shift.share)}.",
            )
    if experiment.headline and metric.name == "accuracy":
        labels = experiment.dataset.splits[experiment.headline].labels or []
        label, count = Counter(labels).most_common(1)[0]
        if (share := count / len(labels)) >= 0.8:
            yield Finding(
                kind="data",
                severity=0.55,
                text=f"Always answering {label} has an accuracy of {share:.4f} on "
                f"{experiment.headline}, so ranking by accuracy hides the rarer classes.",
            )


def _unseen_classes(experiment: Experiment) -> Iterator[Finding]:
    train = experiment.dataset.splits.get("train")
    if not (train and train.labels and experiment.headline):
        return
    labels, known = experiment.dataset.splits[experiment.headline].labels or [], set(train.labels)
    if unseen := Counter(label for label in labels if label not in known):
        others = f" and {len(unseen) - 1:,} more" * (len(unseen) > 1)
        yield Finding(
            kind="data",
            severity=min(0.9, 0.5 + unseen.total() / len(labels)),
            text=f"Train has no row of class {unseen.most_common(1)[0][0]}{others}, so nothing "
            f"trained on it can get {counted(unseen.total(), f'{experiment.headline} row')} right.",
        )


def _tiny_classes(experiment: Experiment, metric: BoundMetric) -> Iterator[Finding]:
    if not experiment.headline or metric.metric.share_right or metric.focus is not None:
        return
    counts = Counter(experiment.dataset.splits[experiment.headline].labels)
    tiny = [label for label, rows in counts.items() if rows < TINY_CLASS]
    if (share := len(tiny) / len(counts)) >= 0.1:
        yield Finding(
            kind="data",
            severity=min(0.8, 0.45 + share / 2),
            text=f"Classes with under {TINY_CLASS} {experiment.headline} rows: {listing(tiny)}. "
            "In a mean over classes, each counts as much as a large one.",
        )


def _shared_groups(experiment: Experiment) -> Iterator[Finding]:
    splits, name = experiment.dataset.splits, experiment.headline
    if name in (None, "train") or "train" not in splits:
        return
    groups, trained = splits[str(name)].groups or [], named_groups(splits["train"])
    if shared := sum(group in trained for group in groups):
        yield Finding(
            kind="leak",
            severity=min(0.9, 0.45 + shared / len(groups)),
            text=f"{counted(shared, f'{name} row')} ({percent(shared / len(groups))}) belong to a "
            "group that is also in train, so the scores do not speak for new groups.",
        )


def _texts(dataset: Dataset, audit: Audit) -> Iterator[Finding]:
    rows = sum(map(len, dataset.splits.values()))
    faults = {
        "Texts that occur with more than one label": audit.conflicts,
        "Empty texts": sum(audit.empty.values()),
        "Texts that seem cut off at a length limit": sum(audit.cut_off.values()),
    }
    for fault, count in faults.items():
        if (share := count / rows) >= MIN_SHARE / 5:
            text = f"{fault}: {count:,} in the {rows:,} rows."
            yield Finding(kind="data", severity=min(0.7, 0.15 + 2 * share**0.5), text=text)


def _suspects(experiment: Experiment, audit: Audit) -> Iterator[Finding]:
    split = experiment.headline
    sure = audit.confident_suspects.get(split or "", 0)
    if split and (share := sure / len(experiment.dataset.splits[split])) >= MIN_SHARE:
        yield Finding(
            kind="labels",
            severity=min(0.7, 0.25 + 5 * share),
            text=f"{counted(sure, f'{split} label')} ({percent(share)}) may be wrong: the models' "
            f"held-out predictions give each a probability under {percent(1 - CONFIDENT)}.",
        )
