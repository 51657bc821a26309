"""Personal details stay out whatever their header and however few; honest categories stay in."""

import numpy as np
import pandas as pd
import pytest

from innsight.drafting import privacy
from innsight.drafting.described import DraftedDescription
from innsight.drafting.draft import drafted
from innsight.drafting.fields import fields_of
from innsight.drafting.hints import Hints
from innsight.table.description import Reading

HEADERS = ["x", "Agent", "Source", "Room type", "Company", "Segment", "City"]
CHANNELS = ["Online TA", "Offline TA/TO", "Direct", "Corporate", "Groups", "Walk-in", "Website"]


def why(header, values):
    return fields_of(pd.DataFrame({header: np.resize(values, 600)}), None, None)[header].private


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(
    "names",
    [
        ["Anna Zzyzx"],
        ["Zzyzx Quuxley", "Plugh Wombatz"],
        ["ZZYZX/ANNA", "PLUGH/TOM"],
        ["zzyzx, jörg", "plugh, chloé"],
        ["ZUX PLUGH", "QO WOMBATZ"],
        ["Q. Zzyzx", "X. Plugh"],
        ["Mrs Zzyzx", "Herr Plugh"],
        ["Anna", "Tom", "Inês"],
        ["anna.zzyzx", "xsmith2"],
        ["AnnaZzyzx", "TomPlugh"],
        ["Quux van der Zzyzx", "Xantho O'Plugh"],
        ["Sunny Travel (Anna Zzyzx)", "Front desk - Tom Plugh"],
        ["Sunny Travel, Anna Zzyzx", "Plugh Tours/Tom Plugh"],
        ["Ззызкс Плуг", "Квукс Вомбац"],
    ],
)
def test_a_few_names_are_left_out_under_any_header(header, names):
    assert why(header, names) == privacy.NAMES


@pytest.mark.parametrize("header", ["x", "Agent", "Source"])
def test_one_name_among_categories_is_enough(header):
    assert why(header, [*CHANNELS, "Anna Zzyzx"]) == privacy.NAMES


@pytest.mark.parametrize("header", ["x", "Agent", "Travel agent", "Owner", "Group name"])
@pytest.mark.parametrize("words", [["Zzyzx", "Plugh"], ["ZZYZX", "PLUGH"], ["某甲", "某乙"]])
def test_unknown_words_are_left_out_unless_the_header_explains_them(header, words):
    assert why(header, words) == privacy.NAMES
    assert why("Rate plan", words) is None


@pytest.mark.parametrize("header", ["Booked by", "BOOKEDBY", "Clerk", "Sales manager", "User"])
def test_a_header_for_staff_is_enough(header):
    assert why(header, ["QZ", "XP"]) == privacy.HEADED


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(
    "values",
    [
        CHANNELS,
        ["Resort Hotel", "City Hotel"],
        ["No Deposit", "Non Refund", "Refundable"],
        ["Deluxe King", "Superior Twin", "Junior Suite", "King George Suite"],
        ["United Kingdom", "Sri Lanka", "Jordan", "San Marino", "Deutschland", "Sierra Leone"],
        ["Booking.com", "Expedia", "TUI", "Thomas Cook", "Zzyzx Travel", "Viajes Maria", "Agoda"],
        ["Plugh GmbH", "Zzyzx & Quuxley Ltd"],
        ["BB", "HB", "DBLK", "A", "3D1N_1N", "Room_Type 1", "Meal Plan 2", "Not Selected"],
        ["PRT", "GBR", "BEN", "FRA", "DEU", "ESP"],
        ["Doppelzimmer", "Habitación doble", "Petit déjeuner", "Meia pensão"],
        ["Jan", "Feb", "Mar", "Apr", "May"],
        ["Visa", "MasterCard", "American Express", "Pay Later"],
        ["Summer 2016-2017", "Offer 2017-05-15", "Rate 1000-2000"],
    ],
)
def test_honest_categories_stay(header, values):
    assert why(header, values) is None


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Hotel", ["The Kensington", "Harbour View", "The George"]),
        ("Property", ["Kings Cross", "St James", "Victoria", "Maria Cristina"]),
        ("Hotel", ["The George", "St James"]),
        ("City", ["St. Louis", "Saint Paul"]),
        ("Room Type", ["Double", "King Juliet Balcony"]),
        ("Loyalty Tier", ["Titanium", "Ambassador"]),
        ("Reisegrund", ["Messe", "Kur", "Hochzeit"]),
        ("Gästeart", ["Neukunde", "Firmengast"]),
        ("State", ["Ohio", "New York", "Rhode Island", "Utah"]),
    ],
)
def test_hotels_rooms_and_places_may_sound_like_people(header, values):
    assert why(header, values) is None
    assert why("Property owner", [*values, "Anna Zzyzx"]) == privacy.NAMES


