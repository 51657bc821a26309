"""From a model's scores to probabilities, learnt on rows that the model did not see."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from innsight.study.noise import beats_noise
from innsight.study.scores import log_losses

FLOOR = 1e-6
# A repair must cut log loss by this share. A smaller gain mostly reflects the validation
# period's own cancel rate, which the refitted model has already seen.
LEAST_GAIN = 0.03


@dataclass
class Calibration:
    """A rising map from scores to probabilities strictly between 0 and 1."""

    method: str = "none"
    slope: float = 1.0
    intercept: float = 0.0
    scores: np.ndarray | None = None
    rates: np.ndarray | None = None

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        p = scores.clip(FLOOR, 1 - FLOOR)
        if self.method == "sigmoid":
            p = expit(self.slope * logit(p) + self.intercept)
        elif self.scores is not None and self.rates is not None:
            p = np.interp(scores, self.scores, self.rates)
        return np.asarray(p.clip(FLOOR, 1 - FLOOR))


def fitted(method: str, scores: np.ndarray, y: np.ndarray) -> Calibration:
    """Return the calibration `none`, `sigmoid` or `isotonic` of these scores."""
    if method == "none" or y.min() == y.max():
        return Calibration()
    if method == "sigmoid":
        line = LogisticRegression(solver="newton-cholesky")
        line.fit(logit(Calibration()(scores))[:, None], y)
        slope = float(line.coef_[0, 0])
        return Calibration(method, slope, float(line.intercept_[0])) if slope > 0 else Calibration()
    # One point for each step, at its mean score: joining them keeps the ranking, which flat
    # steps would coarsen. Half a booking of each outcome keeps a pure step off 0 and 1.
    _, step = np.unique(IsotonicRegression().fit_transform(scores, y), return_inverse=True)
    rows = np.bincount(step)
    rates = np.maximum.accumulate((np.bincount(step, y) + 0.5) / (rows + 1))
    return Calibration(method, scores=np.bincount(step, scores) / rows, rates=rates)


def chosen(scores: np.ndarray, y: np.ndarray, cluster: np.ndarray) -> tuple[str, dict[str, float]]:
    """Return the method to use, and each one's log loss on the later half of the clusters.

    Each is fitted on the earlier half, and replaces a simpler one only if clearly better.
    """
    later = cluster > np.median(cluster)
    if not later.any():
        return "none", {}
    losses = {
        method: log_losses(y[later], fitted(method, scores[~later], y[~later])(scores[later]))
        for method in ("none", "sigmoid", "isotonic")
    }
    best = "none"
    for method in ("sigmoid", "isotonic"):
        gains = losses[best] - losses[method]
        if gains.sum() > LEAST_GAIN * losses[best].sum() and beats_noise(gains, cluster[later]):
            best = method
    return best, {method: float(loss.mean()) for method, loss in losses.items()}
