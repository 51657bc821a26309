"""The leak audit in words."""

from collections.abc import Sequence
from typing import Any

from innsight.base.artifacts import Results
from innsight.base.sections import Picture, Section, Table

AUDIT, GATE, BOUNDARY = "metrics/audit.json", "metrics/gate.json", "metrics/boundary.json"
AUDIT_READS = (AUDIT, GATE, BOUNDARY)


def flagged(found: dict[str, Any]) -> list[str]:
    """Return the leaks, then the suspects."""
    columns = found["columns"]
    return [name for v in ("leak", "suspect") for name in columns if columns[name]["verdict"] == v]


def standing(column: dict[str, Any]) -> str:
    """Return what the description says of a column, in brackets. Without one, nothing."""
    if "declared" not in column:
        return ""
    if column["keep"]:
        return f"(declared {column['declared']}, and kept: {column['keep']})"
    return f"(declared {column['declared']})" if column["declared"] else "(not described)"


def headline(found: dict[str, Any], features: Sequence[str] = ()) -> str:
    """Return the count of each verdict, and which flagged columns are among the `features`."""
    from innsight.table.headers import header_key

    verdicts = [column["verdict"] for column in found["columns"].values()]
    leaks, suspects, rows = verdicts.count("leak"), verdicts.count("suspect"), found["rows"]
    words = (
        f"Of {len(verdicts):,} columns, {leaks} {'leaks' if leaks == 1 else 'leak'} the outcome "
        f"and {suspects} {'is' if suspects == 1 else 'are'} suspect, judged by the values of "
        f"{rows['examined']:,} of the {rows['read']:,} rows."
    )
    if not leaks + suspects or "declared" not in next(iter(found["columns"].values())):
        return words
    respelt = {header_key(name) for name in features if name not in found["columns"]}
    asked = [f'"{name}"' for name in flagged(found) if found["columns"][name]["open"]]
    used = [f'"{n}"' for n in flagged(found) if n in features or header_key(n) in respelt]
    if asked:
        words += f" Still declared as written at booking: {', '.join(asked)}."
    if used:
        words += f" This model uses {len(used)} of the flagged columns: {', '.join(used)}."
    elif not asked:
        words += " The description withholds each of them, or says why it is kept."
    return words


def audit_section(results: Results) -> Section | None:
    if AUDIT not in results:
        return None
    from innsight.study.audit.figures import audit_figure

    found = results[AUDIT]
    columns = found["columns"]
    names = list(dict.fromkeys([*flagged(found), *columns]))
    findings = [(name, finding) for name in names for finding in columns[name]["evidence"]]
    every = [*(finding for _, finding in findings), *found["table"]]
    tables = [
        Table(
            "Evidence on columns",
            ("Column", "Verdict", "Check", "Evidence"),
            [
                (f"{name} {standing(columns[name])}".strip(), f["verdict"], f["code"], f["finding"])
                for name, f in findings
            ],
        ),
        Table(
            "Evidence on rows",
            ("Check", "Evidence"),
            [(finding["code"], finding["finding"]) for finding in found["table"]],
        ),
        Table(
            "What each finding means",
            ("Check", "Consequence", "Remedy"),
            list(dict.fromkeys((f["code"], f["consequence"], f["remedy"]) for f in every)),
        ),
        Table("Not checked, and so not passed", ("Check", "Why"), [*found["not_checked"].items()]),
    ]
    evidence: list[str | Table | Picture] = [found["caveat"]]
    if GATE in results:
        gate = results[GATE]
        kept = [f'"{name}" ({column["reason"]})' for name, column in gate["kept"].items()]
        evidence.append(
            f"Before training, the gate examined the {len(gate['columns'])} booking-time columns "
            f"on the {gate['rows']:,} rows before the test part. "
            + (
                f"Leaks kept for a stated reason: {'; '.join(kept)}."
                if kept
                else "It found no leak."
            )
        )
    if picture := audit_figure(found):
        words = (
            "For each flagged column, what was observed beside what an honest column would show."
        )
        evidence.append(Picture(picture, words))
    finding = headline(found, results[BOUNDARY]["features"] if BOUNDARY in results else ())
    return Section("Leak audit", [finding], [*evidence, *(t for t in tables if t.rows)])
