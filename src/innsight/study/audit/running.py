"""Looking for leaks: the gate before training, and the audit of a dataset or of any table."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from innsight.base.artifacts import Results
from innsight.base.files import naming
from innsight.base.once import once
from innsight.base.progress import working
from innsight.base.results import FORMAT, Provenance, plain
from innsight.base.settings import fingerprint
from innsight.errors import UserError
from innsight.study import stages
from innsight.study.added.columns import added_in
from innsight.study.added.running import require_timely_features
from innsight.study.added.time_travel import STOPPED
from innsight.study.audit import Finding, audit
from innsight.study.audit.checks import GATE_CHECKS, flagged, whole_means
from innsight.study.dedupe import COPIES, booking_time_columns
from innsight.study.preparing import raw_table
from innsight.study.results import AuditResult, Gate, KeptLeak
from innsight.study.settings import StudyConfig
from innsight.study.splits import before_test, splitter
from innsight.table import schema
from innsight.table.description import Description, Outcome
from innsight.table.headers import headers_of
from innsight.table.read import read_table
from innsight.table.source import InMemory, file_digest
from innsight.table.statuses import outcome_of, spelled_out
from innsight.table.values import NO_VALUE, as_categories, distinct, looks_like_dates


def open_flags(findings: dict[str, Finding], description: Description) -> dict[str, Finding]:
    """Return the findings on the columns for which the description records no reason."""
    return {n: f for n, f in findings.items() if not (description.columns[n].keep or "").strip()}


def require_no_leak(
    bookings: pd.DataFrame,
    description: Description,
    names: list[str],
    rows: np.ndarray,
    skipped: dict[str, str] | None = None,
) -> dict[str, Finding]:
    """Return what is flagged among `names` on the masked rows. Raise on a leak without a reason."""
    added = bookings[added_in(bookings, description)].select_dtypes("number")
    for name, finding in whole_means(bookings, list(added)):
        raise UserError(
            f"{STOPPED.format(name)} {finding.finding} So it holds rates that were worked out "
            "beforehand, as in a dictionary, a cache or a file. Compute them from the bookings "
            "that it is given, or declare a `past: rate` feature."
        )
    findings = flagged(bookings, description, names, rows, skipped)
    lines = "".join(
        f'  "{name}" [{finding.code}]: {finding.finding}\n'
        for name, finding in open_flags(findings, description).items()
        if finding.verdict == "leak"
    )
    if lines:
        raise UserError(
            f"Nothing was trained. The description {description.name} says that these columns are "
            f"written at booking, but their values leak the outcome:\n{lines}Give each a later "
            "`timing` (lifetime, check_in or outcome). If it is indeed known at booking, add "
            "`keep: YOUR REASON` to it. `innsight audit` shows all the evidence."
        )
    return findings


def run_gate(config: StudyConfig, results: Results) -> None:
    columns = config.dataset.columns
    names = [name for name in results[stages.COLUMNS].features if columns[name].timing == "booking"]
    rows = before_test(results[stages.PARTS].iloc[:, 0])
    known, bookings = results[stages.KNOWN], results[stages.BOOKINGS]
    if schema.CANCELLED_ON in bookings:  # no model may see it, but it shows which columns grow
        positions = np.searchsorted(bookings[schema.ROW], known[schema.ROW])
        known = known.assign(
            **{schema.CANCELLED_ON: bookings[schema.CANCELLED_ON].array[positions]}
        )
    features = require_timely_features(results, config.dataset)

    def key() -> str:
        """Return a hash of what is examined, in which later columns and the seed have no part."""
        arrays = (np.asarray(cells) for cells in (known[schema.ROW], known[COPIES], rows))
        content = hashlib.sha256(b"".join([results[stages.KIT], *(a.tobytes() for a in arrays)]))
        added = results[stages.COLUMNS].added
        return fingerprint([config.values(*stages.TABLE), names, added, content.hexdigest()])

    def examine() -> tuple[dict[str, Finding], dict[str, str]]:
        skipped: dict[str, str] = {}
        return require_no_leak(known, config.dataset, names, rows, skipped), skipped

    findings, skipped = once(key, examine)
    doubts = open_flags(findings, config.dataset)
    results[stages.GATE] = Gate(
        provenance=config.provenance(),
        checks=list(GATE_CHECKS),
        rows=rows.sum(),
        columns=names,
        kept={
            name: KeptLeak(reason=columns[name].keep, evidence=plain(finding))
            for name, finding in findings.items()
            if name not in doubts
        },
        doubts=plain(doubts),
        features=features,
        not_checked=skipped,
    )


def run_audit(config: StudyConfig, results: Results) -> None:
    description = config.dataset
    raw, source = raw_table(config)
    outer = splitter(config.split, config.dedupe, description.test_from, config.seed)
    fields = plain(audit(raw, description=description, splitter=outer, source=source))
    names = {header: name for name, header in headers_of(raw, description.columns).items()}
    early = booking_time_columns(description)
    for header, column in fields["columns"].items():
        described = description.columns.get(names.get(header, ""))
        column |= {"declared": described and described.timing, "keep": described and described.keep}
        answered = names.get(header) not in early or (column["keep"] or "").strip()
        column["open"] = column["verdict"] != "clear" and not answered
    results[stages.AUDIT] = AuditResult(
        provenance=config.provenance(), made_from=config.hashes("dataset"), **fields
    )


def audit_table(
    table: pd.DataFrame | str | os.PathLike[str], target: str, statuses: Mapping[str, object]
) -> AuditResult:
    """Return the audit of a table that has no description. `statuses` lists values by meaning."""
    if isinstance(table, pd.DataFrame):
        held = InMemory(table)
        raw, name, source, digest = held.frame, str(held), "the DataFrame", held.digest
    elif isinstance(table, str | os.PathLike) and (path := Path(table).expanduser()).is_file():
        with working("reading"):
            raw, name, source, digest = read_table(path), path.name, str(path), file_digest(path)
    else:
        raise UserError(f"{str(table)[:200]}: no such file. Give the path of the table.")
    listed = {name: list(map(str, np.ravel(np.array(given)))) for name, given in statuses.items()}
    with naming(source):
        outcome, assumed = _status(raw, target, {name: v for name, v in listed.items() if v})
    with working("audit"):
        fields = plain(audit(raw, outcome or target, source=source))
    for column in fields["columns"].values():
        column["open"] = column["verdict"] != "clear"
    provenance = Provenance(format=FORMAT, dataset=name, simulated=False, digest=digest)
    result = AuditResult(provenance=provenance, **fields)
    result.assumed.extend(assumed)
    return result


def _status(
    raw: pd.DataFrame, target: str, statuses: dict[str, list[str]]
) -> tuple[Outcome | None, list[str]]:
    """Return what a target of several values means, also in words. Two values need no meaning."""
    header = headers_of(raw, [target]).get(target)
    if header is None or (len(as_categories(raw[header]).cat.categories) <= 2 and not statuses):
        return None, []
    dates = [name for name in raw if looks_like_dates(distinct(raw[name], NO_VALUE)[1].dropna())]
    notices: list[str] = []
    outcome = outcome_of(raw, str(header), dates, statuses, notices)
    return outcome, [spelled_out(outcome), *(f"Note: {notice}" for notice in notices)]
