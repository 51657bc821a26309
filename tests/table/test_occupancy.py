import pandas as pd
import pytest

from innsight.table import schema
from innsight.table.description import Outcome
from innsight.table.outcome import outcomes
from innsight.table.roles import room_counts, standings

OUTCOME = Outcome(column="status", cancelled=["Waitlist cancelled"], stayed=["In house"])


@pytest.mark.parametrize(
    ("standing", "statuses"),
    [
        (schema.WAITING, ["WAITLIST", "On waiting list", "Warteliste", "Liste d'attente", "WL"]),
        (schema.WAITING, ["Lista de espera", "Lista d'attesa", "Wachtlijst", "Väntelista"]),
        (schema.DEPARTED, ["CHECKED_OUT", "Check-Out", "Abgereist", "Processed", "Terminée"]),
        (0, ["In house", "Due out", "Checking out today", "Awaiting payment", "En attente"]),
        (0, ["Not checked out", "Awaiting check-out", "Waitlist cancelled", "Confirmed", None]),
    ],
)
def test_a_status_says_whether_its_room_is_held(standing, statuses):
    assert standings(pd.Series(statuses), OUTCOME).tolist() == [standing] * len(statuses)


def test_listed_statuses_replace_the_words():
    outcome = OUTCOME.model_copy(update={"waiting": ("Q",), "departed": ("7",)})
    cells = pd.Series(["q", "7", "Waitlist", "Checked out"])
    assert standings(cells, outcome).tolist() == [schema.WAITING, schema.DEPARTED, 0, 0]
    assert pd.Series(outcomes(cells[:2], outcome)).fillna(-1).tolist() == [-1, 0]


def test_a_description_without_the_lists_is_dumped_without_them():
    assert list(OUTCOME.model_dump()) == ["column", "cancelled", "stayed", "open", "filled"]


def test_each_listed_room_counts():
    cells = pd.Series(["Twin", "Twin; Twin;", "2 x Twin; Suite, sea view", "Twin x3", "", None])
    assert room_counts(cells, ";").tolist() == [1, 2, 3, 3, 1, 1]
