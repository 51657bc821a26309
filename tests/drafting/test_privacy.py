"""Personal details stay out or are masked, whatever their header; honest categories stay in."""

import re

import numpy as np
import pandas as pd
import pytest

from innsight.drafting import privacy
from innsight.drafting.described import DraftedDescription
from innsight.drafting.draft import drafted
from innsight.drafting.fields import fields_of
from innsight.drafting.hints import Hints
from innsight.table.description import Reading

HEADERS = ["x", "Room type"]
CHANNELS = ["Online TA", "Offline TA/TO", "Direct", "Corporate", "Groups", "Walk-in", "Website"]


def why(header, values):
    """Return why the column is left out, "masked", or None if it is shown in clear."""
    field = fields_of(pd.DataFrame({header: np.resize(values, 600)}), None, None)[header]
    return field.private or ("masked" if field.column().mask else None)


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
def test_names_are_not_shown_under_any_header(header, names):
    assert why(header, names) in (privacy.NAMES, "masked")


def test_plain_names_are_left_out_and_one_among_categories_masks_them():
    assert why("Source", ["Anna Zzyzx", "PLUGH/TOM", "Mrs Quux"]) == privacy.NAMES
    assert why("Source", [*CHANNELS, "Anna Zzyzx"]) == "masked"


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(
    "words",
    [
        ["Zzyzx", "Plugh"],
        ["ZZYZX", "PLUGH"],
        ["某甲", "某乙"],
        ["Με κάρτα", "Μετρητά"],
        ["Kings Cross", "St James", "Victoria", "Maria Cristina"],
        ["Double", "King Juliet Balcony"],
        ["The Smith Family"],
        ["QZ100200", "QZ100300"],
        ["555-0100", "555-0101"],
    ],
)
def test_a_doubtful_category_is_kept_and_masked(header, words):
    assert why(header, words) == "masked"


@pytest.mark.parametrize(
    ("header", "values"),
    [("Konfession", ["A", "B"]), ("Dietary needs", [0, 1]), ("x", ["Catholic", "Hindu", "None"])],
)
def test_a_protected_trait_is_left_out(header, values):
    assert why(header, values) == privacy.PROTECTED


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
        ["Deluxe King", "Superior Twin", "Junior Suite"],
        ["United Kingdom", "Sri Lanka", "Jordan", "San Marino", "Deutschland", "Sierra Leone"],
        ["Booking.com", "Expedia", "TUI", "Thomas Cook", "Agoda"],
        ["BB", "HB", "DBLK", "A", "3D1N_1N", "Room_Type 1", "Meal Plan 2", "Not Selected"],
        ["PRT", "GBR", "FRA", "DEU", "ESP"],
        ["Doppelzimmer", "Habitación doble", "Petit déjeuner", "Meia pensão"],
        ["Jan", "Feb", "Mar", "Apr", "May"],
        ["Visa", "MasterCard", "American Express", "Pay Later"],
        ["Summer 2016", "Offer 15"],
    ],
)
def test_everyday_categories_stay_in_clear(header, values):
    assert why(header, values) is None


def test_a_channel_manager_is_no_person():
    assert why("Channel manager", ["SiteMinder", "Direct"]) is None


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
def test_a_contact_detail_masks_its_column_and_a_column_of_them_is_not_shown(detail):
    assert why("Source", [*CHANNELS, detail]) == "masked"
    assert why("Source", [detail]) in (privacy.EMAILS, privacy.DIALLED, "masked")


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
    described = DraftedDescription.of(draft)
    assert '"Agent" might hold personal details' in str(described)
    assert re.search(r"Agent: \{kind: category, .*mask: true", described.as_yaml())


def test_a_header_cannot_steer_the_terminal(simulation, tmp_path):
    assert "odd [2J" in str(
        DraftedDescription.of(draft_with(simulation, tmp_path, **{"odd\x1b[2J": [1, 2, 3]}))
    )


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("contact", ["cellular", "telephone", "unknown"]),
        ("Email opt-in", ["Yes", "No"]),
        ("Payment card", ["Visa", "Amex"]),
        ("Customer", ["Leisure", "Business"]),
    ],
)
def test_a_few_shared_labels_under_a_personal_header_are_kept_and_masked(header, labels):
    assert why(header, labels) == "masked"


@pytest.mark.parametrize(
    ("header", "details"),
    [
        ("Postcode", ["1010", "1020"]),
        ("Postcode", ["ZZ1 2QQ", "ZZ3 4QQ"]),
        ("Contact", ["某甲", "某乙"]),
        ("Customer", ["Zzyzx", "Plugh"]),
        ("Contact", [f"Zzyzx {letter}" for letter in "abcdefghijkl"]),
    ],
)
def test_details_under_a_personal_header_stay_out(header, details):
    assert why(header, details) == privacy.HEADED
