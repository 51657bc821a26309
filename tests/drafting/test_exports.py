"""Simulated bookings, exported as hotel systems do, must come back as the same bookings."""

import re

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date
from babel.numbers import format_currency

from innsight.drafting.draft import drafted
from innsight.drafting.hints import Hints
from innsight.errors import UserError
from innsight.table import schema
from innsight.table.description import Reading

EXPORTED = pd.Timestamp("2017-05-15")
DAY = pd.Timedelta(days=1)
FIRST = ["Ana", "Jörg", "Chloé", "Marek", "Inês", "Tom", "Yuki", "Omar"]
LAST = ["Zzyzx", "Quuxley", "Vrömberg", "Xantho", "Plugh", "Wombatz"]


@pytest.fixture(scope="module")
def truth(bookings):
    """What a hotel's system holds on the day of the export."""
    b = bookings[bookings[schema.BOOKED] <= EXPORTED].head(1600).reset_index(drop=True)
    rng, arrival = np.random.default_rng(0), b[schema.ARRIVAL]
    cancelled = b[schema.CANCELLED_ON].where(b[schema.CANCELLED_ON] <= EXPORTED)
    departure = arrival + b[schema.NIGHTS] * DAY
    no_show = cancelled.notna() & (b["reservation_status"] == "No-Show")
    states = [no_show, cancelled.notna(), arrival > EXPORTED, departure > EXPORTED]
    names = [f"{rng.choice(FIRST)} {rng.choice(LAST)}" for _ in b.index]
    return pd.DataFrame(
        {
            "id": 4_100_000 + 7 * b.index,
            "name": names,
            "mail": [f"guest{n}@zzyzx.example" for n in b.index],
            "card": [f"4111 9999 {n:04} 0000" for n in b.index],
            "booked": b[schema.BOOKED] + pd.to_timedelta(rng.integers(1, 86400, len(b)), "s"),
            "arrival": arrival,
            "departure": departure,
            "nights": b[schema.NIGHTS].astype(int),
            "adults": b["adults"].astype(int),
            "rate": b["adr"],
            "total": (b["adr"] * b[schema.NIGHTS]).round(2),
            "segment": b["market_segment"],
            "room_type": b["reserved_room_type"],
            "room": pd.Series(rng.integers(101, 160, len(b)))
            .where(cancelled.isna())
            .astype("Int64"),
            "requests": b["total_of_special_requests"].astype(int),
            "state": np.select(states, [0, 1, 2, 3], 4),
            "cancelled": cancelled,
            "y": cancelled.notna().astype(float).where(arrival <= EXPORTED),
        }
    )


def status(t, *words):
    """Spell no-show, cancelled, open, in house and left."""
    return np.array(words)[t["state"]]


def spelled(days, pattern, locale):
    return days.map({d: format_date(d, pattern, locale) for d in days.dropna().unique()})


def money(amounts, locale, currency="EUR"):
    return [format_currency(amount, currency, locale=locale) for amount in amounts]


def opera(t, folder):
    def day(days):
        return days.dt.strftime("%d-%b-%y").str.upper()

    table = {
        "CONFIRMATION_NO": t["id"], "FULL_NAME": t["name"], "CREDIT_CARD_NUMBER": t["card"],
        "ARRIVAL": day(t["arrival"]), "DEPARTURE": day(t["departure"]), "NIGHTS": t["nights"],
        "INSERT_DATE": day(t["booked"]), "ADULTS": t["adults"], "NO_OF_ROOMS": 1,
        "ROOM_NO": t["room"], "MARKET_CODE": t["segment"], "EFFECTIVE_RATE_AMOUNT": t["rate"],
        "RESV_STATUS": status(t, "NO SHOW", "CANCELLED", "RESERVED", "CHECKED IN", "CHECKED OUT"),
        "CANCELLATION_DATE": day(t["cancelled"]),
    }  # fmt: skip
    pd.DataFrame(table).to_csv(folder / "res_detail.txt", sep="\t", index=False)


def mews(t, folder):
    stamped = t["arrival"] + pd.to_timedelta(np.where(t["state"] > 2, t.index % 400, 0), "min")
    table = {
        "Number": t["id"], "Group name": t["name"], "Email": t["mail"],
        "Status": status(t, "Canceled", "Canceled", "Confirmed", "Checked in", "Checked out"),
        "Created": t["booked"], "Canceled": t["cancelled"], "Arrival": stamped + 0.625 * DAY,
        "Departure": t["departure"] + DAY * 11 / 24, "Count (nights)": t["nights"],
        "Person count": t["adults"], "Requested category": t["room_type"], "Origin": t["segment"],
        "Space number": t["room"], "Total amount": t["total"],
    }  # fmt: skip
    with pd.ExcelWriter(folder / "Reservation report.xlsx") as book:
        pd.DataFrame({"Enterprise": ["Filter"], "Simulated": ["All"]}).to_excel(
            book, sheet_name="Parameters"
        )
        rows = pd.DataFrame(table)
        rows.loc[len(rows), ["Group name", "Total amount"]] = ["Total", t["total"].sum()]
        rows.to_excel(book, sheet_name="Reservations", index=False)


