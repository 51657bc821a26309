"""Times in UTC as the hotel's own, since local midnight east of London is the day before there.

No value tells the zone: 23:00 UTC is midnight in Berlin, and the hour of check-in in Seattle.
"""

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.table.description import Description

IN_UTC = r"(?i).*\d:\d\d.*(z|utc|gmt|[+-]00(:?00)?)\s*|\d{10}(\.\d+)?|\d{13}"  # or a Unix time
SAMPLE, FEWEST = 1000, 10  # rows that are looked at, and different times that it takes to tell
NEARLY_ALL, MANY = 0.9, 0.25
EARLIEST = 11  # the hour in UTC of New Zealand's midnight
EUROPE = (21, 22, 23)  # and those of Europe's, at which hardly a guest is due


def local_times(moments: pd.Series, texts: pd.Series, zone: str) -> pd.Series:
    """Return the moments in this zone, where their `texts` are in UTC. The others stay."""
    local = moments.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)
    return moments.mask(texts.str.fullmatch(IN_UTC).to_numpy(bool), local)


def require_local_days(
    typed: pd.DataFrame, cells: dict[str, pd.Series], description: Description
) -> None:
    """Refuse days of a stay that may be local midnights in UTC. `cells` are those as written."""
    step = 1 + len(typed) // SAMPLE
    for name in description.roles.inputs("arrival", "departure", "night"):
        if description.event or name not in typed or typed[name].dtype.kind != "M":
            continue
        times = typed[name].to_numpy("datetime64[s]")[::step]
        hours = (times - times.astype("datetime64[D]")) / np.timedelta64(1, "h")
        late = (hours >= EARLIEST) & (hours % 0.5 == 0)
        if len(np.unique(times[late])) < FEWEST:
            continue
        shares = pd.Series(hours).value_counts(normalize=True)
        usual = shares.iloc[:2]  # two, with daylight saving
        is_fixed, in_europe = usual.sum() >= NEARLY_ALL, shares[shares.index.isin(EUROPE)].sum()
        texts = cells[name].iloc[::step][late].astype("str")
        doubt = (
            f'column "{name}" has times such as "{texts.iloc[0]}", which may be the next day\'s '
            "local midnight written in UTC. Export plain dates"
        )
        if not texts.str.fullmatch(IN_UTC).all():
            if is_fixed and in_europe >= MANY:
                raise UserError(f"{doubt}, or times that end in Z.")
        elif not description.columns[name].timezone and (
            in_europe >= MANY or (is_fixed and late.mean() >= MANY)
        ):
            raise UserError(
                f"{doubt}, or name the hotel's zone, such as Europe/Berlin: as `timezone` of each "
                "date column in the description, or with `innsight init --timezone`."
            )
