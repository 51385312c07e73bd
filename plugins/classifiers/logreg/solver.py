"""Newton's method with conjugate gradients, on scikit-learn's objective.

It minimises `sum(cost * log loss) + |weights|^2 / 2`, with the biases unpenalised. The method
follows Lin, Weng and Keerthi's for LIBLINEAR, with a line search in place of a trust region.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..features.matrix import Matrix
from ..features.tokens import Array

TOLERANCE = 1e-5
"""Converged: a full Newton step gained less than this share of the objective."""
MOST_STEPS = 100
MOST_INNER_STEPS = 250
FORCING = 0.1
"""How roughly each Newton step is solved for."""
DIAGONAL_SHARE = 0.1
"""How far the preconditioner leans from the penalty's curvature towards the Hessian's diagonal."""


@dataclass(frozen=True)
class Solution:
    weights: Array
    """A row for each feature and, last, the biases. Two classes need just one column."""
    losses: list[float]
    """The mean log loss after each step."""
    converged: bool


class Problem:
    def __init__(self, features: Matrix, codes: Array, costs: Array) -> None:
        self.features, self.codes = features, codes
        self.costs = costs.astype(np.float32)[:, None]
        self.squares = Matrix([block.squared() for block in features.blocks])
        self.binary = codes.max() == 1
        shares = (costs / costs.sum(dtype=np.float64)).astype(np.float32)
        self.means = features.transposed_times(shares)

    def start(self) -> Array:
        """No weights, and the biases that give the classes' shares."""
        priors = np.log(np.bincount(self.codes, self.costs[:, 0]))
        biases = np.diff(priors) if self.binary else priors - priors.mean()
        point = np.zeros((self.features.width + 1, len(biases)), np.float32)
        point[-1] = biases
        return point

    # The features are centred, in effect, which frees the biases from the weights and saves steps.
    def scores(self, point: Array) -> Array:
        scores = self.features.times(point[:-1])
        scores += point[-1] - self.means @ point[:-1]
        return scores

    def pull_back(self, by_score: Array, point: Array) -> Array:
        """From slopes in the scores to slopes in the weights, with the penalty's at `point`."""
        totals = by_score.sum(axis=0, dtype=np.float64).astype(np.float32)
        slopes = np.vstack([self.features.transposed_times(by_score), totals])
        slopes[:-1] -= self.means[:, None] * totals
        slopes[:-1] += point[:-1]
        return slopes

    def loss(self, scores: Array) -> tuple[float, Array]:
        """The total weighted log loss, and the probabilities of the scored classes."""
        if self.binary:
            log_totals, own = np.logaddexp(0, scores), scores * self.codes[:, None].astype(bool)
        else:
            scores = scores - scores.max(axis=1, keepdims=True)
            log_totals = np.log(np.exp(scores).sum(axis=1, keepdims=True))
            own = np.take_along_axis(scores, self.codes[:, None], axis=1)
        total = np.sum(self.costs * (log_totals - own), dtype=np.float64)
        # The floor keeps denormal numbers, which are slow, out of all that follows.
        return float(total), np.exp(np.maximum(scores - log_totals, -30))

    def gradient(self, point: Array, probabilities: Array) -> Array:
        errors = probabilities.copy()
        if self.binary:
            errors[:, 0] -= self.codes
        else:
            errors[np.arange(len(errors)), self.codes] -= 1
        return self.pull_back(errors * self.costs, point)

    def scales(self, probabilities: Array) -> Array:
        """The preconditioner. It is the same for every class, so that steps sum to 0 over them."""
        spread = (self.costs * probabilities * (1 - probabilities)).mean(axis=1)
        diagonal = np.append(self.squares.transposed_times(spread), spread.sum())
        return 1 / (1 + DIAGONAL_SHARE * diagonal[:, None])

    def curvature(self, probabilities: Array, change: Array) -> Array:
        """How the slopes in the scores move when the scores move by `change`."""
        moved = probabilities * change
        moved -= probabilities * moved.sum(axis=1, keepdims=True)
        moved *= self.costs
        return moved


def solve(problem: Problem, progress: Callable[[str], None]) -> Solution:
    point = problem.start()
    scores = problem.scores(point)
    objective, probabilities = problem.loss(scores)
    losses: list[float] = []
    converged = False
    while not converged and len(losses) < MOST_STEPS:
        progress(f"step {len(losses) + 1}")
        gradient = problem.gradient(point, probabilities)
        step, change = _newton_step(problem, gradient, probabilities)
        slope = _dot(gradient, step)
        converged = -slope / 2 <= TOLERANCE * objective
        for size in 0.5 ** np.arange(30, dtype=np.float32):
            moved = point + size * step
            loss, probabilities = problem.loss(scores + size * change)
            reached = loss + _dot(moved[:-1], moved[:-1]) / 2
            if converged or reached <= objective + 0.01 * float(size) * slope:
                break
        point, scores, objective = moved, scores + size * change, reached
        losses.append(loss / float(problem.costs.sum(dtype=np.float64)))
    point[-1] -= problem.means @ point[:-1]
    return Solution(point, losses, converged)


def _newton_step(problem: Problem, gradient: Array, probabilities: Array) -> tuple[Array, Array]:
    """Roughly solves `Hessian @ step = -gradient`. Also gives the step's change in the scores."""
    step, change = np.zeros_like(gradient), np.zeros_like(probabilities)
    residual, scales = -gradient, problem.scales(probabilities)
    direction = scales * residual
    size, gain = _dot(residual, direction), 0.0
    for count in range(1, MOST_INNER_STEPS + 1):
        moved = problem.scores(direction)
        bent = problem.pull_back(problem.curvature(probabilities, moved), direction)
        curvature = _dot(direction, bent)
        if curvature <= 0:
            break
        length = size / curvature
        step += length * direction
        change += length * moved
        residual -= length * bent
        gain += length * size
        # Nash's rule: stop when a step adds little to the mean gain of the steps so far.
        if count * length * size <= FORCING * gain:
            break
        scaled = scales * residual
        previous, size = size, _dot(residual, scaled)
        direction *= size / previous
        direction += scaled
    return step, change


def _dot(first: Array, second: Array) -> float:
    return float(np.vdot(first, second))
