"""Logistic regression as a classifier."""

import harness

from ..features.model import LinearModel
from . import LogregOptions
from .solver import Problem, solve


class LogisticRegression(LinearModel[LogregOptions]):
    def fit(self, train: harness.Split, dev: harness.Split | None, seed: int) -> None:
        features, targets = self.prepare(train)
        row_weights = targets.class_weights(self.options.class_weight)[targets.codes]
        problem = Problem(features, targets.codes, row_weights * self.options.C)
        solution = solve(problem, self.context.progress)
        unfinished = (
            "The solver stopped before it converged. A smaller `C`, or `tfidf` weighting, "
            "makes the problem easier."
        )
        self.set_weights(
            solution.weights,
            "Logistic regression",
            history=[{"epoch": n, "train_loss": loss} for n, loss in enumerate(solution.losses, 1)],
            notes=[] if solution.converged else [unfinished],
        )
