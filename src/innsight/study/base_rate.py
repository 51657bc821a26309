"""Whether the probabilities follow the cancel rate: overall, by tenth and by month."""

from typing import Any

import numpy as np
import pandas as pd

from innsight.study.association import rates_by
from innsight.study.bootstrap import Bootstrap
from innsight.study.noise import clusters
from innsight.table import schema


def level(y: np.ndarray, p: np.ndarray, cluster: np.ndarray) -> dict[str, Any]:
    """Return the mean probability, the observed rate, and their difference with its interval."""
    error = Bootstrap(cluster).mean(p - y).summary()
    return {"rows": len(y), "predicted": p.mean(), "observed": y.mean(), "error": error}


def deciles(y: np.ndarray, p: np.ndarray, cluster: np.ndarray) -> pd.DataFrame:
    """Return each tenth of the rows by `p`, riskiest first. Equal scores stay in one tenth."""
    tenth = np.searchsorted(np.quantile(-p, np.arange(1, 10) / 10), -p)
    used, place = np.unique(tenth, return_inverse=True)
    rates = rates_by(place, y, cluster)
    return pd.DataFrame(
        {
            "decile": used + 1,
            "rows": rates["rows"],
            "predicted": np.bincount(place, p) / rates["rows"],
            "observed": rates["rate"],
            **rates[["low", "high"]],
            "lift": rates["rate"] / y.mean(),
            "share_of_cancellations": rates["cancelled"].cumsum() / y.sum(),
        }
    )


def monthly(bookings: pd.DataFrame, p: np.ndarray) -> pd.DataFrame:
    """Return `month`, `rows`, `observed`, `low`, `high` and `predicted`, by month of arrival.

    `p` is NaN for rows without a prediction, and a month has one only if a third of its rows do.
    """
    month, months = pd.factorize(np.asarray(bookings[schema.ARRIVAL], "datetime64[M]"), sort=True)
    rates = rates_by(month, bookings[schema.OUTCOME].to_numpy(), clusters(bookings))
    predicted = pd.Series(p).groupby(month)
    return pd.DataFrame(
        {
            "month": np.datetime_as_string(months, "M"),
            "rows": rates["rows"],
            "observed": rates["rate"],
            **rates[["low", "high"]],
            "predicted": predicted.mean().where(3 * predicted.count() > rates["rows"]),
        }
    )
