"""Prints the Markdown tables of docs/statistics.md. Two minutes of one core at scale 1."""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import chain

from .rates import coverage, difference_coverage, false_positives, rejections
from .worlds import BALANCED, MANY, RARE, THREE, discordant, plain_metrics

Row = tuple[str, int, int, dict[str, float]]
"""What was simulated, the rows of a split, the trials, and a rate for each metric."""

SEEDED = BALANCED.but(seeds=3, seed_spread=0.05)
UNSTEADY = BALANCED.but(seeds=3, seed_spread=0.15)
GROUPED = THREE.but(group_size=10)
COMPARED = ("macro_f1", "accuracy", "roc_auc", "log_loss", "ece")


def intervals(scale: float) -> Iterator[Row]:
    for name, world, plan in [
        ("2 classes", BALANCED, {300: 1000, 3000: 1000}),
        ("2 classes, 10% positive", RARE, {300: 1000, 3000: 1000}),
        ("3 classes", THREE, {300: 1000}),
        ("3 classes, groups", GROUPED, {300: 1000, 3000: 600}),
        ("2 classes, 3 unsteady seeds", UNSTEADY, {872: 600}),
        ("77 classes", MANY, {300: 500, 3000: 200}),
        ("77 classes, weak model", MANY.but(skill=2.5), {300: 300}),
        ("77 classes, very weak model", MANY.but(skill=1.5), {300: 300, 1000: 200}),
    ]:
        for rows, full in plan.items():
            trials = round(full * scale)
            yield name, rows, trials, coverage(world, rows, trials)


def calibration(scale: float) -> Iterator[Row]:
    trials = round(1000 * scale)
    for sharpness in (1, 1.1, 0.8):
        world = BALANCED.but(sharpness=sharpness)
        name = f"true ECE {world.true_scores()['ece']:.3f}" + ", under-confident" * (sharpness < 1)
        yield name, 872, trials, coverage(world, 872, trials, world.metrics("ece"))


def plain(scale: float) -> Iterator[Row]:
    for name, world, rows, full in [
        ("3 classes", THREE, 300, 300),
        ("77 classes", MANY, 1000, 100),
    ]:
        trials = round(full * scale)
        metrics = [m for m in plain_metrics(world) if world is not MANY or m.name == "macro_f1"]
        yield name, rows, trials, coverage(world, rows, trials, metrics)


def equal_models(scale: float) -> Iterator[Row]:
    for name, world, rows, models, full in [
        ("2 classes, 10% positive", RARE, 300, 2, 800),
        ("3 classes, one of about 1 row", THREE.but(shares=(0.5, 0.4967, 0.0033)), 300, 2, 600),
        ("77 classes", MANY, 300, 2, 300),
        ("3 classes, groups", GROUPED, 300, 2, 800),
        ("3 seeds", SEEDED, 872, 2, 500),
        ("3 unsteady seeds", UNSTEADY, 872, 2, 500),
        ("4 models, 3 unsteady seeds", UNSTEADY, 872, 4, 400),
        ("10 models", BALANCED, 872, 10, 300),
        ("10 models, 3 unsteady seeds", UNSTEADY, 872, 10, 150),
    ]:
        trials = round(full * scale)
        yield (
            name,
            rows,
            trials,
            false_positives(world, rows, models, world.metrics(*COMPARED), trials),
        )


def differences(scale: float) -> Iterator[Row]:
    for name, world, other, rows, full in [
        ("2 classes", BALANCED, BALANCED.but(skill=1.5), 300, 600),
        ("77 classes", MANY, MANY.but(skill=2.5), 300, 200),
        ("77 classes, one calibrated", MANY, MANY.but(skill=2.5, sharpness=1), 300, 200),
    ]:
        trials = round(full * scale)
        yield (
            name,
            rows,
            trials,
            difference_coverage(world, other, rows, world.metrics(*COMPARED), trials),
        )


def power(scale: float) -> Iterator[Row]:
    trials = round(2000 * scale)
    draw = partial(discordant, 872, 0.05, 0.2)
    metrics = BALANCED.metrics(*COMPARED[:2])
    yield "5 points, a fifth discordant", 872, trials, rejections(draw, metrics, trials)


TABLES = {
    "intervals": (intervals, "Intervals that hold the true score, %"),
    "equal": (equal_models, "Trials in which equal models are called different, %"),
    "power": (power, "Trials in which a real gap is found, %"),
    "calibration": (calibration, "ECE intervals that hold the true ECE, %"),
    "differences": (differences, "Intervals that hold the true difference, %"),
    "plain": (plain, "Intervals of plain functions that hold the true score, %"),
}


def show(title: str, rows: Iterator[Row]) -> None:
    """Prints each row as it comes. The first has every metric of its table."""
    first = next(rows)
    names = list(first[-1])
    print(f"\n### {title}\n\n| case | rows | trials | {' | '.join(names)} |")
    print("|---|" + "--:|" * (len(names) + 2))
    for case, size, trials, rates in chain([first], rows):
        cells = [f"{100 * rates[name]:.1f}" if name in rates else "" for name in names]
        print(f"| {case} | {size:,} | {trials:,} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.simulations", description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; default: all")
    parser.add_argument("--quick", action="store_true", help="a fiftieth of the trials")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the trials")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"no table {unknown.pop()!r}; choose from {', '.join(TABLES)}")
    for name in arguments.tables or TABLES:
        simulate, title = TABLES[name]
        show(title, simulate(0.02 if arguments.quick else arguments.scale))


if __name__ == "__main__":
    main()
