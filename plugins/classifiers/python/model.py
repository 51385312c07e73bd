"""Runs a function or an estimator as a classifier."""

import re
from copy import deepcopy
from typing import Any

import harness

from . import PythonOptions
from .answers import read_answer


class PythonModel(harness.Classifier[PythonOptions]):
    def __init__(self, options: PythonOptions, context: harness.Context) -> None:
        super().__init__(options, context)
        self.model = options.object.load()
        self.labels = _own_labels(self.model, options) or context.labels

    def fit(self, train: harness.Split, dev: harness.Split | None, seed: int) -> None:
        self.model = _unfitted_copy(self.options.object.load())
        if unseeded := _unseeded(self.model):
            self.model.set_params(**dict.fromkeys(unseeded, seed))
        try:
            self.model.fit(list(train.texts), _as_typed(train.labels or [], self.context.labels))
        except ValueError as error:
            if "could not convert string" in str(error) or "Expected 2D array" in str(error):
                raise harness.UserError(
                    f"{self.options.object} takes numbers, not texts. Put a vectoriser before "
                    "it, as in make_pipeline(TfidfVectorizer(), estimator)."
                ) from error
            raise

    def predict(self, texts: list[str]) -> harness.Output:
        model, classes = self.model, _own_labels(self.model, self.options)
        if hasattr(model, "predict_proba"):
            answer = model.predict_proba(list(texts))
        else:
            answer = (model if _is_function(model) else model.predict)(list(texts))
        output, self.labels = read_answer(answer, classes, self.context.labels)
        if hasattr(model, "predict_proba") and hasattr(model, "predict"):
            # Its label need not be its most probable one: it may have a threshold of its own.
            labels = read_answer(model.predict(list(texts)), None, self.labels)[0].labels
            return harness.Output(labels, output.probabilities)
        return output

    def facts(self) -> harness.Facts:
        steps = [step for _, step in getattr(self.model, "steps", [("", self.model)])]
        kinds = " → ".join(type(step).__name__ for step in steps)
        kind = "a function" if _is_function(self.model) else kinds
        return harness.Facts(f"The Python object {self.options.object.name}: {kind}.")


def traits_of(options: PythonOptions) -> harness.Traits:
    model = options.object.load()
    trains = _trains(model, options)
    return harness.Traits(
        trains=trains,
        random=trains and bool(_unseeded(model)),
        pretrained=not trains,
        labels=None if trains else _all_labels(model, options),
        libraries=("scikit-learn",) if hasattr(model, "__sklearn_tags__") else (),
    )


def _unfitted_copy(model: Any) -> Any:
    if not hasattr(model, "get_params"):
        return deepcopy(model)  # As `clone` would, without the second that its import takes.
    from sklearn.base import clone

    return clone(model)


def _as_typed(labels: list[str], classes: tuple[str, ...]) -> list[Any]:
    """Numbers and truth values as such: `scoring="f1"` and `class_weight={1: 5}` rely on it."""
    if sorted(map(str.lower, classes)) == ["false", "true"]:
        return [label.lower() == "true" for label in labels]
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,8}", name) for name in classes):
        return list(map(int, labels))
    return list(labels)


def _is_function(model: Any) -> bool:
    return callable(model) and not _answers(model)


def _answers(model: Any) -> bool:
    return hasattr(model, "predict") or hasattr(model, "predict_proba")


def _trains(model: Any, options: PythonOptions) -> bool:
    name = options.object
    if isinstance(model, type):
        raise harness.UserError(f"{name} is a class. Name an instance, as in model = MyModel().")
    if not callable(model) and not _answers(model):
        raise harness.UserError(
            f"{name} is a {type(model).__name__}; expected a function, or an object with `predict`."
        )
    if not hasattr(model, "fit"):
        if options.fit:
            raise harness.UserError(f"{name} has no `fit` method. Remove fit = true.")
        return False
    fitted = _is_fitted(model)
    if options.fit is None and fitted is None:
        raise harness.UserError(
            f"Cannot tell whether {name} is already fitted. Set fit = true to train it on the "
            "train split, or fit = false to use it as it is."
        )
    if options.fit is False and fitted is False:
        raise harness.UserError(f"{name} is not fitted. Fit it first, or remove fit = false.")
    return not fitted if options.fit is None else options.fit


def _is_fitted(model: Any) -> bool | None:
    """None for an object that does not follow scikit-learn's conventions."""
    if not hasattr(model, "__sklearn_tags__"):
        return True if hasattr(model, "classes_") else None
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def _unseeded(model: Any) -> list[str]:
    parameters = model.get_params(deep=True) if hasattr(model, "get_params") else {}
    return [
        name
        for name, value in parameters.items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]


def _own_labels(model: Any, options: PythonOptions) -> tuple[str, ...] | None:
    given = tuple(map(str, options.classes or ()))
    own = tuple(map(str, getattr(model, "classes_", ())))
    if own and given and own != given:
        raise harness.UserError(
            f"{options.object} names its own classes, {harness.listing(own)}. Remove `classes`; "
            f'to rename them, use labels = {{ "{own[0]}" = "{given[0]}" }}.'
        )
    return own or given or None


def _all_labels(model: Any, options: PythonOptions) -> tuple[str, ...] | None:
    labels = _own_labels(model, options)
    return labels if labels and len(labels) > 1 else None
