"""A made-up log with the columns of Kaggle's Expedia files, and known effects.

Hotels lie in markets and belong to clusters, and each cluster has a price level. A user chooses
among a destination's hotels by price level, and often goes back to the same one. Distance is a
function of the user's city and the hotel, so it leaks as it does in the real log.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

CLUSTERS, HOTELS_A_MARKET, FEATURES, LATENT = 100, 40, 149, 5
EVENTS_A_TRIP, TRIPS_A_USER = 3, 10
BOOKED_TRIPS = 0.25  # which makes about 8% of events bookings
BATCH_ROWS = 1_000_000
FIRST_DAY, DAYS, DAY = np.datetime64("2013-01-01", "s"), 730, np.timedelta64(86_400, "s")


class SimulatedLog:
    """The same rows for the same size and seed. A larger log has more users and destinations."""

    def __init__(self, rows: int, seed: int = 0) -> None:
        self.rows, self.seed = rows, seed
        rng = np.random.default_rng(seed)
        self.destinations = int(np.clip(rows // 100, 20, 60_000))
        markets = int(np.clip(self.destinations // 5, 4, 2_000))
        self.market = rng.integers(markets, size=self.destinations)
        self.offset = rng.integers(HOTELS_A_MARKET, size=self.destinations)
        self.latent = rng.normal(size=(markets, LATENT))
        self.level = rng.normal(size=CLUSTERS)
        appeal = 0.7 * self.latent @ rng.normal(size=(LATENT, CLUSTERS))
        self.cluster = np.stack(
            [(appeal + rng.gumbel(size=appeal.shape)).argmax(1) for _ in range(HOTELS_A_MARKET)], 1
        )

    def destination_table(self) -> pd.DataFrame:
        """Return `d1` to `d149`, which follow the market. One destination in twenty is missing."""
        rng = np.random.default_rng([self.seed, 1])
        values = self.latent[self.market] @ rng.normal(size=(LATENT, FEATURES))
        values = (values + rng.normal(size=values.shape)).round(1) / 10 - 2
        table = pd.DataFrame(values, columns=[f"d{n + 1}" for n in range(FEATURES)])
        table.insert(0, "srch_destination_id", np.arange(self.destinations))
        return table[table.index % 20 != 19].reset_index(drop=True)

    def batches(self) -> Iterator[pd.DataFrame]:
        """Yield the log in batches, by user and then by time, as Kaggle's file is ordered."""
        for start in range(0, self.rows, BATCH_ROWS):
            stop = min(start + BATCH_ROWS, self.rows)
            yield self._events(start, stop - start).set_axis(pd.RangeIndex(start, stop))

    def _trips(self, rng: np.random.Generator, count: int, first_user: int) -> pd.DataFrame:
        users = count // TRIPS_A_USER + 1
        user = _skewed(rng, users, count, 3)
        city = _skewed(rng, min(self.destinations, 50_000), users, 3)[user]
        usual = _skewed(rng, self.destinations, users, 3)[user]
        returns = rng.random(count) < 0.3
        package = rng.random(count) < 0.2
        time = FIRST_DAY + (rng.random(count) ** 0.7 * DAYS * 86_400).astype("timedelta64[s]")
        check_in = time.astype("datetime64[D]") + rng.geometric(1 / 40, count)
        nights = np.where(rng.random(count) < 0.002, -2, rng.geometric(0.4, count) + 2 * package)
        dated = rng.random(count) > 0.002
        return pd.DataFrame(
            {
                "date_time": time,
                "site_name": city % 7,
                "posa_continent": city % 7 // 2,
                "user_location_country": city % 49,
                "user_location_region": city % 343,
                "user_location_city": city,
                "user_id": first_user + user,
                "is_mobile": (rng.random(count) < 0.13).astype("int8"),
                "is_package": package.astype("int8"),
                "channel": rng.integers(11, size=count),
                "srch_ci": np.where(dated, check_in, np.datetime64("NaT", "D")),
                "srch_co": np.where(dated, check_in + nights, np.datetime64("NaT", "D")),
                "srch_adults_cnt": rng.binomial(3, 0.33, count) + 1,
                "srch_children_cnt": rng.binomial(3, 0.1, count),
                "srch_rm_cnt": rng.binomial(2, 0.06, count) + 1,
                "srch_destination_id": np.where(
                    returns, usual, _skewed(rng, self.destinations, count, 3)
                ),
                "taste": rng.normal(size=users)[user] + package,
                "habit": np.where(returns, rng.integers(12, size=users)[user], -1),
            }
        )

    def _events(self, start: int, count: int) -> pd.DataFrame:
        rng = np.random.default_rng([self.seed, 2, start])
        trips = self._trips(rng, count // EVENTS_A_TRIP + 1, start // EVENTS_A_TRIP)
        trip = np.sort(rng.integers(len(trips), size=count))
        log = trips.take(trip).reset_index(drop=True)
        log["date_time"] += (np.arange(count) - np.searchsorted(trip, trip)) * (DAY // 500)
        destination = log["srch_destination_id"].to_numpy()
        market, taste, habit = self.market[destination], log.pop("taste"), log.pop("habit")

        seen = _skewed(rng, HOTELS_A_MARKET, (len(trips), 3), 2)[trip]
        seen = np.where(rng.random((count, 1)) < 0.5, seen, _skewed(rng, 25, (count, 3), 2))
        seen = (seen + self.offset[destination, None]) % HOTELS_A_MARKET
        gap = abs(self.level[self.cluster[market[:, None], seen]] - taste.to_numpy()[:, None])
        hotel = seen[np.arange(count), gap.argmin(1)]
        hotel = np.where((habit >= 0) & (rng.random(count) < 0.5), habit, hotel)

        city = log["user_location_city"].to_numpy()
        miles = (city * 7919 + market * 104_729) % 9000 / 10 + hotel * 0.0137
        last = np.append(trip[1:] != trip[:-1], True)
        booked = last & (rng.random(count) < BOOKED_TRIPS)
        log = log.assign(
            orig_destination_distance=np.where(city % 3 == 2, np.nan, miles.round(4)),
            srch_destination_type_id=destination % 8 + 1,
            is_booking=booked.astype("int8"),
            cnt=np.where(booked, 1, rng.geometric(0.65, count)),
            hotel_continent=market % 6,
            hotel_country=market % 180,
            hotel_market=market,
            hotel_cluster=self.cluster[market, hotel],
        )
        return log.sort_values(["user_id", "date_time"])


def _skewed(
    rng: np.random.Generator, choices: int, size: int | tuple[int, int], power: float
) -> np.ndarray:
    """Return numbers below `choices`, the small ones far more often."""
    return (rng.random(size) ** power * choices).astype("int64")