def cloudbeds(t, folder):
    def day(days):
        return days.dt.strftime("%m/%d/%Y")

    table = {
        "Name": t["name"], "Email": t["mail"], "Reservation Number": t["id"] + 7 * 10**12,
        "Adults": t["adults"], "Room Number": t["room"], "Check in Date": day(t["arrival"]),
        "Check out Date": day(t["departure"]), "Nights": t["nights"], "Room Type": t["room_type"],
        "Grand Total": money(t["total"], "en_US", "USD"),
        "Amount Paid": money(t["total"] * (t["state"] == 4), "en_US", "USD"),
        "Reservation Date": t["booked"].dt.strftime("%m/%d/%Y %I:%M %p"), "Source": t["segment"],
        "Status": status(t, "No Show", "Cancelled", "Confirmed", "In-House", "Checked Out"),
        "Cancelation Date": day(t["cancelled"]).fillna("N/A"),
    }  # fmt: skip
    pd.DataFrame(table).to_csv(folder / "reservations.csv", index=False, encoding="utf-8-sig")


def booking_com(t, folder):
    commission = (0.15 * t["total"]).round(2).astype(str) + " EUR"
    table = {
        "Book number": t["id"] + 2 * 10**9, "Booked by": t["name"], "Guest name(s)": t["name"],
        "Check-in": t["arrival"], "Check-out": t["departure"], "Booked on": t["booked"],
        "Status": status(t, "no_show", "cancelled_by_guest", "ok", "ok", "ok"),
        "Rooms": 1, "People": t["adults"], "Price": t["total"].astype(str) + " EUR",
        "Commission amount": commission.where(t["state"] > 1),
        "Remarks": np.where(t.index % 9, "", "Arriving late,\nplease call " + t["name"]),
        "Cancellation date": t["cancelled"],
    }  # fmt: skip
    pd.DataFrame(table).to_csv(folder / "check-in.csv", index=False)


def localised(t, headers, words, pattern, locale):
    days = [
        spelled(t[n].dt.normalize(), pattern, locale)
        for n in ("booked", "arrival", "departure", "cancelled")
    ]
    columns = [t["id"], t["name"], *days, status(t, *words.split(",")), t["adults"]]
    columns += [money(t["total"], locale), t["segment"], t["requests"]]
    return pd.DataFrame(dict(zip(headers.split(","), columns, strict=True)))


def german(t, folder):
    headers = "Res.-Nr.,Gast,Buchungsdatum,Anreise,Abreise,Storniert am,Status,Erwachsene,"
    headers += "Gesamtpreis,Marktsegment,Sonderwünsche"
    words = "Nicht angereist,Storniert,Bestätigt,Im Haus,Abgereist"
    lines = localised(t, headers, words, "dd.MM.yy", "de").to_csv(sep=";", index=False)
    text = f"Belegung\nStand: 15.05.2017\n\n{lines}Summe;;;;;;;4.711;99.000,00 €;;\nSeite 1\n"
    (folder / "liste.csv").write_text(text, "cp1252", newline="\r\n")


def spanish(t, folder):
    headers = "Localizador,Nombre,Fecha de reserva,Llegada,Salida,Fecha de cancelación,Estado,"
    headers += "Adultos,Importe,Canal,Peticiones"
    words = "No presentado,Cancelada,Confirmada,Alojado,Finalizada"
    table = localised(t, headers, words, "EEE, d 'de' MMMM 'de' y", "es")
    table.to_csv(folder / "reservas.txt", sep="\t", index=False, encoding="utf-16")


def french(t, folder):
    headers = "N° de réservation,Nom du client,Créée le,Date d'arrivée,Date de départ,Annulée le,"
    headers += "Statut,Adultes,Montant TTC,Segment,Demandes spéciales"
    words = "No-show,Annulée,Confirmée,En séjour,Parti"
    table = localised(t, headers, words, "d MMM y", "fr")
    table.to_csv(folder / "réservations.csv.gz", sep=";", index=False)


def portuguese_without_status(t, folder):
    headers = "Nº Reserva,Hóspede,Data da reserva,Chegada,Saída,Data de cancelamento,x,Adultos,"
    headers += "Valor total,Canal,Pedidos"
    table = localised(t, headers, "a,b,c,d,e", "dd/MMM/y", "pt").drop(columns="x")
    table.to_csv(folder / "reservas.csv.zip", sep=";")


