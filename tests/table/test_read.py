import csv
import gzip
import io
from pathlib import Path
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow.parquet import write_table

from innsight.errors import UserError
from innsight.table import delimited, limits, schema
from innsight.table.description import Reading
from innsight.table.headers import headers_of
from innsight.table.read import read_table, read_tables
from innsight.table.values import as_categories, as_dates, as_numbers

HEADER = ["id", "town", "country", "nights", "rate"]
ROWS = [
    [f"B{n}", "Évora" if n % 2 else "Köln, Süd", "NA", str(n % 4 + 1), f"{n}.5"] for n in range(12)
]


def text(rows, separator=",", end="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=end, quoting=csv.QUOTE_MINIMAL).writerows(
        rows
    )
    return out.getvalue()


def zipped(**members):
    out = io.BytesIO()
    with ZipFile(out, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def saved(content, name="table.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def cells(content, **reading):
    frame = read_table(saved(content), Reading(**reading))
    return [list(frame), *frame.to_numpy().tolist()]


CLEAN = text([HEADER, *ROWS])
FORMS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16 with tabs": text([HEADER, *ROWS], "\t", "\r\n").encode("utf-16"),
    "no last line end": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(README_txt="Exported today", a_csv=CLEAN),
    "titles": f"sep=,\nBookings, by arrival\n\n{CLEAN}",
    "blank rows": text([[""] * 5, HEADER, *ROWS[:3], [], ["  "], [""] * 5, *ROWS[3:], []]),
    "units": text([HEADER, ["", "", "", "-", "EUR"], *ROWS]),
    "pages": text([HEADER, *ROWS[:6], ["Page 1"], HEADER, *ROWS[6:], ["Printed today"]]),
    "totals": text(
        [HEADER, *ROWS[:6], ["Subtotal", "", "", "9", "9"], *ROWS[6:], ["", "Total:", "", "30", ""]]
    ),
    "index": pd.DataFrame(ROWS, columns=HEADER).to_csv(),
    "trailing separator": text([HEADER, *([*row, ""] for row in ROWS)]),
    "space after separator": CLEAN.replace(',"', ', "'),
    "xlsx": workbook(Notes=[["Read me"]], Data=[["Title"], [], HEADER, *ROWS]),
    "xlsx all in column A": workbook(Data=[[line] for line in CLEAN.splitlines()]),
    "parquet": pd.DataFrame(ROWS, columns=HEADER)
    .astype({"nights": int, "rate": float})
    .to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_cells(form):
    assert cells(FORMS[form]) == [HEADER, *ROWS]


@given(
    st.lists(
        st.text('aZ9 éß€ñ,;|\t"\n', min_size=1, max_size=8).filter(lambda t: t == t.strip()),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_text_survives_any_dialect(tmp_path_factory, words, separator, end, encoding):
    rows = [HEADER, *ROWS, *(["B", word, "PT", "1", "2"] for word in words)]
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    lines = (text([row], separator, "\r\n").removesuffix("\r\n") + end for row in rows)
    path.write_bytes("".join(lines).encode(encoding))
    frame = read_table(path)
    assert [list(frame), *frame.to_numpy().tolist()] == rows


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_one_accent_far_down_decides_the_encoding(encoding, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 4096)
    content = "id,town\n" + "1,Faro\n" * 50_000 + "2,Évora\n" + "1,Faro\n" * 999
    assert cells(content.encode(encoding))[50_001] == ["2", "Évora"]


def test_another_encoding_can_be_named():
    assert cells("id,town\n1,Łódź\n".encode("cp1250"), encoding="cp1250")[1] == ["1", "Łódź"]


def test_typed_cells_keep_their_values():
    ids, day = [9177478391587230002, None, 9177478391587230003], pd.Timestamp("2020-03-04 05:06")
    table = pd.DataFrame({"id": pd.array(ids, "Int64"), "rate": [1.234, 950, 12], "day": day})
    frame = read_table(saved(table.to_parquet()))
    assert as_categories(frame["id"]).cat.categories.tolist() == [str(ids[0]), str(ids[2])]
    sheet = workbook(A=[["rate", "day"], *table.iloc[:, 1:].to_numpy().tolist()])
    for content in (table.to_parquet(), sheet):
        frame = read_table(saved(content))
        assert as_numbers(frame["rate"]).tolist() == [1.234, 950, 12]
        assert as_dates(frame["day"]).tolist() == [day] * 3


def test_a_row_may_lack_its_last_cells_only_where_those_are_often_empty():
    rows = [[*row, "late" if n % 2 else ""] for n, row in enumerate(ROWS)]
    found = cells(text([[*HEADER, "note"], *rows, ROWS[0], ROWS[0][:3], [*rows[1], "slipped"]]))
    assert found[13][:6] == [*ROWS[0], ""]
    assert [row[-1] for row in found[14:]] == [
        f"{n} cells where the table has 6 columns" for n in (3, 7)
    ]


def test_headers_that_repeat_are_told_apart():
    assert cells("day,day,rate\n1,2,3\n")[0] == ["day (1)", "day (2)", "rate"]


def test_several_files_are_one_table_and_their_names_can_fill_a_column():
    paths = [
        saved(CLEAN, "H1.csv"),
        saved(text([[h.upper() for h in HEADER[::-1]], ROWS[0][::-1]], ";"), "h2.csv"),
    ]
    frame = read_tables(paths, Reading(from_name={"hotel": {"H1": "Sea", "H2": "City"}}))
    assert frame[HEADER].to_numpy().tolist() == [*ROWS, ROWS[0]]
    assert frame["hotel"].tolist() == ["Sea"] * 12 + ["City"]
    assert frame[schema.FILE].nunique() == 2
    with pytest.raises(UserError, match=r'h3\.csv: has no column "rate"'):
        read_tables([*paths, saved("id,town\nB1,Faro\n", "h3.csv")], needed=["rate"])


def test_sheets_of_like_size_must_be_chosen():
    content = workbook(Y2023=[HEADER, *ROWS], Y2024=[HEADER, *ROWS[:6]])
    with pytest.raises(UserError, match=r"Y2023, Y2024.*read\.sheets"):
        cells(content)
    assert len(cells(content, sheets=["Y2023", "Y2024"])) == 1 + 18


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (text([HEADER]), "no rows"),
        (text(ROWS), "no row of column names.*read.header_row"),
        (b"%PDF-1.7", "is a PDF"),
        (bytes(range(256)) * 9, "cannot be read as text|no table"),
        (gzip.compress(CLEAN.encode())[:-20], "cannot be unpacked"),
        (FORMS["xlsx"][:-200], "cannot be unpacked"),
        (FORMS["parquet"][:-9], "cannot be read as Parquet"),
        (zipped(a_png="x"), "holds no CSV"),
        (CLEAN.replace('"Köln, Süd"', "Köln").replace("B3,", 'B3,"'), "opens in line 5"),
        (CLEAN.replace('"Köln, Süd"', "Köln").replace("3.5", '"3.5'), "opens in line 5"),
        (
            text([[f"c{n}" for n in range(2001)], ["1"] * 2001]),
            "2,001 columns, and the limit is 2,000",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_what_is_no_table_gets_its_cause(content, cause):
    with pytest.raises(UserError, match=rf"^table\.csv: .*({cause})"):
        cells(content)


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped(a_csv=data)])
def test_an_archive_that_expands_too_far_is_refused(pack, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_BYTES", 10_000)
    with pytest.raises(UserError, match="200 times its size"):
        cells(pack(b"a,b\n" + b"0,0\n" * 500_000))


def test_a_file_past_the_size_limit_is_refused_unread():
    with Path("huge.csv").open("wb") as file:
        file.truncate(limits.MOST_BYTES + 1)
    with pytest.raises(UserError, match="limit of 4 GB"):
        read_table(Path("huge.csv"))


def test_a_sheet_with_a_stray_cell_far_out_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save("far.xlsx")
    with pytest.raises(UserError, match="reaches to cell XFD1048576"):
        read_table(Path("far.xlsx"))


def test_a_header_that_starts_with_an_at_sign_is_no_derived_column():
    frame = read_table(saved("rooms,@rooms,@file,@cancelled\n1,2,a,0\n"))
    assert list(frame) == ["rooms", "at rooms", "at file", "at cancelled"]
    assert headers_of(frame, ["@Rooms", "Rooms"]) == {"@Rooms": "at rooms", "Rooms": "rooms"}


def test_parquet_with_uuids_json_and_bytes_is_read():
    ids = [UUID(int=1), UUID(int=2**127)]
    columns = {
        "id": pa.array([each.bytes for each in ids], pa.uuid()),
        "extras": pa.array(['{"cot": 1}', None], pa.json_()),
        "status": pa.array([b"out", b"X"]),
        "scan": pa.array([b"\xff\xd8", None], pa.large_binary()),
        "hash": pa.array([b"\xff\xfe", b"ab"], pa.binary(2)),
        "rate": [90, 80],
    }
    write_table(pa.table(columns), "typed.parquet")
    frame = read_table(Path("typed.parquet"))
    assert list(frame) == ["id", "extras", "status", "rate"]
    assert frame.iloc[0].tolist() == [str(ids[0]), '{"cot": 1}', "out", "90"]
