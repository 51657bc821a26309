"""The stages from the raw table to the rows that fit, choose settings and test."""

import pandas as pd

from innsight.base.artifacts import Results
from innsight.errors import UserError
from innsight.study import stages
from innsight.study.added.running import kit_of, with_features
from innsight.study.boundary import admitted, known, late_among, source_columns, withheld
from innsight.study.dedupe import COPIES, deduped, twin_profile
from innsight.study.results import (
    Columns,
    Ingestion,
    OddRows,
    Parts,
    RowsKept,
    RowsRead,
    RowsSplit,
    Twins,
)
from innsight.study.settings import StudyConfig
from innsight.study.splits import Chronological, before_test, parts, splitter, straddling
from innsight.table import schema
from innsight.table.headers import named_columns
from innsight.table.ingest import for_storing, ingest
from innsight.table.outcome import labelled
from innsight.table.read import read_tables
from innsight.table.simulate import simulate
from innsight.table.source import InMemory, table_digest, table_files

UNFINISHED = (
    "{:,} recent outcomes are no labels yet: others of their days are still open or missing, so "
    "they would lean toward cancellations."
)


def raw_table(config: StudyConfig) -> tuple[pd.DataFrame, str]:
    """Return the dataset's raw rows, and what to call them in a message."""
    description = config.dataset
    if description.simulate:
        return simulate(description.simulate.rows, description.simulate.seed).table, "simulated"
    if isinstance(config.data, InMemory):
        return config.data.frame, "the DataFrame"
    files = table_files(description, config.data)
    source = str(files[0]) + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    return read_tables(files, description.read, description.needed()), source


def run_ingest(config: StudyConfig, results: Results) -> None:
    raw, source = raw_table(config)
    ingested, provenance = ingest(raw, config.dataset, source), config.provenance()
    outcome, notes = ingested.bookings[schema.OUTCOME], ingested.notes
    labels = outcome[labelled(ingested.bookings)]
    if early := outcome.count() - len(labels):
        notes = [*notes, UNFINISHED.format(early)]
    results[stages.BOOKINGS] = provenance.stamp(for_storing(ingested.bookings, config.dataset))
    results[stages.SET_ASIDE] = provenance.label(ingested.set_aside)
    results[stages.INGESTION] = Ingestion(
        provenance=provenance,
        made_from=config.hashes("dataset"),
        rows=RowsRead(
            read=ingested.rows_read,
            set_aside=len(ingested.set_aside),
            joined=ingested.joined,
            undecided=len(outcome) - len(labels),
        ),
        cancel_rate=labels.mean(),
        exported=f"{ingested.exported.day:%Y-%m-%d}" if ingested.exported else None,
        notes=notes,
        oddities=[OddRows(**vars(oddity)) for oddity in ingested.oddities],
    )


def run_dedupe(config: StudyConfig, results: Results) -> None:
    bookings, provenance = results[stages.BOOKINGS], config.provenance()
    kept = deduped(bookings, config.dataset, config.dedupe)
    results[stages.KEPT] = provenance.stamp(kept)
    results[stages.TWINS] = Twins(
        provenance=provenance,
        made_from=config.hashes("dedupe"),
        dedupe=config.dedupe.name,
        rows=RowsKept(copies_dropped=kept[COPIES].sum() - len(kept), kept=len(kept)),
        **dict(twin_profile(bookings, config.dataset)),
    )


def run_boundary(config: StudyConfig, results: Results) -> None:
    description, boundary = config.dataset, config.boundary
    provenance = config.provenance().model_copy(update={"boundary": boundary.name})
    kit = kit_of(results)
    columns, (added, too_late) = (
        admitted(description, boundary, kit.names),
        kit.within(description, boundary),
    )
    table = withheld(description, boundary, columns)
    rows = known(with_features(results, added), results[stages.KEPT], description, columns)
    results[stages.KNOWN] = provenance.stamp(rows)
    results[stages.WITHHELD] = provenance.label(table)
    results[stages.COLUMNS] = Columns(
        provenance=provenance,
        made_from=config.hashes("boundary", stages.DROPPED),
        admitted=columns,
        features=source_columns(description, columns),
        late=late_among(description, columns) + [f.name for f in kit.behind(added) if f.late],
        **({"added": added, "too_late": too_late} if kit.features else {}),
        withheld=table.to_dict("records"),
    )


def run_split(config: StudyConfig, results: Results) -> None:
    bookings, provenance = results[stages.KNOWN], config.provenance()
    outer = splitter(config.split, config.dedupe, config.dataset.test_from, config.seed)
    folds = parts(bookings, outer, config.split.validation_share)
    first, tested = folds.iloc[:, 0], (folds == "test").any(axis=1)
    results[stages.PARTS] = provenance.stamp(folds)
    results[stages.SPLIT] = Parts(
        provenance=provenance,
        made_from=config.hashes("split", *stages.PERIOD * config.split.in_time),
        split=config.split.name,
        test_from=str(outer.first_test_day(bookings)) if isinstance(outer, Chronological) else None,
        rows=RowsSplit(
            before_test=before_test(first).sum(),
            validation=(first == "validation").sum(),
            test=tested.sum(),
            unused=(~before_test(first) & ~tested).sum(),
        ),
        test_rows_with_a_twin_before=sum(straddling(bookings, folds[fold]) for fold in folds),
    )


def ids_of(rows: pd.Series, config: StudyConfig) -> pd.DataFrame:
    """Return the ids of these rows of the table, which is read again: ingest keeps few of them."""
    description = config.dataset
    names = description.roles.inputs("booking_id", "guest_id")
    names += [name for name, column in description.columns.items() if column.kind == "id"]
    if not names:
        return pd.DataFrame(index=rows.index)
    raw, source = raw_table(config)
    if table_digest(description, config.data) != config.digest:
        raise UserError(f"{source} has changed since this study read it. Make the study anew.")
    return pd.DataFrame(named_columns(raw, names)).take(rows).set_axis(rows.index)