@pytest.mark.parametrize("header", ["x", "Agent", "Group name", "Source"])
@pytest.mark.parametrize("names", [["The Smith Family"], ["St Zzyzx, Anna"]])
def test_a_name_that_starts_like_a_hotels_is_left_out(header, names):
    assert why(header, names) == privacy.NAMES


def test_a_channel_manager_is_no_person():
    assert why("Channel manager", ["SiteMinder", "Zzyzx"]) is None


@pytest.mark.parametrize(
    "detail",
    [
        "zzyzx@example.org",
        "zzyzx (at) example.org",
        "+1 202 555 0100",
        "(202) 555-0100",
        "020 7946 0000",
        "4111 1111 1111 1111",
        "**** 1111",
        "Visa 1111",
    ],
)
def test_one_contact_detail_is_found_after_thousands_of_other_values(detail):
    cells = [f"R{n}" for n in range(6000)] * 6
    assert fields_of(pd.DataFrame({"Source": cells}), None, None)["Source"].private is None
    found = fields_of(pd.DataFrame({"Source": [*cells, detail]}), None, None)["Source"]
    assert found.private in (privacy.EMAILS, privacy.DIALLED, privacy.LONG)


@pytest.mark.parametrize("phones", [["555-0100", "555-0101"], ["55 50 01 00"], ["55501001"]])
def test_short_phone_numbers_are_left_out(phones):
    assert why("Agent", phones) == privacy.LONG


def test_a_few_phones_are_no_measure_but_round_amounts_are():
    assert privacy.number_privacy(pd.Series([0, 55501001, 55501002, np.nan])) == privacy.LONG
    assert privacy.number_privacy(pd.Series([0.0, 1_250_000, 2_400_000])) is None


def draft_with(simulation, folder, **columns):
    table = simulation.table.head(400)[["is_canceled", "adr", "lead_time", "market_segment"]]
    extra = {name: np.resize(values, len(table)) for name, values in columns.items()}
    table.assign(**extra).to_csv(folder / "a.csv", index=False)
    return drafted([folder / "a.csv"], "hotel", Reading(), Hints())


@pytest.mark.parametrize("header", ["Reference", "Hotel", "Channel"])
@pytest.mark.parametrize(
    "values",
    [
        ["Anna Zzyzx", "Tom Plugh"],
        ["+1 202 555 0100", "+1 202 555 0101"],
        ["4111111111111111", "5555555555554444"],
    ],
)
def test_personal_details_play_no_role(header, values, simulation, tmp_path):
    draft = draft_with(simulation, tmp_path, **{header: values})
    assert list(draft.left_out) == [header]
    assert (
        values[0] not in draft.ingested.bookings.to_csv() + DraftedDescription.of(draft).as_yaml()
    )


def test_a_hotel_may_have_any_name_but_a_persons(simulation, tmp_path):
    draft = draft_with(simulation, tmp_path, Hotel=["Zzyzx Plugh", "Quuxley Wombatz"])
    assert draft.description.roles.property == "Hotel"
    draft = draft_with(simulation, tmp_path, Hotel=["Anna Zzyzx", "Tom Plugh"])
    assert draft.description.roles.property is None
    assert "--property insists" in " ".join(draft.notices)


def test_the_way_back_is_said(simulation, tmp_path):
    draft = draft_with(simulation, tmp_path, Agent=["Zzyzx", "Plugh"])
    assert "`Agent: {kind: category, timing: booking}` under `columns:`" in str(
        DraftedDescription.of(draft)
    )
    assert "# Agent: may hold people's names" in DraftedDescription.of(draft).as_yaml()


def test_a_header_cannot_steer_the_terminal(simulation, tmp_path):
    assert "odd [2J" in str(
        DraftedDescription.of(draft_with(simulation, tmp_path, **{"odd\x1b[2J": [1, 2, 3]}))
    )
