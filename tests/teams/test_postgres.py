"""A real PostgreSQL on loopback as the source of a table."""

import json
import os
import re
import secrets
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import psycopg
import pytest

from innsight import Study, UserError, init
from innsight.entry.config import configured
from innsight.entry.versioning import candidate
from innsight.table import database

pytestmark = pytest.mark.server

PAGE = Path(__file__).parents[2] / "docs" / "versioned-data.md"
SECRET = secrets.token_hex(12)
PASSWORD = f"{SECRET}@/#%'"
TYPES = {"i": "bigint", "f": "numeric", "M": "date"}


@pytest.fixture(scope="module")
def server(lacking, free_ports):
    """The address of a new server that asks for PASSWORD."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    control = shutil.which("pg_ctl", path=os.pathsep.join([*map(str, debian), os.environ["PATH"]]))
    if not control:
        lacking("PostgreSQL's server is not installed; Debian has it as postgresql")
    user, [port] = "nobody" if os.geteuid() == 0 else None, free_ports(1)  # it refuses root
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)

        def pg_ctl(*words):
            words = [control, "--pgdata=data", "--timeout=600", *words]
            done = subprocess.run(words, cwd=folder, user=user, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr

        login = "--username=desk --auth=scram-sha-256 --pwfile=password"
        pg_ctl("init", f"--options={login} --no-sync --encoding=UTF8 --locale=C")
        pg_ctl("start", "--log=log", f"--options=-F -h 127.0.0.1 -p {port} -k ''")
        try:
            yield f"postgresql://desk:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
        finally:
            pg_ctl("stop", "--mode=immediate")


def fill(server, name, table):
    """Put a table on the server, with typed columns and an `id` that orders it."""
    columns = ", ".join(f'"{c}" {TYPES.get(table[c].dtype.kind, "text")}' for c in table)
    with psycopg.connect(server) as connection:
        connection.execute(f"create table {name} (id bigint, {columns})")
        with connection.cursor().copy(f"copy {name} from stdin (format csv)") as copy:
            copy.write(table.to_csv(header=False))


def typed(file):
    options = {"keep_default_na": False, "na_values": ["", "NULL"], "low_memory": False}
    table = pd.read_csv(file, parse_dates=["reservation_status_date"], **options)
    return table.assign(children=pd.to_numeric(table["children"], errors="coerce"))


@pytest.fixture(scope="module")
def bookings_in(server, export):
    fill(server, "bookings", typed(export).head(1500))
    return server


@pytest.mark.parametrize("source", ["export", pytest.param("portugal", marks=pytest.mark.real)])
def test_a_file_sqlite_and_postgresql_give_the_same_scores(source, server, request, monkeypatch):
    if source == "export":
        file = request.getfixturevalue("export")
    else:
        file = request.getfixturevalue("real_data") / "portugal" / "hotel_bookings.csv"
    fill(server, source, table := typed(file))
    with closing(sqlite3.connect("hotel.db")) as connection:
        table.to_sql(source, connection, index_label="id")
    query, studies = f"select {', '.join(table)} from {source} order by id", []
    for at, given in enumerate([(file,), ("sqlite:///hotel.db", query), (server, query)]):
        init(f"{at}/hotel", *given)
        with monkeypatch.context() as inside:
            inside.chdir(f"{at}/hotel")
            study = Study().run()
            studies.append((study.scores.features, study.scores.test, [*study.predictions["p"]]))
    assert studies[0] == studies[1] == studies[2]
    assert studies[0][1].roc_auc > 0.65


def test_the_page_makes_a_workspace_and_the_password_stays_in_one_file(
    bookings_in, shell, monkeypatch
):
    text = PAGE.read_text()
    command = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)[-1]
    printed = [shell(".", "bash", "-ec", re.sub(r"postgresql://\S+", bookings_in, command))]
    for words in ("innsight run model=logistic", "innsight report", "git add --all"):
        printed.append(shell("hotel", *words.split()))
    printed += [shell("hotel", "git", "log", "--patch"), shell("hotel", "git", "diff", "HEAD")]
    assert not [done.args for done in printed if SECRET in done.stdout + done.stderr]
    files = [file for file in Path("hotel").rglob("*") if file.is_file()]
    assert {"mlflow.db", "report.html"} <= {file.name for file in files}
    holding = [file for file in files if SECRET.encode() in file.read_bytes()]
    assert holding == [Path("hotel/.dvc/config.local")]

    digest = json.loads(Path("hotel/metrics/scores.json").read_text())["about"]["digest"]
    shell(".", "git", "clone", "hotel", "colleague")
    monkeypatch.chdir("colleague")
    with pytest.raises(UserError, match="no password supplied"), candidate():
        pass
    with monkeypatch.context() as environment:
        environment.setenv("PGPASSWORD", PASSWORD)
        with candidate() as new:
            assert new.digest == digest
    *words, _ = re.search(r"`(dvc config --local .*?)`", text)[1].split()
    shell(".", *words, PASSWORD)
    with candidate() as new:
        assert new.digest == digest


def test_a_wrong_password_or_a_closed_port_is_said_without_the_password(
    server, free_ports, innsight
):
    closed = re.sub(r":\d+/", f":{free_ports(1)[0]}/", server)
    for address, message in ((server.replace("%27", ""), "authentication"), (closed, "refused")):
        done = innsight("init", "hotel", "--from", address, "--query", "select 1")
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr
        assert SECRET not in done.stdout + done.stderr
    assert not list(Path().iterdir())


def test_a_query_that_fails_or_is_cut_off_leaves_the_last_snapshot(bookings_in, shell, monkeypatch):
    monkeypatch.setattr(database, "BATCH_CELLS", 1000)
    init("hotel", bookings_in, "select * from bookings")
    monkeypatch.chdir("hotel")
    path, digest = Path("conf/dataset/hotel.yaml"), configured({}).digest
    drafted, written = path.read_text(), []
    texts = database._texts
    monkeypatch.setattr(database, "_texts", lambda cells: written.append(1) or texts(cells))
    late = "select *, case when id = 1400 then {} end as late from bookings"
    for query, message, begun in (
        (late.format("1 / (id - 1400)"), "division by zero", True),
        (late.format("pg_terminate_backend(pg_backend_pid())"), "did not finish", True),
        ("select * from bookings for update", "read-only", False),
        ("delete from bookings returning *", "did not finish", False),
    ):
        written.clear()
        path.write_text(drafted.replace("select * from bookings", query))
        with pytest.raises(UserError, match=message), candidate():
            pass
        assert (bool(written), configured({}).digest) == (begun, digest)
    path.write_text(drafted)
    assert not shell(".", "git", "status", "--porcelain").stdout
    assert not list(Path().glob(".staging-*"))
    with candidate() as new:
        assert new.digest == digest
