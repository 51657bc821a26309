"""Write the tutorial's export.csv: a simulated hotel's bookings, as they stood on 1 June 2017."""

import numpy as np
import pandas as pd

from innsight.table.simulate import simulate

TODAY = pd.Timestamp("2017-06-01")
GUESTS, FICKLE = 10_000, 2000  # the fickle ones make many of the bookings that cancel

simulation, rng = simulate(100_000), np.random.default_rng(0)
rows = simulation.table
draws = rng.random((2, len(rows)))[:, simulation.party]  # a block's rooms share their guest
fickle = draws[0] < np.where(rows["is_canceled"], 0.35, 0.12)
guest = np.where(fickle, draws[1] * FICKLE, FICKLE + draws[1] * (GUESTS - FICKLE)).astype(int)

day = rows[["arrival_date_year", "arrival_date_month", "arrival_date_day_of_month"]].astype(str).T
arrival = pd.to_datetime(day.iloc[0] + day.iloc[1] + day.iloc[2], format="%Y%B%d")
ended = rows["reservation_status_date"]
cancelled = (rows["is_canceled"] == 1) & (ended < TODAY)
status = np.select(
    [cancelled, ended < TODAY, arrival < TODAY],
    ["Cancelled", "Checked out", "In house"],
    "Confirmed",
)
export = pd.DataFrame(
    {
        "Booking no": rows.index + 100_000,
        "Guest no": rng.permutation(GUESTS)[guest] + 1,
        "Created": arrival - pd.to_timedelta(rows["lead_time"], unit="D"),
        "Arrival": arrival,
        "Nights": rows["stays_in_weekend_nights"] + rows["stays_in_week_nights"],
        "Adults": rows["adults"],
        "Room type": rows["reserved_room_type"],
        "Rate": rows["adr"],
        "Segment": rows["market_segment"],
        "Agent": rows["agent"],
        "Parking": rows["required_car_parking_spaces"].where(arrival < TODAY, 0),
        "Status": status,
        "Cancelled on": ended.where(cancelled),
    }
)
made = export[(rows["hotel"] == "Simulated City") & (export["Created"] < TODAY)]
made.to_csv("export.csv", index=False)
