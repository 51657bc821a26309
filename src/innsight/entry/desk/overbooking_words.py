"""What `innsight overbook` says beside its tables."""

from collections.abc import Iterator

import pandas as pd

from innsight.entry.report.section import Table
from innsight.entry.report.terminal import table_text
from innsight.study.books.gaps import Gap
from innsight.study.books.ledger import Ledger, day_date
from innsight.study.books.outlook import Outlook
from innsight.study.books.today import QUIET, Today

NIGHTS_SHOWN, PROPERTIES_SHOWN = 14, 3
COLUMNS = {
    "on_books": ("On the books", "d"),
    "forecast": ("Fall through", ".1f"),
    "low": ("Low", "d"),
    "high": ("High", "d"),
    "overbook": ("Extra rooms", "d"),
    "walk_chance": ("Walk risk", ".0%"),
    "can_sell": ("Left to sell", "d"),
}


def trained_on(ledger: Ledger, ahead: Outlook) -> list[str]:
    last = ledger.arrival[ledger.arrived(ahead.learned_until) - 1]
    return [str(day) for day in day_date([ledger.arrival[0], last])]


def basis(ledger: Ledger, ahead: Outlook) -> str:
    first, last = trained_on(ledger, ahead)
    return (
        "That model says how to read the file. The forecast is that of an on-the-books model, "
        f"fitted just now on {ledger.arrived(ahead.learned_until):,} bookings due from {first} to "
        f"{last}. Extra rooms are beyond capacity, and assume that their buyers arrive."
    )


def cautions(
    ledger: Ledger, ahead: Outlook, stood: Today, day: int, gaps: list[Gap]
) -> Iterator[str]:
    """Yield what the inputs lack."""
    for gap in gaps:
        nights = f" from {day_date(day + gap.first)}" if gap.first else ""
        nights += f" before {day_date(day + gap.until)}" if gap.until is not None else ""
        place = ledger.properties[gap.property]
        yield f"{place}: the books may lack rooms{nights}, so none are offered. {gap.reason}"
    if day - ahead.learned_until > QUIET.days:
        yield (
            f"The history's last cancellation is of {day_date(ahead.learned_until - 1)}. Give a "
            "newer one with --history, so that the forecast follows drift."
        )
    if ahead.skipped:
        more = f" and {len(ahead.skipped) - 3:,} more" if len(ahead.skipped) > 3 else ""
        yield f"No forecast, for too few past bookings: {', '.join(ahead.skipped[:3])}{more}."
    for reason, count in stood.uncounted.items():
        yield f"Not counted: {count:,} of the file's bookings {reason}."


def glance(nights: pd.DataFrame) -> str:
    """Return the first of one scope's nights at the busiest properties, for a terminal."""
    columns = {name: shown for name, shown in COLUMNS.items() if name in nights}
    header, tables = ["Night", *(words for words, _ in columns.values())], []
    for place in nights.groupby("property")["on_books"].sum().nlargest(PROPERTIES_SHOWN).index:
        rows = [
            [
                f"{night['night']:%a %d %b}",
                *(
                    "" if pd.isna(night[n]) else format(night[n], f)
                    for n, (_, f) in columns.items()
                ),
            ]
            for night in nights[nights["property"] == place].head(NIGHTS_SHOWN).to_dict("records")
        ]
        caption = f"{place}, {nights['scope'].iloc[0]}, in rooms (low to high is a 90% interval)"
        tables.append(table_text(Table(caption, header, rows)))
    return "\n\n".join(tables)
