"""A shared copy hides what might be personal, and a study of it gives the export's results."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from innsight import Study, describe
from innsight.drafting.redaction import redacted
from innsight.table.description import Column, Description
from innsight.table.read import read_table, write_shared_copy
from innsight.table.source import load_description


def copy_of(files, description):
    write_shared_copy(redacted(files, description).frame, copy := Path("copy.parquet"))
    return copy


def assert_same_study(description, data, copy, **settings):
    whole, shared = (Study(dataset=description, data=d, **settings).run() for d in (data, copy))
    columns = ["row", "part", "y", "p"]
    pd.testing.assert_frame_equal(whole.predictions[columns], shared.predictions[columns])
    assert whole.scores.test == shared.scores.test


@pytest.mark.parametrize("model", ["lightgbm", "logistic"])
def test_details_are_hidden_wherever_they_stand_and_the_predictions_are_the_same(model, simulation):
    table = simulation.table.head(2000).astype({"market_segment": str, "adr": str})
    rows = table.index.to_numpy()
    table["Name"] = [f"Anna Zzyzx{n}" for n in rows]
    table["Agent name"] = [f"{'Zzyzx' if n % 2 else 'Plugh zzyzx'} {n % 7}" for n in rows]
    table["Guest"] = [f"zzyzx{n % 900}@example.org" for n in rows]
    table["Ref"] = [f"ref.zzyzx{n}@example.org" for n in rows]
    table["Party"] = np.where(rows % 9, "", "Zzyzx wedding")
    table["Rooms"] = np.where(rows % 5, "Zzyzx", "Zzyzx, Mrs Zzyzx")
    table.loc[5, "market_segment"] = "Ask Anna Zzyzx"
    table.loc[6, "adr"] = "Mrs Zzyzx pays"
    lines = table.to_csv(index=False).splitlines(True)
    files = [Path("zzyzx 1.csv"), Path("zzyzx 2.csv")]
    files[0].write_text("".join([*lines[:900], lines[900].rstrip() + ",Zzyzx\n", *lines[901:999]]))
    files[1].write_text("".join([lines[0], *lines[999:]]))
    values = load_description("portugal").model_dump(exclude={"download", "test_from"})
    values["columns"]["Agent name"] = Column(kind="category", timing="booking", mask=True)
    values["roles"] |= {"guest_id": "Guest", "booking_id": "Ref", "group_id": "Party"}
    values["roles"] |= {"room_list": {"column": "Rooms"}}
    copy = copy_of(files, description := Description(**values))
    assert b"zzyzx" not in (pd.read_parquet(copy).to_csv().encode() + copy.read_bytes()).lower()
    assert len(read_table(copy)) == len(table)
    assert_same_study(description, files, copy, model=model)


def test_only_a_file_that_was_read_to_the_last_cell_is_shared_as_it_is(simulation):
    table = simulation.table.head(300)
    description = describe(table)
    table.to_csv("a.csv", index=False)
    table.to_parquet("a.parquet")
    table.assign(email="a@example.org").to_csv("more.csv", index=False)
    table.assign(guests=[["Anna Zzyzx"]] * 300).to_parquet("lists.parquet")
    with pd.ExcelWriter("a.xlsx") as book:
        table.to_excel(book, index=False)
        pd.DataFrame({"Guest": ["Anna Zzyzx"]}).to_excel(book, sheet_name="Guests")
    table.set_axis([f"Anna Zzyzx{n}" for n in range(300)]).to_csv("nameless.csv")
    Path("title.csv").write_text("For Anna Zzyzx\n" + Path("a.csv").read_text())
    Path("note.csv").write_text(Path("a.csv").read_text() + "Call Anna Zzyzx\n")
    for name in ("a.csv", "lists.parquet"):
        Path(f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes()))

    def whole(names):
        return redacted([*map(Path, names.split())], description).hides_nothing

    assert all(map(whole, ["a.csv", "a.parquet", "a.csv.gz", "a.csv a.parquet"]))
    others = ["more.csv", "a.csv more.csv", "lists.parquet", "lists.parquet.gz", "a.xlsx"]
    assert not any(map(whole, [*others, "nameless.csv", "title.csv", "note.csv"]))


@pytest.mark.real
@pytest.mark.parametrize("dataset", ["portugal", "agoda"])
def test_the_copy_of_a_public_table_gives_its_predictions(dataset, real_data):
    description = load_description(dataset)
    file = real_data / description.file
    assert_same_study(description, file, copy_of([file], description))
