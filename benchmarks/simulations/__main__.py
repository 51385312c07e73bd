"""Prints the table of docs/statistics.md, then each cell that misses an aim beyond chance.

It needs HARNESS_DATA_DIR and HARNESS_REFERENCE_DIR. The first run stores predictions in the folder
HARNESS_POPULATIONS, by default a temporary one.
"""

import argparse
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import binom

from .cases import Case, cases
from .populations import DEVELOPMENT, HELD_OUT, population
from .rates import Cell, lead_found, simulate

FALSE_POSITIVES, COVERAGE, WIDTH, POWER_LOST = 0.06, 0.93, 1.35, 0.03
CHANCE = 0.01
"""A cell misses an aim if a method that just met it would do as badly this seldom."""
ENOUGH = 100
"""The fewest intervals from which a cell's own coverage and width are taken."""
HEADER = """\
| case | cells x trials | called different, % | macro-F1: ours, textbook, % \
| unmarked: cover, % | unmarked: width | marked, % | marked: cover, % |
|---|--:|--:|--:|--:|--:|--:|--:|"""


def percent(trials: Sequence[Sequence[bool]]) -> str:
    pooled = [hit for hits in trials for hit in hits]
    return f"{100 * np.mean(pooled):.1f}" if pooled else ""


def table_row(case: Case, cells: list[Cell], trials: int) -> list[str]:
    row = [case.name, f"{len(cells)} x {trials}", percent([cell.rejected for cell in cells])]
    if case.equal:
        row[-1] += f" ({100 * max(np.mean(cell.rejected) for cell in cells):.1f})"
        return row + [""] * 5
    compared = [cell for cell in cells if cell.by_reference]
    ours, theirs = [c.rejected for c in compared], [c.by_reference for c in compared]
    row.append(f"{percent(ours)}, {percent(theirs)}" if compared else "")
    intervals = [kind for cell in cells for kind in (cell.scores, cell.gaps)]
    unmarked, marked = ([kind.covered(mark) for kind in intervals] for mark in (False, True))
    judged = [kind for kind in intervals if len(kind.covered(False)) >= min(ENOUGH, trials / 2)]
    if judged:
        least, widths = min(np.mean(k.covered(False)) for k in judged), [k.width() for k in judged]
        row.append(f"{percent(unmarked)} ({100 * least:.1f})")
        row.append(f"{np.mean(widths):.2f} ({max(widths):.2f})")
    else:
        row += [percent(unmarked), ""]
    share = sum(map(len, marked)) / sum(map(len, marked + unmarked))
    return [*row, f"{100 * share:.0f}", percent(marked)]


def misses(case: Case, cell: Cell) -> Iterator[str]:
    rate, trials = np.mean(cell.rejected), len(cell.rejected)
    if case.equal and binom.sf(sum(cell.rejected) - 1, trials, FALSE_POSITIVES) < CHANCE:
        yield f"called different {rate:.1%}"
    if cell.by_reference and rate < np.mean(cell.by_reference) - POWER_LOST:
        yield f"found {rate:.1%}, by the textbook test {np.mean(cell.by_reference):.1%}"
    for name, kind in (("score", cell.scores), ("gap", cell.gaps)):
        covered = kind.covered(False)
        if covered and binom.cdf(sum(covered), len(covered), COVERAGE) < CHANCE:
            yield f"the {name} is covered by {np.mean(covered):.1%} of {len(covered)}"
        if len(covered) >= ENOUGH and case.designs[0].seeds == 1 and kind.width() > WIDTH:
            yield f"the {name}'s width is {kind.width():.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.simulations", description=__doc__)
    parser.add_argument("--development", action="store_true", help=f"use {', '.join(DEVELOPMENT)}")
    parser.add_argument("--match", default="", help="only cases whose name holds this")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the trials")
    arguments = parser.parse_args()
    corpora = [population(name) for name in (DEVELOPMENT if arguments.development else HELD_OUT)]
    print(HEADER)
    notes = []
    for case in cases(corpora):
        if arguments.match in case.name:
            trials = round(case.trials * arguments.scale)
            cells = [
                c for d in case.designs for c in simulate(d, case.metrics, trials, not case.equal)
            ]
            print(f"| {' | '.join(table_row(case, cells, trials))} |", flush=True)
            notes += [f"- {cell.name}: {miss}" for cell in cells for miss in misses(case, cell)]
    if arguments.match in "a lead among weak models":
        trials = round(200 * arguments.scale)
        leads = [lead_found(corpus, trials) for corpus in corpora if len(corpus.truth.labels) < 10]
        sizes, alone, among_weak = zip(*leads, strict=True)
        for name, found in (("alone", alone), ("with seven weak models", among_weak)):
            case = f"a lead, {min(sizes):,} to {max(sizes):,} rows, {name}"
            print(f"| {case} | {len(leads)} x {trials} | {percent(found)} |{' |' * 5}")
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
