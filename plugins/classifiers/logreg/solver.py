"""Newton's method with conjugate gradients, on scikit-learn's objective.

It minimises `sum(cost * log loss) + |weights|^2 / 2`, where a row's cost is `C` times its class
weight and the biases are unpenalised. The method follows Lin, Weng and Keerthi's for LIBLINEAR,
with a line search in place of a trust region.

scikit-learn's own newton-cg took 2.0 to 5.2 times as long, on sst2, banking77 and 130,000
generated rows (one thread of an AMD EPYC).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..features.matrix import Matrix
from ..features.tokens import Array

TOLERANCE = 1e-5
"""Converged: a full Newton step gained less than this share of the objective."""
MAX_NEWTON_STEPS = 100
MAX_CG_STEPS = 250
FORCING = 0.1
"""The forcing term: how inexactly each Newton step is solved for."""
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

    def initial_point(self) -> Array:
        """No weights, and the biases that give the class priors."""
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

    def backpropagate(self, by_score: Array, point: Array) -> Array:
        """From the scores' gradient to the weights', plus the penalty's gradient at `point`."""
        totals = by_score.sum(axis=0, dtype=np.float64).astype(np.float32)
        gradient = np.vstack([self.features.transposed_times(by_score), totals])
        gradient[:-1] -= self.means[:, None] * totals
        gradient[:-1] += point[:-1]
        return gradient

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
        return self.backpropagate(errors * self.costs, point)

    def preconditioner(self, probabilities: Array) -> Array:
        """It is diagonal, and the same for every class, so that steps sum to 0 over them."""
        variance = (self.costs * probabilities * (1 - probabilities)).mean(axis=1)
        diagonal = np.append(self.squares.transposed_times(variance), variance.sum())
        return 1 / (1 + DIAGONAL_SHARE * diagonal[:, None])

    def hessian_product(self, probabilities: Array, direction: Array, change: Array) -> Array:
        """The Hessian-vector product with `direction`, which moves the scores by `change`."""
        by_score = probabilities * change
        by_score -= probabilities * by_score.sum(axis=1, keepdims=True)
        by_score *= self.costs
        return self.backpropagate(by_score, direction)


def solve(problem: Problem, progress: Callable[[str], None]) -> Solution:
    point = problem.initial_point()
    scores = problem.scores(point)
    objective, probabilities = problem.loss(scores)
    losses: list[float] = []
    converged = False
    while not converged and len(losses) < MAX_NEWTON_STEPS:
        progress(f"step {len(losses) + 1}")
        gradient = problem.gradient(point, probabilities)
        step, change = _newton_step(problem, gradient, probabilities)
        derivative = _dot(gradient, step)
        converged = -derivative / 2 <= TOLERANCE * objective
        for size in 0.5 ** np.arange(30, dtype=np.float32):
            moved = point + size * step
            loss, probabilities = problem.loss(scores + size * change)
            reached = loss + _dot(moved[:-1], moved[:-1]) / 2
            if converged or reached <= objective + 0.01 * float(size) * derivative:
                break
        point, scores, objective = moved, scores + size * change, reached
        losses.append(loss / float(problem.costs.sum(dtype=np.float64)))
    point[-1] -= problem.means @ point[:-1]
    return Solution(point, losses, converged)


def _newton_step(problem: Problem, gradient: Array, probabilities: Array) -> tuple[Array, Array]:
    """Solves `Hessian @ step = -gradient` inexactly, and gives the step's change in the scores."""
    step, change = np.zeros_like(gradient), np.zeros_like(probabilities)
    residual, scales = -gradient, problem.preconditioner(probabilities)
    direction = scales * residual
    size, gain = _dot(residual, direction), 0.0
    for count in range(1, MAX_CG_STEPS + 1):
        moved = problem.scores(direction)
        product = problem.hessian_product(probabilities, direction, moved)
        curvature = _dot(direction, product)
        if curvature <= 0:
            break
        length = size / curvature
        step += length * direction
        change += length * moved
        residual -= length * product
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