def finnish(t, folder):
    """No header or status here is a known word, so the values must tell."""
    headers = "Varaus,Vieras,Varattu,Saapuminen,Lähtö,Peruttu,Tila,Aikuiset,Hinta,Kanava,Toiveet"
    table = localised(t, headers, "Peruttu,Peruttu,Voimassa,Voimassa,Voimassa", "d.M.y", "fi")
    table.to_parquet(folder / "varaukset.parquet")
    return Hints({"target": "Tila", "price": "Hinta"})


def plain(t):
    words = status(t, "no-show", "cancelled", "open", "in house", "checked out")
    names = ["id", "name", "booked", "arrival", "departure", "adults", "rate", "segment"]
    return t[names].assign(status=words, cancelled_at=t["cancelled"])


def by_night(t, folder):
    rows = plain(t).loc[t.index.repeat(t["nights"])]
    night = rows.groupby(level=0).cumcount()
    rows = rows.assign(date=rows["arrival"] + night * DAY).drop(columns=["arrival", "departure"])
    rows.sort_values(["id", "date"], ascending=[True, False]).to_csv(
        folder / "nights.csv", index=False
    )


def by_snapshot(t, folder):
    """Each half year's file holds the bookings made by then. Later ones show a changed rate."""
    before = pd.Timestamp("2000-01-01")
    for day in pd.date_range(end=EXPORTED, periods=5, freq="180D"):
        rows = plain(t)[t["booked"] < day + DAY]
        gone = rows["cancelled_at"] <= day
        rows["status"] = rows["status"].where(gone | (rows["arrival"] <= day), "open")
        rows["cancelled_at"] = rows["cancelled_at"].where(gone)
        rows["rate"] += 50 * (rows["booked"] < before + DAY)
        rows.to_csv(folder / f"books_{day:%Y%m%d}.csv", index=False)
        before = day


def overlapping_files(t, folder):
    plain(t)[:1000].to_csv(folder / "a.csv", index=False)
    plain(t)[900:].rename(columns=str.upper).to_csv(folder / "b.csv", sep=";", index=False)


SYSTEMS = [
    opera, mews, cloudbeds, booking_com, german, spanish, french, portuguese_without_status,
    finnish, by_night, by_snapshot, overlapping_files,
]  # fmt: skip


def draft_of(folder, hints=None):
    return drafted(sorted(folder.iterdir()), "hotel", Reading(), hints or Hints())


@pytest.mark.parametrize("system", SYSTEMS)
def test_an_export_gives_back_its_bookings_without_late_or_personal_columns(
    system, truth, tmp_path
):
    draft = draft_of(tmp_path, system(truth, tmp_path))
    found = draft.ingested.bookings
    if system is by_snapshot:
        found = found.sort_values("id", ignore_index=True)
    expected = {
        schema.OUTCOME: truth["y"],
        schema.ARRIVAL: truth["arrival"],
        schema.BOOKED: truth["booked"].dt.normalize(),
        schema.CANCELLED_ON: truth["cancelled"],
        schema.NIGHTS: truth["nights"],
        schema.PRICE: truth["rate"],
    }
    for role, values in expected.items():
        pd.testing.assert_series_equal(found[role], values, check_names=False, check_dtype=False)
    assert draft.ingested.set_aside.empty
    assert not re.search("|".join([*LAST, "zzyzx", "4111 9999"]), found.to_csv())
    features = [n for n, c in draft.description.candidates().items() if c.timing == "booking"]
    late = (
        "(?i)cancel|storn|annul|perut|status|room.n|space|paid|commiss|wünsche|petic|demand|pedid"
    )
    assert len(features) >= 5
    assert not [name for name in features if re.search(late, name)]


def test_an_unclear_outcome_lists_the_candidates(truth, tmp_path):
    finnish(truth, tmp_path)
    with pytest.raises(UserError, match=r'--target COLUMN\. Candidates: "Tila".*"Peruttu"'):
        draft_of(tmp_path)


def test_what_values_alone_decided_is_said(truth, tmp_path):
    notices = " ".join(draft_of(tmp_path, finnish(truth, tmp_path)).notices)
    for role in ('arrival: took "Saapuminen"', 'booked: took "Varattu"', '"Peruttu" is taken'):
        assert role in notices
    assert "date from 2017-05-15" in notices


def test_an_unknown_status_is_no_label_until_it_is_explained(truth, tmp_path):
    table = plain(truth)
    table.loc[table.index[truth["y"] == 0][:40], "status"] = "walked"
    table.to_csv(tmp_path / "a.csv", index=False)
    draft = draft_of(tmp_path)
    assert "walked" in draft.description.roles.outcome.open
    assert any('"walked"' in notice for notice in draft.notices)
    told = draft_of(tmp_path, Hints(statuses={"stayed": ["WALKED"]}))
    assert told.ingested.bookings[schema.OUTCOME].equals(truth["y"])


