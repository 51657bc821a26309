import numpy as np
import pandas as pd
import pytest

from innsight.study.audit import audit

ROWS = 4000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    """Five honest columns of about equal worth, and the outcome `y`."""
    honest = rng.normal(size=(ROWS, 5)).round(4)
    y = 0.5 * honest.sum(axis=1) + rng.logistic(size=ROWS) > 0.7
    return pd.DataFrame(honest, columns=list("abcde")).assign(y=y.astype(int))


@pytest.fixture
def flags():
    """Audit a table, and return the verdict and the weightiest code of each flagged column."""

    def run(frame, description=None):
        result = audit(frame, None if description else "y", description=description)
        return {
            name: (column.verdict, column.evidence[0].code)
            for name, column in result.columns.items()
            if column.verdict != "clear"
        }

    return run
