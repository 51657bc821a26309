"""A file's cells, as text."""

import csv
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from innsight.errors import UserError
from innsight.table.description import Reading


def read_table(path: Path, reading: Reading | None = None) -> pd.DataFrame:
    """Return the file's data rows under its own headers, every cell as written.

    Columns are categoricals of text, so that later parsing works on distinct values only.
    """
    reading = reading or Reading()
    try:
        with pa.input_stream(path) as stream:
            header = stream.read(65536).decode("utf-8-sig", "replace").splitlines()[0]
        separator = reading.separator or csv.Sniffer().sniff(header, ",;\t|").delimiter
        names = next(csv.reader([header], delimiter=separator))
        table = pyarrow.csv.read_csv(
            path,
            parse_options=pyarrow.csv.ParseOptions(delimiter=separator),
            convert_options=pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))
            ),
        )
    except (OSError, IndexError, csv.Error, pa.ArrowInvalid) as error:
        raise UserError(f"{path}: cannot be read as a table ({error}).") from None
    return table.to_pandas()