def test_a_leak_under_an_innocent_name_is_withheld_by_the_audit(truth, tmp_path):
    plain(truth).assign(tier=truth["room"].notna() * (truth.index % 3)).to_csv(tmp_path / "a.csv")
    column = draft_of(tmp_path).description.columns["tier"]
    assert column.timing != "booking"
    assert column.reason.startswith("audit, leak")


@pytest.mark.parametrize(("role", "column"), [("nights", "nights"), ("price", "rate")])
def test_a_column_that_cancelling_sets_to_zero_plays_no_role(role, column, truth, tmp_path):
    table = truth[["arrival", "booked", "cancelled", "nights", "rate"]]
    table = table.assign(**{column: table[column].where(truth["cancelled"].isna(), 0)})
    table.to_csv(tmp_path / "a.csv", index=False)
    draft = draft_of(tmp_path, Hints({"target": "cancelled"}))
    assert draft.description.roles.inputs("nights", "price") == list({"nights", "rate"} - {column})
    assert any(f"not taken for roles.{role}" in notice for notice in draft.notices)
    told = draft_of(tmp_path, Hints({"target": "cancelled", role: column}))
    assert told.description.roles.inputs(role) == [column]


def test_personal_details_under_innocent_names_are_left_out_or_masked(truth, tmp_path):
    phones = [f"+351 912 000 {n % 40:03}" for n in truth.index]
    extra = {
        "a": truth["name"],
        "b": truth["mail"],
        "c": truth["card"].str.replace(" ", ""),
        "d": phones,
        "e": truth["name"].str.lower(),
        "f": truth["name"].str.upper().str.replace(" ", "/"),
        "g": truth["name"].str.replace(" ", " van der "),
        "h": [LAST[n % 6] + FIRST[n // 6 % 8].lower() + "son" * (n % 5) for n in truth.index],
        "i": pd.Timestamp("1950-01-01") + truth.index * 11 * DAY,
        "j": 20_000_000 + truth.index % 300,
        "room guest": truth["name"],
    }
    plain(truth).assign(**extra).to_csv(tmp_path / "a.csv")
    draft = draft_of(tmp_path)
    masked = {name for name, column in draft.description.columns.items() if column.mask}
    assert (set(draft.left_out), masked) == ({"name", *extra} - {"g", "h"}, {"g", "h"})


def test_an_e_mail_address_is_never_taken_for_the_booking_id(truth, tmp_path):
    table = plain(truth).assign(**{"booking reference": truth["mail"]})
    table.to_csv(tmp_path / "a.csv", index=False)
    assert "zzyzx" not in draft_of(tmp_path).ingested.bookings.to_csv()


def test_a_status_that_only_mentions_cancelling_or_checking_in_is_no_label(truth, tmp_path):
    meanings = {
        "cancelled": ["Cancelled at guest's request", "N/S", "Did not arrive", "Annulée"],
        "stayed": ["Checked out, payment pending", "C/O", "C/I", "Ingecheckt", "Not cancelled"],
        "open": [
            *("Confirmed - free cancellation", "Non-cancellable", "Cancellation requested"),
            *("Awaiting check-in", "Pre check-in", "Check-in pendiente", "Incomplete"),
        ],
    }
    words = [word for listed in meanings.values() for word in listed] + meanings["stayed"]
    plain(truth).assign(status=np.resize(words, len(truth))).to_csv(tmp_path / "a.csv")
    outcome = draft_of(tmp_path, Hints({"target": "status"})).description.roles.outcome
    for meaning, expected in meanings.items():
        assert set(getattr(outcome, meaning)) == set(expected)


def test_spreadsheet_serials_under_a_roles_name_are_dates(truth, tmp_path):
    days = {n: (truth[n] - pd.Timestamp("1899-12-30")).dt.days for n in ("booked", "cancelled")}
    truth[["arrival", "rate"]].assign(**days).to_csv(tmp_path / "a.csv", index=False)
    found = draft_of(tmp_path).ingested.bookings
    assert (found[schema.BOOKED] == truth["booked"].dt.normalize()).all()
    assert found[schema.OUTCOME].equals(truth["y"])


def test_dates_that_no_value_decides_need_the_option(truth, tmp_path):
    early = truth[truth["arrival"].dt.day <= 12].reset_index(drop=True)
    table = early[["rate", "adults", "y"]].assign(arrival=early["arrival"].dt.strftime("%d/%m/%Y"))
    table.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(UserError, match="--dates day-first or --dates month-first"):
        draft_of(tmp_path, Hints({"target": "y"}))
    draft = draft_of(tmp_path, Hints({"target": "y"}, dates="day-first"))
    assert draft.description.columns["arrival"].format == "day-first"
    assert draft.ingested.bookings[schema.ARRIVAL].equals(early["arrival"])
