"""The stage that adds features to the bookings, and what the gate then asks of them."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from innsight.base.artifacts import Results
from innsight.errors import UserError, quoted
from innsight.study import stages
from innsight.study.added import own
from innsight.study.added.columns import (
    ALWAYS,
    OwnFunction,
    as_given,
    computed,
    in_file_order,
    shuffled_days,
    timing_of,
)
from innsight.study.added.data_files import no_data_files
from innsight.study.added.declared import Declaration
from innsight.study.added.kit import CODE, LINES, Kit, zipped
from innsight.study.added.side_tables import side_lines
from innsight.study.added.time_travel import STOPPED, UNDATED, Trial, first_values
from innsight.study.results import Feature
from innsight.study.settings import StudyConfig
from innsight.table import schema
from innsight.table.description import Description


def _named(maker: OwnFunction, bookings: pd.DataFrame, description: Description) -> list[str]:
    """Return the columns that the function's code mentions. It may not hold the table itself."""
    held: list[Any] = []
    code = b""
    with suppress(Exception):  # a module's function need not be one that can be pickled
        code = own.pickled(maker.function, held.append)
    outcome = {description.roles.outcome.column, schema.OUTCOME}
    for table in (value for value in held if isinstance(value, pd.DataFrame | pd.Series)):
        names = {table.name} if isinstance(table, pd.Series) else set(table.columns)
        if names & outcome or len(names & set(description.columns)) > len(description.columns) / 2:
            raise UserError(
                f"{STOPPED.format(maker.name)} It holds bookings or outcomes from outside its "
                "argument, which no check can turn back. Compute it from the bookings that it is "
                "given."
            )
    constants = {value: key for key, value in vars(schema).items() if key.isupper()}

    def is_named(name: str) -> bool:
        words = [name, constants.get(name, name), name.removeprefix(schema.group_column(""))]
        return any(re.search(re.escape(word.encode()) + rb"(?!\w)", code) for word in words)

    return list(filter(is_named, bookings))


def _checked(
    word: str, bookings: pd.DataFrame, description: Description
) -> tuple[Feature, pd.DataFrame, dict[str, bytes]]:
    """Return an own function that has passed the check, with its values and its code."""
    maker = OwnFunction(own.name_of(word), own.function_of(word))
    named = _named(maker, bookings, description)
    shuffled, order = shuffled_days(bookings)
    rows = bookings[schema.ROW].to_numpy()[order]
    with no_data_files(maker.name):
        values, calls = first_values(maker, shuffled)
    trial = Trial(maker, shuffled, description, values, rows, calls)
    trial.check(named)
    early = [name for name in trial.table if timing_of(name, description) == "booking"]
    needs = [source for name in early for source in description.sources_of(name)]
    if not trial.is_narrow:  # it may read any column, but hardly an id that it does not name
        needs = [name for name in needs if name in description.candidates() or name in named]
    spec, code = own.frozen(word)
    feature = Feature(
        name=maker.name,
        spec=spec,
        returned=list(trial.values),
        columns=list(trial.values),
        inputs=list(trial.table),
        needs=list(dict.fromkeys([*needs, *trial.late])),
        late=trial.late,
        evidence=trial.evidence,
        days=sorted(trial.days),
        not_checked=None if trial.is_dated else UNDATED,
        reads_outcomes=trial.reads_outcomes,
    )
    files = {f"{CODE}{path}": content for path, content in code.items()}
    return feature, in_file_order(trial.values, order), files


def _declared(
    name: str, bookings: pd.DataFrame, description: Description
) -> tuple[Feature, pd.DataFrame, dict[str, bytes]]:
    """Return a declared feature, which needs no check, with its values and its side table."""
    maker = Declaration(name, description, lines := side_lines(description, name))
    declaration = description.features[name]
    feature = Feature(
        name=name,
        spec=declaration.model_dump(mode="json", exclude_defaults=True, exclude={"join"}),
        returned=[name],
        columns=[name],
        inputs=[column for column in bookings if column in (*ALWAYS, *maker.inputs())],
        needs=[
            n for n in description.read_by(declaration) if timing_of(n, description) == "booking"
        ],
    )
    files = {} if lines is None else {LINES.format(name): lines.to_parquet()}
    return feature, computed(maker, bookings[feature.inputs]), files


def run_features(config: StudyConfig, results: Results) -> None:
    description, table = config.dataset, pd.DataFrame()
    kit = zipped({})  # DVC warns of an empty file
    if config.features.own or description.features:
        bookings = as_given(results[stages.BOOKINGS], description)
        made = [_declared(name, bookings, description) for name in description.features]
        made += [_checked(word, bookings, description) for word in config.features.own]
        features: list[Feature] = []
        columns: dict[str, pd.Series] = {}
        files: dict[str, bytes] = {}
        for feature, values, kept in made:
            for name, column in values.items():
                free, taken = name.lstrip("@"), {*description.needed(), *description.roles.groups}
                while free in {*taken, *columns, ""}:
                    free = f"{feature.name.rpartition('.')[2]}_{free}"
                columns[free] = column
            names = list(columns)[-values.shape[1] :]
            features.append(feature.model_copy(update={"columns": names}))
            files |= kept
        table = pd.DataFrame(columns, copy=False)
        kit = Kit.of(features, bookings, table, description, files).archive
        table[schema.ROW] = bookings[schema.ROW]
    results[stages.ADDED], results[stages.KIT] = config.provenance().stamp(table), kit


def kit_of(results: Results) -> Kit:
    """Return the study's kit. One that was saved before there were any has an empty one."""
    return Kit(results.get(stages.KIT) or b"")


def with_features(results: Results, columns: list[str]) -> pd.DataFrame:
    """Return the bookings, which may be a sample, with these added columns."""
    bookings = results[stages.BOOKINGS]
    if not columns:
        return bookings
    added = results[stages.ADDED]
    rows = np.searchsorted(added[schema.ROW], bookings[schema.ROW])
    return bookings.assign(**{name: added[name].array.take(rows) for name in columns})


def require_timely_features(results: Results, description: Description) -> list[Feature]:
    """Return the features, unless one reads a late column or, without dates, an outcome."""
    kit, columns = kit_of(results), results[stages.COLUMNS]
    for feature in kit.behind(columns.too_late):
        raise UserError(
            f"{STOPPED.format(feature.name)} {feature.evidence} It reads what is written after "
            f"booking, in {'one of ' * (len(feature.late) > 1)}{quoted(feature.late)}. Leave that "
            "out, or use it only of bookings that were over. boundary=check_in allows it, and "
            "makes the run leaky."
        )
    for feature in kit.features:
        if feature.reads_outcomes:
            table = as_given(results[stages.BOOKINGS], description)[feature.inputs]
            parts, rows = results[stages.PARTS], results[stages.KNOWN][schema.ROW]
            tested = table[schema.ROW].isin(rows[(parts == "test").any(axis=1)]).to_numpy()
            maker = OwnFunction(feature.name, own.function_of(feature.spec))
            Trial(maker, table, description, computed(maker, table)).flip(tested)
    return kit.features
