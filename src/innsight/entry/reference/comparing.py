"""Running the protocols' studies, and judging each figure."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from tqdm import tqdm

from innsight.entry.config import Config, fingerprint
from innsight.entry.pipeline import NEEDS, run_steps
from innsight.entry.reference.measures import Measures
from innsight.entry.reference.protocols import Study
from innsight.entry.results import Results
from innsight.errors import UserError

COLUMNS = ["figure", "published", "measured", "agrees", "allowance", "protocol", "known_gap"]


def _rows(protocol: str, study: Study, measures: Measures) -> Iterator[list[Any]]:
    for name, figure in study.figures.items():
        method, *arguments = figure.measure
        if not hasattr(Measures, method):
            raise UserError(f'conf/reference.yaml: "{name}" names no measure: {method}.')
        measured = float(getattr(measures, method)(*arguments))
        allowed = study.allow if figure.allow is None else figure.allow
        agrees = round(abs(measured - figure.published), 12) <= allowed
        title = f"{protocol}, {study.study}: {name}"
        yield [title, figure.published, measured, agrees, allowed, protocol, figure.known_gap]


def compared(studies: Sequence[tuple[str, Study, Config]]) -> pd.DataFrame:
    """Return a row for each figure of these studies, each given after its protocol's name."""
    tables: dict[str, Results] = {}
    rows: list[list[Any]] = []
    for protocol, study, config in tqdm(studies, "Studies", leave=False, delay=2):
        key = fingerprint(config.values(*NEEDS["ingest"]))
        if key not in tables:
            tables[key] = Results()
            run_steps(["ingest"], config, tables[key], quiet=True)
        rows += _rows(protocol, study, Measures(config, tables[key]))
    return pd.DataFrame(rows, columns=COLUMNS)
