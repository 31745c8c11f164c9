"""instep as a scikit-learn regressor."""

import warnings
from typing import Any, Self

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from ..errors import InputError
from ..lesson.results import Array
from .api import fit


class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Linear regression by `instep.fit`. After fitting, `model_` is its result.

    `alpha` is the learning rate, not a penalty.
    """

    def __init__(
        self,
        *,
        alpha: float | None = None,
        iterations: int | None = None,
        tolerance: float | None = None,
        scaling: str = "auto",
        degree: int = 1,
        intercept: bool = True,
    ) -> None:
        self.alpha = alpha
        self.iterations = iterations
        self.tolerance = tolerance
        self.scaling = scaling
        self.degree = degree
        self.intercept = intercept

    def fit(self, X: Any, y: Any) -> Self:
        model = fit(*validate_data(self, X, y, y_numeric=True), **self.get_params())
        if model.status == "diverged":
            raise InputError(
                f"the descent diverged: alpha must be below {model.plan.alpha_limit:g}"
            )
        if model.status != "converged":
            warnings.warn("the descent stopped short of the optimum", ConvergenceWarning, 2)
        self.model_, self.n_iter_ = model, model.steps
        self.intercept_ = float(model.theta[0]) if self.intercept else 0.0
        self.coef_ = model.theta[1:] if self.intercept else model.theta
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, X, reset=False))
