"""A query's rows as a snapshot, from SQLite. teams/test_postgres.py has a server."""

import gzip
import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import duckdb
import pandas as pd
import pytest

from innsight import Study, UserError, init
from innsight.entry.config import configured
from innsight.entry.connections import address_of, remember
from innsight.entry.versioning import candidate
from innsight.table import database
from innsight.table.database import parsed_address, public, snapshot
from innsight.table.read import read_table

SECRET = "zzyzx"


def sql(script):
    with closing(sqlite3.connect("hotel.db")) as connection:
        connection.executescript(script)


def rows_of(query):
    snapshot(parsed_address("sqlite:///hotel.db"), query, Path("rows.parquet"))
    return pd.read_parquet("rows.parquet").fillna("empty").to_dict("list")


@pytest.fixture
def hotel_db(simulation):
    with closing(sqlite3.connect("hotel.db")) as connection:
        simulation.table.head(1200).to_sql("bookings", connection, index=False)


def test_a_value_has_one_spelling_whatever_shares_its_batch(monkeypatch):
    monkeypatch.setattr(database, "BATCH_CELLS", 0)
    monkeypatch.setattr(database, "GROUP_BATCHES", 3)
    sql(
        "create table t (id, price, code); insert into t values (9007199254740993, 80, '007'), "
        "(null, 80.0, 'NA'), (2, 1.234, 7), (3, 'free', null)"
    )
    assert rows_of("select * from t where id is null or id not like '%:x%' -- 100%") == {
        "id": ["9007199254740993", "empty", "2", "3"],
        "price": ["80", "80", "1.2340", "free"],
        "code": ["007", "NA", "7", "empty"],
    }


def test_a_servers_types_are_written_as_in_an_export():
    cells = [Decimal("100.00"), Decimal("1.2340"), Decimal("1E+3"), date(2024, 3, 1), {"a": [1]}]
    cells += [datetime.fromisoformat("2024-03-01T23:00+01:00"), UUID(int=1), b"\x01", 1e-7]
    cells += [timedelta(days=3), "Zoë".encode(), b"\xff"]
    assert database._texts(cells).to_pylist() == [
        *("100", "1.2340", "1000", "2024-03-01", '{"a": [1]}', "2024-03-01 23:00:00+01:00"),
        *("00000000-0000-0000-0000-000000000001", "01", "1e-07", "3", "Zoë", "ff"),
    ]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select * from missing", "no such table: missing"),
        ("select * from t where a > 1", "no rows"),
        ("select a, a from t", "Rename one with AS"),
        ("drop table t", "readonly"),
        ("delete from t returning a", "readonly"),
        ("", "gives no table"),
    ],
)
def test_a_bad_query_is_named_and_changes_nothing(query, message):
    sql("create table t (a); insert into t values (1)")
    with pytest.raises(UserError, match=message):
        rows_of(query)
    assert rows_of("select * from t") == {"a": ["1"]}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((f"postgresql://desk:{SECRET}@127.0.0.1/pms",), "--query"),
        ((f"desk:{SECRET}@127.0.0.1/pms", "--query", "select 1"), "cannot be read"),
        ((f"postgresql://desk:a@{SECRET}@127.0.0.1/pms", "--query", "select 1"), "%40"),
        ((f"nodriver://desk:{SECRET}@127.0.0.1/pms", "--query", "select 1"), "not installed"),
        (("sqlite:///missing.db", "--query", "select 1"), "no such file"),
    ],
)
def test_a_bad_address_leaves_nothing_and_shows_no_password(words, message, innsight):
    refused = innsight("init", "hotel", "--from", *words)
    assert (refused.returncode, message in refused.stderr) == (2, True), refused.stderr
    assert SECRET not in refused.stdout + refused.stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize("dataset", ["portugal", "simulated"])
def test_an_address_given_as_a_file_is_not_repeated(dataset, innsight):
    refused = innsight("run", f"dataset={dataset}", f"data=postgresql://desk:a,{SECRET}@127.0.0.1")
    assert (refused.returncode, "--query" in refused.stderr) == (2, True)
    assert SECRET not in refused.stderr


@pytest.mark.parametrize(
    "address",
    [
        f"postgresql://desk:{SECRET}%23%22%27%2C%20%25@127.0.0.1:1/pms?sslmode=require",
        f"postgresql://desk@127.0.0.1:1/pms?password={SECRET}",
        f"mssql+pyodbc:///?odbc_connect=UID%3Ddesk%3BPWD%3D{SECRET}",
    ],
)
def test_only_the_configuration_that_git_ignores_holds_a_password(address, shell, monkeypatch):
    init("hotel")
    monkeypatch.chdir("hotel")
    remember("pms", url := parsed_address(address))
    assert address_of("pms") == url
    assert public(url) in (changes := shell(".", "git", "diff").stdout)
    assert SECRET not in changes
    assert shell(".", "git", "status", "--porcelain").stdout.split() == ["M", ".dvc/config"]
    assert Path(".dvc/config.local").stat().st_mode & 0o077 == 0


def test_a_database_given_as_a_table_gets_a_command_that_works(hotel_db, innsight):
    refused = innsight("init", "hotel", "--from", "hotel.db")
    assert refused.returncode == 2
    assert "--from sqlite:///hotel.db --query 'SELECT * FROM TABLE'" in refused.stderr
    duckdb.connect("hotel.duckdb").close()
    Path("hotel.gz").write_bytes(gzip.compress(Path("hotel.db").read_bytes()))
    for name, kind in (("hotel.duckdb", "DuckDB"), ("hotel.gz", "SQLite")):
        with pytest.raises(UserError, match=f"is a {kind} database.*--query"):
            read_table(Path(name))


def test_a_workspace_asks_again_and_a_failure_leaves_its_snapshot(hotel_db, innsight, monkeypatch):
    query = "SELECT * -- ${all} \"of\" them: 100%\nFROM bookings\n\nWHERE meal <> 'é'"
    made = innsight("init", "hotel", "--from", "sqlite:///hotel.db", "--query", query)
    assert made.returncode == 0, made.stderr
    with monkeypatch.context() as inside:
        inside.chdir("hotel")
        first = configured({})
        assert first.dataset.database.query == query
        assert "SELECT" not in str(first.values("dataset"))
        with candidate() as same:
            assert same.digest == first.digest
    sql("alter table bookings rename to old")
    monkeypatch.chdir("hotel")
    with pytest.raises(UserError, match="no such table"), candidate():
        pass
    assert configured({}).digest == first.digest
    monkeypatch.chdir("..")
    sql("create table bookings as select * from old limit 1000")
    monkeypatch.chdir("hotel")
    with candidate() as new:
        new.accept()
    assert len(read_table(Path("data/raw/hotel.parquet"))) == 1000
    assert Study(model="logistic").run().scores.test.roc_auc > 0.55
