"""scikit-learn's `newton-cholesky` fit of a logistic regression, without its one-hot matrix.

Nearly all of that fit's time and memory go to the Hessian of columns that are mostly zero. Rows
share few combinations of categories, so the same sums can be taken over those.
"""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from innsight.study.encoding import Dummies

ARMIJO = 2**-11  # the share of its promised gain that a step must keep, as in scikit-learn
MOST_CONDITION = 1e10
ROWS_AT_ONCE = 1024  # which stay in the processor's cache


def _squared(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted product of each column with each."""
    total, roots = np.zeros((matrix.shape[1],) * 2), np.sqrt(weights)[:, None]
    for start in range(0, len(matrix), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        scaled = matrix[rows] * roots[rows]
        total += scaled.T @ scaled
    return total


def fit_by_newton(
    model: LogisticRegression,
    dummies: Dummies,
    codes: pd.DataFrame,
    y: np.ndarray,
    weights: np.ndarray | None,
) -> bool:
    """Fit `model` with the steps and the stopping rule of its own solver, and return True.

    Leave it unfitted where that solver has more to do than to take whole, well-conditioned steps.
    """
    usual = model.solver == "newton-cholesky" and model.fit_intercept and not model.class_weight
    if not usual or y.min() == y.max():
        return False
    numbers = np.vstack([np.ones(len(y)), dummies.standardised(codes).T]).T  # the intercept first
    if not np.isfinite(numbers).all():
        return False
    combination, hot = dummies.combinations(codes)
    weights = np.ones(len(y)) if weights is None else weights
    shares, width = weights / weights.sum(), numbers.shape[1]
    coefficients = np.zeros(width + hot.shape[1])
    penalty = np.append(0, np.full(len(coefficients) - 1, 1 / (model.C * weights.sum())))

    def evaluated(at: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Return the loss, its gradient, and each row's curvature."""
        odds = numbers @ at[:width] + (hot @ at[width:])[combination]
        p = expit(odds)
        errors = shares * (p - y)
        loss = shares @ (np.logaddexp(0, odds) - y * odds) + penalty @ at**2 / 2
        slopes = np.append(errors @ numbers, np.bincount(combination, errors) @ hot)
        return loss, slopes + penalty * at, shares * p * (1 - p)

    loss, gradient, curvature = evaluated(coefficients)
    for iteration in range(1, model.max_iter + 1):
        sums = np.column_stack([np.bincount(combination, curvature * one) for one in numbers.T])
        mixed = hot.T @ sums
        blocks = [[_squared(numbers, curvature), mixed.T], [mixed, _squared(hot, sums[:, 0])]]
        hessian = np.block(blocks) + np.diag(penalty)
        spectrum = np.linalg.eigvalsh(hessian)
        if spectrum[-1] > MOST_CONDITION * spectrum[0]:
            return False
        step = np.linalg.solve(hessian, -gradient)
        enough = loss + ARMIJO * gradient @ step
        loss, gradient, curvature = evaluated(coefficients := coefficients + step)
        if loss > enough:
            return False
        if max(np.abs(gradient).max(), step @ hessian @ step / 2) <= model.tol:
            model.intercept_, model.coef_ = coefficients[:1], coefficients[None, 1:]
            model.classes_, model.n_iter_ = np.unique(y), np.array([iteration], "int32")
            model.n_features_in_ = model.coef_.size
            return True
    return False
