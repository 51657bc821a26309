"""A table in Portugal's layout, as it would have been exported on an earlier day."""

import pandas as pd

AT_CHECK_IN = ["assigned_room_type", "required_car_parking_spaces", "country"]
GROWING = ["booking_changes", "total_of_special_requests", "days_in_waiting_list"]


def arrivals(table):
    parts = [
        table[f"arrival_date_{part}"].astype(str) for part in ("year", "month", "day_of_month")
    ]
    return pd.to_datetime(parts[0] + " " + parts[1] + " " + parts[2], format="%Y %B %d")


def booked(table):
    return arrivals(table) - pd.to_timedelta(table["lead_time"].astype(int), "D")


def as_it_stood(table, day):
    """Return the books on the evening of `day`.

    Later bookings are absent. One that will cancel later is not cancelled yet, so the export has
    the early cancellations of coming arrivals and none of their stays. Late columns are unwritten.
    """
    day = pd.Timestamp(day)
    table = table[booked(table) <= day].astype(str).where(table.notna())
    arrival, ended = arrivals(table), pd.to_datetime(table["reservation_status_date"]) <= day
    in_house = ~ended & (arrival <= day) & (table["is_canceled"] == "0")
    coming = ~ended & ~in_house
    table.loc[~ended, ["is_canceled", "reservation_status_date"]] = ["0", None]
    table.loc[in_house, "reservation_status"] = "Check-In"
    table.loc[coming, "reservation_status"] = "Booked"
    table.loc[coming, AT_CHECK_IN] = None
    table.loc[coming, GROWING] = "0"
    return table.reset_index(drop=True)
