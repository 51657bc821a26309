import gzip

import pandas as pd
import pytest

from innsight.entry.recommend import configured
from innsight.errors import UserError
from innsight.table.description import Reading
from innsight.table.read import read_table
from innsight.table.searches import events as scan
from innsight.table.searches.description import LogDescription
from innsight.table.searches.events import destination_features, events
from innsight.table.searches.simulate import SimulatedLog


@pytest.fixture(scope="module")
def expedia():
    return configured({}).dataset


@pytest.fixture
def log():
    return next(SimulatedLog(300).batches()).reset_index(drop=True)


@pytest.fixture
def read(expedia, tmp_path):
    def from_text(text, name="log.csv"):
        path = tmp_path / name
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        return events(scan.batches(path, expedia.read), expedia, name)

    return from_text


@pytest.fixture
def scanned(monkeypatch):
    """Treat every file as a large one."""
    monkeypatch.setattr(scan, "WHOLE_BYTES", 0)
    monkeypatch.setattr(scan, "BATCH_ROWS", 100)


def test_events_keep_their_values_and_order(log, read):
    found = read(log.assign(email="a@example.invalid").to_csv(index=False))
    assert found["user_id"].astype(int).tolist() == log["user_id"].tolist()
    assert found["date_time"].tolist() == log["date_time"].tolist()
    assert found["@row"].tolist() == list(range(300))
    assert "email" not in found


@pytest.mark.parametrize("name", ["log.csv", "log.csv.gz", "it's a [l]og*?.csv"])
def test_a_scan_in_batches_equals_a_plain_reading(log, read, request, name):
    expected = read(log.to_csv(index=False))
    read(log.head(5).to_csv(index=False), "it's a log12.csv")  # which the pattern would match
    request.getfixturevalue("scanned")
    text = log.rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",")
    pd.testing.assert_frame_equal(read(text, name), expected)


PLAIN = "1,x,y\n" * 30_000  # more rows than DuckDB looks at before it guesses


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("a,b,c\n" + PLAIN + '"2","x",y\n', {}),
        ("a,b,c\n" + PLAIN + '2,"p,""q""","r\ns"\n', {}),
        ("a,b,c\n1,'p','q'\n#2,x,y\n" + PLAIN, {}),
        ('a,b,c\n1,"p\\",q\n' + PLAIN, {}),
        ("Searches\n\na,b,c\n" + PLAIN + ",,\n", {}),
        ("from,to,by\na,b,c\n" + PLAIN, {"header_row": 2}),
        ("\ufeffa,a,c\n" + PLAIN, {}),
    ],
    ids=["late quote", "late escape", "no quotes", "backslash", "title", "header_row", "twice"],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_scan_guesses_nothing_that_a_plain_reading_does_not(
    scanned, tmp_path, text, reading, pack
):
    (path := tmp_path / "log.csv").write_bytes(pack(text.encode()))
    cells = pd.concat(scan.batches(path, Reading(**reading))).astype("str")
    pd.testing.assert_frame_equal(cells, read_table(path, Reading(**reading)).astype("str"))


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("srch_rm_cnt", "two", 'should hold numbers, but row 251 has "two"'),
        ("is_booking", "2", "0 for a click, and does not in row 251"),
        ("hotel_cluster", "", "cluster, and does not in row 251"),
        ("date_time", "", "time of the event, and does not in row 251"),
    ],
)
def test_a_bad_cell_is_named_by_its_row_in_the_file(log, read, scanned, column, cell, message):
    log = log.astype("str")
    log.loc[250, column] = cell
    with pytest.raises(UserError, match=f'log.csv: column "{column}" .*{message}'):
        read(log.to_csv(index=False))


@pytest.mark.parametrize("large", [False, True])
def test_a_line_that_was_cut_off_is_refused(log, read, request, large):
    if large:
        request.getfixturevalue("scanned")
    with pytest.raises(UserError, match=r"log\.csv: (row 300 has|cannot be read as a table)"):
        read(log.to_csv(index=False)[:-30])


def test_a_day_of_stay_that_no_calendar_has_is_left_empty_unless_most_are_so(log, read):
    log = log.astype("str")
    log.loc[7, "srch_ci"] = "2161-10-00"
    assert pd.isna(read(log.to_csv(index=False)).loc[7, "srch_ci"])
    with pytest.raises(UserError, match="srch_ci"):
        read(log.assign(srch_ci="soon").to_csv(index=False))


def test_the_database_fetches_no_extension():
    with scan.database() as connection:
        asked = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
        assert connection.execute(asked).fetchall() == [("false",), ("false",)]


def test_a_destination_has_one_row_of_features(expedia):
    raw = pd.DataFrame({"srch_destination_id": ["1", "2", "1.0"], "d1": ["0.1", "0.2", "0.3"]})
    with pytest.raises(UserError, match="repeats an earlier one in row 3"):
        destination_features(raw, expedia, "destinations.csv")


def test_a_description_cannot_call_the_outcome_early(expedia):
    values = expedia.model_dump()
    values["columns"]["is_booking"]["timing"] = "search"
    with pytest.raises(ValueError, match='"is_booking" needs kind number and timing outcome'):
        LogDescription.model_validate(values)
