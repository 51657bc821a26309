"""A table that is not a hotel's is spoken of in its own words, wherever it is shown."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import innsight as api
from innsight.base.wording import Wording, mistakable

HOTEL = re.compile(
    r"(?i)\b(cancel\w*|resell\w*|resold|walk\w*|rooms?|overbook\w*|hotels?|guests?|nights?|stays"
    r"|stayed|bookings|(a|at|after) booking)\b"
)


def hotel_words(text):
    unkeyed = re.sub(r"`[^`]*`|<code>.*?</code>|--\w+|repeated-guests|\w+\.\w+", "", text)
    return [unkeyed[max(0, m.start() - 40) : m.end() + 40] for m in HOTEL.finditer(unkeyed)]


@pytest.fixture(scope="module")
def customers():
    rng, rows = np.random.default_rng(0), 1500
    frame = pd.DataFrame({"age": rng.integers(18, 90, rows), "duration": rng.integers(1, 30, rows)})
    frame["job"] = rng.choice(["clerk", "farmer", "pilot"], rows)
    chance = (frame["age"] - 50) / 25 + (frame["job"] == "pilot")
    return frame.assign(y=np.where(rng.logistic(size=rows) < chance, "yes", "no"))


def test_sentences_are_reworded_or_left_out_and_users_text_stays():
    wording = Wording("churn", tuple(mistakable(["age", "rooms"])))
    text = 'Of 9 bookings, 3 cancelled. Sell the night. Mind "hotel stays", rooms and costs.walk.'
    assert wording.prose(text) == (
        'Of 9 rows, 3 ended in churn. Mind "hotel stays", rooms and costs.walk.'
    )
    assert wording.label("cancelled") == "cancelled"
    assert Wording().prose(text) == text


def test_an_event_is_drafted_only_where_nothing_speaks_of_a_hotel(customers, simulation):
    described = api.describe(customers, target="y")
    assert (described.event, described.roles.nights) == ("y = yes", ())
    assert api.describe(customers.rename(columns={"y": "Canceled"})).event is None
    unnamed = simulation.table[["lead_time", "adr", "is_canceled"]][:1500]
    assert api.describe(unnamed.rename(columns={"is_canceled": "y"}), target="y").event is None


def test_no_output_speaks_of_a_hotel(customers, innsight, tmp_path, monkeypatch):
    customers.to_csv("customers.csv", index=False)
    words = ("--from", "customers.csv", "--target", "y", "--event", "subscription")
    printed = innsight("init", "bank", *words).stdout
    monkeypatch.chdir("bank")
    file = tmp_path / "customers.csv"
    for command in ("run", "explore", "audit", "report", f"predict {file} --out s.csv"):
        done = innsight(*command.split())
        printed += done.stdout
        assert done.returncode == 0, done.stderr
    page = re.sub(r"base64,[^\"]*", "", (tmp_path / "bank/metrics/report.html").read_text())
    with closing(sqlite3.connect("mlflow.db")) as store:
        tags = " ".join(value for (value,) in store.execute("select value from tags"))
    for text in (printed, page, tags, (tmp_path / "bank/s.csv").read_text()):
        assert hotel_words(text) == []
        assert "subscription" in text
    assert set(pd.read_csv("s.csv")["action"]) == {"flag", "none"}


def test_no_figure_speaks_of_a_hotel(customers):
    study = api.Study(dataset=api.describe(customers, target="y"), data=customers)
    assert study.config.costs.action == "call"
    for result in (study.scores, study.threshold, study.explore()):
        for figure in result.figures():
            figure.canvas.draw()
            assert hotel_words(" | ".join(text.get_text() for text in figure.findobj(Text))) == []
