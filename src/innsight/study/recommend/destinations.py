"""Destinations' features, reduced to a few components and filled where they are missing."""

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.study.recommend.tally import looked_up, modes
from innsight.study.recommend.view import COMPONENT
from innsight.table.searches.description import LogRoles


class Components:
    """Fitted on the destinations of the training trips, whose labels by code are `labels`.

    A table of no more than `count` features is taken as already reduced.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        trips: pd.DataFrame,
        labels: pd.Index,
        roles: LogRoles,
        count: int,
    ) -> None:
        table = table.set_index(roles.destination).dropna(how="all").dropna(how="all", axis=1)
        trained = table.index.isin(labels)
        if not trained.any():
            raise UserError(
                f'destinations: no "{roles.destination}" of that table occurs before the cutoff. '
                "Give the table that belongs to this log."
            )
        values = table.fillna(table[trained].mean()).fillna(0).to_numpy("float64")
        self.explained: float | None = None
        if values.shape[1] > count:
            from sklearn.decomposition import PCA

            pca = PCA(min(count, int(trained.sum())), svd_solver="covariance_eigh")
            values = pca.fit(values[trained]).transform(values)
            self.explained = float(pca.explained_variance_ratio_.sum())
        self.index, self.values = table.index, values.astype("float32")
        self.names = [f"{COMPONENT} {n + 1}" for n in range(values.shape[1])]
        self.roles, self.wide = roles, list(roles.places[:2])

        destination = trips[roles.destination].to_numpy()
        self.usual = {name: modes(destination, trips[name].to_numpy()) for name in self.wide}
        seen = pd.DataFrame(self._of(labels), columns=self.names).assign(**self.usual).dropna()
        self.mean = seen[self.names].mean().to_numpy("float32")
        self.means = seen[(seen[self.wide] >= 0).all(axis=1)].groupby(self.wide)[self.names].mean()

    def _of(self, labels: pd.Index) -> np.ndarray:
        return looked_up(self.values, self.index.get_indexer(labels), np.nan)

    def of(self, labels: pd.Categorical, rows: pd.DataFrame) -> tuple[dict[str, np.ndarray], int]:
        """Return the components of each row's destination, and how many rows had none.

        Those get the mean for their two widest places: as `rows` has them, or else the
        destination's usual ones. Failing that they get the mean of all.
        """
        values = looked_up(self._of(labels.categories), labels.codes, np.nan)
        missing = np.isnan(values[:, 0])
        destination = rows[self.roles.destination].to_numpy()[missing]
        places = {
            name: rows[name].to_numpy()[missing]
            if name in rows
            else looked_up(usual, destination, -1)
            for name, usual in self.usual.items()
        }
        means = pd.DataFrame(places).join(self.means, on=self.wide)[self.names].to_numpy("float32")
        values[missing] = np.where(np.isnan(means), self.mean, means)
        return dict(zip(self.names, values.T, strict=True)), int(missing.sum())
