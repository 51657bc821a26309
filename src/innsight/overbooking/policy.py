"""The rooms that fall through on a night, as a distribution."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd

BLOCKS = 6  # a night's riskiest blocks, which keep their all-or-nothing shape
DEVIATIONS = 10  # beyond the mean, where a distribution is cut off
CELLS_AT_ONCE = 2**18
LEVEL = 0.9


@dataclass(frozen=True)
class Shortfall:
    """For each night, a few blocks that each fail whole, plus the rest of the rooms.

    The rest are a count with the given mean and variance: binomial, Poisson or negative binomial,
    as the variance is below, at or above the mean.
    """

    rooms: np.ndarray  # of the rest
    mean: np.ndarray
    variance: np.ndarray
    sway: np.ndarray  # rooms by which the mean moves for a unit of log-odds
    sizes: np.ndarray  # nights by BLOCKS
    chances: np.ndarray

    @classmethod
    def of(cls, night: np.ndarray, size: np.ndarray, chance: np.ndarray, nights: int) -> Self:
        """Return the shortfall of independent blocks, each with its night, rooms and chance."""
        sway = size * chance * (1 - chance)
        several = np.flatnonzero(size > 1)
        several = several[np.lexsort((-(size * sway)[several], night[several]))]
        rank = np.arange(len(several)) - np.searchsorted(night[several], night[several])
        apart, rank = several[rank < BLOCKS], rank[rank < BLOCKS]
        sizes, chances = np.zeros((2, nights, BLOCKS))
        sizes[night[apart], rank], chances[night[apart], rank] = size[apart], chance[apart]
        rest = np.ones(len(size))
        rest[apart] = 0
        rooms, mean, variance, sway = (
            np.bincount(night, rest * values, nights)
            for values in (size, size * chance, size * sway, sway)
        )
        return cls(rooms, mean, variance, sway, sizes, chances)

    @classmethod
    def from_columns(cls, table: pd.DataFrame) -> Self:
        """Return the shortfall that `columns` wrote into a table."""
        rooms, mean, variance, sway = (table[f"rest_{f.name}"].to_numpy() for f in fields(cls)[:4])
        sizes, chances = (table.filter(regex=f"^{n}_").to_numpy() for n in ("size", "chance"))
        return cls(rooms, mean, variance, sway, sizes, chances)

    def columns(self) -> dict[str, np.ndarray]:
        return {
            **{f"rest_{f.name}": getattr(self, f.name) for f in fields(self)[:4]},
            **{f"size_{at}": self.sizes[:, at] for at in range(BLOCKS)},
            **{f"chance_{at}": self.chances[:, at] for at in range(BLOCKS)},
        }

    def expected(self) -> np.ndarray:
        return np.asarray(self.mean + (self.sizes * self.chances).sum(axis=1))

    def spread(self) -> np.ndarray:
        """Return the variance of all the rooms."""
        blocks = self.sizes**2 * self.chances * (1 - self.chances)
        return np.asarray(self.variance + blocks.sum(axis=1))

    def whole_sway(self) -> np.ndarray:
        return np.asarray(self.sway + (self.sizes * self.chances * (1 - self.chances)).sum(axis=1))

    def adjusted(self, drift: np.ndarray | float, shock: np.ndarray | float) -> Self:
        """Return it with all chances moved by `drift`, and a `shock` that a night's rooms share.

        `shock` is a deviation in log-odds. It widens the rest, which hold most of the bookings.
        """
        mean = self.mean + drift * self.sway
        scale = np.divide(mean, self.mean, out=np.ones(len(mean)), where=self.mean > 0)
        sway = self.sway * scale
        variance = self.variance * scale + (shock * sway) ** 2
        chances = drifted(self.chances, np.reshape(drift, (-1, 1)))
        return type(self)(self.rooms, mean, variance, sway, self.sizes, chances)

    def distributions(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield some nights' positions, and their chances of 0, 1, 2... rooms falling through."""
        reach = np.minimum(self.rooms, self.mean + DEVIATIONS * (np.sqrt(self.variance) + 1))
        widths = 2 ** np.ceil(np.log2(reach + self.sizes.sum(axis=1) + 1)).astype("int64")
        for width in np.unique(widths):
            alike = np.flatnonzero(widths == width)
            for nights in np.array_split(alike, -(-len(alike) * width // CELLS_AT_ONCE)):
                mass = _counts(self.mean[nights], self.variance[nights], reach[nights], width)
                for size, chance in zip(self.sizes[nights].T, self.chances[nights].T, strict=True):
                    _add_block(mass, size.astype("int64"), chance)
                yield nights, mass

    def chance(self, relation: np.ufunc, rooms: np.ndarray) -> np.ndarray:
        """Return each night's chance of a shortfall `np.equal` to, or `np.less` than, `rooms`."""
        total = np.zeros(len(rooms))
        for nights, mass in self.distributions():
            total[nights] = (mass * relation(np.arange(mass.shape[1]), rooms[nights, None])).sum(1)
        return total


def drifted(chance: np.ndarray, drift: np.ndarray) -> np.ndarray:
    """Return chances moved by `drift` log-odds to first order, which keeps their sums exact."""
    return np.asarray(chance + drift * chance * (1 - chance))


def _counts(mean: np.ndarray, variance: np.ndarray, most: np.ndarray, width: int) -> np.ndarray:
    """Return the three families' chances by the recursion that they share (Katz's)."""
    excess = np.divide(variance, mean, out=np.ones(len(mean)), where=mean > 0) - 1
    narrow = excess < 0  # a binomial needs a whole number of trials
    excess[narrow] = -mean[narrow] / np.ceil(mean[narrow] / -excess[narrow] - 1e-6).clip(1)
    before = np.arange(min(width - 1, int(most.max())))
    ratio = (mean[:, None] + excess[:, None] * before) / (before + 1)
    ratio /= (1 + excess[:, None]).clip(1e-12)
    logs = np.zeros((len(mean), len(before) + 1))
    with np.errstate(divide="ignore"):
        logs[:, 1:] = np.log(ratio.clip(0) * (before + 1 <= most[:, None])).cumsum(axis=1)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    mass = np.zeros((len(mean), width))
    mass[:, : weights.shape[1]] = weights / weights.sum(axis=1, keepdims=True)
    return mass


def _add_block(mass: np.ndarray, size: np.ndarray, chance: np.ndarray) -> None:
    nights, width = np.flatnonzero(size), mass.shape[1]
    stays = mass[nights]
    shifts = np.lib.stride_tricks.sliding_window_view(np.hstack([0 * stays, stays]), width, axis=1)
    fails = shifts[np.arange(len(nights)), width - size[nights]]
    mass[nights] = stays + chance[nights, None] * (fails - stays)


def quantiles(shortfall: Shortfall, risk: np.ndarray | float) -> pd.DataFrame:
    """Return `forecast`, `low`, `high` and `safe` for each night.

    The interval, ends included, holds at least LEVEL of the distribution. `safe` is the most rooms
    that can be sold again with a chance of walking anyone within `risk`.
    """
    counts, tail = np.zeros((3, len(shortfall.mean)), "int64"), (1 - LEVEL) / 2
    risk = np.broadcast_to(risk, len(shortfall.mean))
    for nights, mass in shortfall.distributions():
        at_most = mass.cumsum(axis=1)
        below, safe = at_most < tail, at_most < risk[nights, None]
        # Rooms are whole, so the lower tail is under its share. The upper one takes the rest.
        within = at_most - (at_most * below).max(axis=1, keepdims=True) < LEVEL
        counts[:, nights] = below.sum(axis=1), within.sum(axis=1), safe.sum(axis=1)
    rooms = dict(zip(("low", "high", "safe"), counts, strict=True))
    return pd.DataFrame({"forecast": shortfall.expected(), **rooms})
