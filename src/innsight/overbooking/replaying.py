"""The stage that replays the nightly forecast over the test period."""

import pandas as pd

from innsight.base.artifacts import Results
from innsight.base.processes import cores
from innsight.errors import NotApplicableError
from innsight.overbooking import stages
from innsight.overbooking.books import Books, books_of, day_date, day_number, segment_grouping
from innsight.overbooking.forecasts import replayed
from innsight.overbooking.results import Properties, Replay
from innsight.overbooking.selling import Market
from innsight.study.added.running import kit_of, with_features
from innsight.study.audit.running import require_no_leak
from innsight.study.settings import Boundary
from innsight.study.splits import Chronological
from innsight.study.stages import DROPPED, PERIOD
from innsight.table import schema
from innsight.table.outcome import labelled


def gate(bookings: pd.DataFrame, books: Books, day: int) -> None:
    """Refuse a forecast whose columns leak among the arrivals before `day`.

    A study's own gate is not enough: it has seen other rows, or has not run at all.
    """
    past = (day_number(bookings[schema.ARRIVAL]) < day) & bookings[schema.OUTCOME].notna()
    require_no_leak(bookings, books.description, books.columns, past.to_numpy())


def run_forecast(config: stages.OverbookingConfig, results: Results) -> None:
    kit, provenance = kit_of(results), config.provenance()
    hashes = config.hashes("dataset", *PERIOD * config.split.in_time, DROPPED)
    added, _ = kit.within(config.dataset, Boundary(drop=config.boundary.drop))
    bookings = with_features(results, added)
    dropped = tuple(name for name in config.boundary.drop if name not in kit.names)
    in_time = Chronological(
        config.split.cutoff or config.dataset.test_from, config.split.test_share
    )
    try:
        books = books_of(bookings, config.dataset, dropped)
        past = bookings.loc[labelled(bookings), [schema.ARRIVAL]]
        start = int(day_number(in_time.first_test_day(past)))
        forecasts, market, refits = replayed(books, start, config.books, config.seed, cores())
        gate(bookings, books, start)
    except NotApplicableError as reason:
        forecasts, market = pd.DataFrame(), Market(pd.DataFrame(), pd.DataFrame())
        replay = Replay(
            provenance=provenance, made_from=hashes, applicable=False, reason=str(reason)
        )
    else:
        tested, busy = forecasts["night"], forecasts["property"].nunique()
        too_small = bookings[schema.PROPERTY].nunique(dropna=False) - busy
        replay = Replay(
            provenance=provenance,
            made_from=hashes,
            applicable=True,
            tested=[f"{night:%Y-%m-%d}" for night in (tested.min(), tested.max())],
            start=str(day_date(start)),
            seed=config.seed,
            refits=list(map(str, day_date(refits))),
            properties=Properties(forecast=busy, too_small=too_small),
            segment=None if books.segment is None else segment_grouping(config.dataset),
        )
    results[stages.FORECASTS], results[stages.REPLAY] = provenance.stamp(forecasts), replay
    results[stages.REQUESTS] = provenance.stamp(market.requests.reset_index(names="entry"))
    results[stages.CHANCES] = provenance.stamp(market.chances)
