"""How the cancel rate drifts from month to month, and whether the probabilities follow it."""

from typing import Any

import numpy as np
import pandas as pd

from innsight.study.bootstrap import Bootstrap
from innsight.study.noise import clusters
from innsight.table import schema


def level(y: np.ndarray, p: np.ndarray, cluster: np.ndarray) -> dict[str, Any]:
    """Return the mean probability, the observed rate, and their difference with its interval."""
    error = Bootstrap(cluster).mean(p - y).summary()
    return {"rows": len(y), "predicted": p.mean(), "observed": y.mean(), "error": error}


def monthly(bookings: pd.DataFrame, p: np.ndarray) -> pd.DataFrame:
    """Return `month`, `rows`, `observed`, `low`, `high` and `predicted`, by month of arrival.

    `p` is NaN for rows without a prediction, and a month has one only if a third of its rows do.
    """
    y, days = bookings[schema.OUTCOME].to_numpy(), clusters(bookings)
    months = pd.Series(p).groupby(np.asarray(bookings[schema.ARRIVAL], "datetime64[M]"))
    lines = []
    for month, rows in sorted(months.indices.items()):
        rate, known = Bootstrap(days[rows]).mean(y[rows]).summary(), p[rows][np.isfinite(p[rows])]
        lines.append(
            {
                "month": f"{pd.Timestamp(month):%Y-%m}",
                "rows": len(rows),
                "observed": rate.pop("value"),
                **rate,
                "predicted": known.mean() if 3 * len(known) > len(rows) else np.nan,
            }
        )
    return pd.DataFrame(lines)
