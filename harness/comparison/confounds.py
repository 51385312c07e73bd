"""What differs between two runs besides their models, and could explain a change of score."""

from collections import Counter
from collections.abc import Iterator

from ..wording import counted
from .pairing import Side

# A smaller change in the share of leaked rows cannot move a score by much.
NOTABLE_LEAK = 0.01


def other_differences(base: Side, new: Side) -> Iterator[str]:
    name = new.data.name
    if headline := next((s.data.headline for s in (base, new) if s.data.headline != s.split), None):
        yield f"{name} is compared on {new.split}, since only one run scored {headline}."
    old, current = (side.data.splits.get("train") for side in (base, new))
    if old and current and old.digest != current.digest:
        yield (
            f"The train split of {name} is not the same in both runs: it had "
            f"{counted(old.rows, 'row')} and has {current.rows:,}."
        )
    if base.data.folds and new.data.folds and not base.rows["fold"].equals(new.rows["fold"]):
        yield (
            f"The folds of {name}, and so the training rows, are not the same in both runs: "
            f"there were {base.data.folds} and are {new.data.folds}."
        )


def leak_change(base: Side, new: Side) -> Iterator[str]:
    """A sentence for each source of training rows that repeats more or fewer compared rows."""
    before, after = _leaked(base), _leaked(new)
    both = set(base.scored()).intersection(new.scored())
    for model in dict.fromkeys([*after, *before]):
        old, current = before.get(model, 0), after.get(model, 0)
        if model in (None, *both) and abs(current - old) >= NOTABLE_LEAK * len(new.rows):
            source = f"what {model} was trained on" if model else "train"
            yield (
                f"The leaks differ on {new.data.name}: {current:,} of the "
                f"{counted(len(new.rows), 'compared row')} are in {source} in the new run, "
                f"against {old:,} in the base run."
            )


def _leaked(side: Side) -> dict[str | None, int]:
    """The compared rows that are in train, and in each classifier's `trained_on`."""
    leaked: Counter[str | None] = Counter()
    for overlap in side.data.diagnostics.audit.overlaps:
        trained = overlap.source in ("train", "trained_on")
        if trained and overlap.split == side.split != overlap.source:
            leaked[overlap.classifier] += overlap.exact + overlap.near
    return leaked
