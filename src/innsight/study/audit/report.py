"""The leak audit in words."""

from collections.abc import Sequence

from innsight.base.artifacts import Results
from innsight.base.sections import Picture, Section, Table
from innsight.study.results import AuditedColumn, AuditResult, Gate
from innsight.study.stages import AUDIT, COLUMNS, GATE


def standing(column: AuditedColumn) -> str:
    """Return what the description says of a column, in brackets. Without one, nothing."""
    if "declared" not in column.model_fields_set:
        return ""
    if column.keep:
        return f"(declared {column.declared}, and kept: {column.keep})"
    return f"(declared {column.declared})" if column.declared else "(not described)"


def headline(audit: AuditResult, features: Sequence[str] = ()) -> str:
    """Return the count of each verdict, and which flagged columns are among the `features`."""
    from innsight.table.headers import header_key

    columns, flagged = audit.columns, audit.flagged
    leaks = sum(column.verdict == "leak" for column in columns.values())
    suspects = len(flagged) - leaks
    text = (
        f"Of {len(columns):,} columns, {leaks} {'leaks' if leaks == 1 else 'leak'} the outcome "
        f"and {suspects} {'is' if suspects == 1 else 'are'} suspect, judged by the values of "
        f"{audit.rows.examined:,} of the {audit.rows.read:,} rows."
    )
    if not flagged or not standing(columns[flagged[0]]):
        return text
    respelt = {header_key(name) for name in features if name not in columns}
    asked = [f'"{name}"' for name in flagged if columns[name].open]
    used = [f'"{name}"' for name in flagged if name in features or header_key(name) in respelt]
    if asked:
        text += f" Still declared as written at booking: {', '.join(asked)}."
    if used:
        text += f" This model uses {len(used)} of the flagged columns: {', '.join(used)}."
    elif not asked:
        text += " The description withholds each of them, or says why it is kept."
    return text


def _gate_line(gate: Gate) -> str:
    kept = "; ".join(f'"{name}" ({leak.reason})' for name, leak in gate.kept.items())
    return (
        f"Before training, the gate examined the {len(gate.columns)} booking-time columns "
        f"on the {gate.rows:,} rows before the test part. "
        + (f"Flagged, and kept for a stated reason: {kept}." if kept else "It found no leak.")
        + "".join(f' It doubts "{name}": {doubt.finding}' for name, doubt in gate.doubts.items())
    )


def _tables(audit: AuditResult) -> list[Table]:
    columns = audit.columns
    on_columns = [
        (f"{name} {standing(columns[name])}".strip(), finding)
        for name in dict.fromkeys([*audit.flagged, *columns])
        for finding in columns[name].evidence
    ]
    every = [*(finding for _, finding in on_columns), *audit.table]
    evidence = [(name, each.verdict, each.code, each.finding) for name, each in on_columns]
    meanings = dict.fromkeys((each.code, each.consequence, each.remedy) for each in every)
    return [
        Table("Evidence on columns", ("Column", "Verdict", "Check", "Evidence"), evidence),
        Table(
            "Evidence on rows", ("Check", "Evidence"), [(f.code, f.finding) for f in audit.table]
        ),
        Table("What each finding means", ("Check", "Consequence", "Remedy"), list(meanings)),
        Table("Not checked, and so not passed", ("Check", "Why"), list(audit.not_checked.items())),
    ]


def audit_section(results: Results) -> Section:
    from innsight.study.audit.figures import audit_drawing

    audit, gate, columns = results[AUDIT], results.get(GATE), results.get(COLUMNS)
    evidence: list[str | Table | Picture] = [*audit.assumed, audit.caveat]
    if gate:
        evidence.append(_gate_line(gate))
    if drawing := audit_drawing(audit):
        alt = "For each flagged column, what was observed beside what an honest column would show."
        evidence.append(Picture(drawing, alt))
    evidence += [table for table in _tables(audit) if table.rows]
    return Section(
        "Leak audit", [headline(audit, columns.features if columns else ())], evidence, "trust"
    )
