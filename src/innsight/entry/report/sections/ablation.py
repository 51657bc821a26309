"""What each leak, duplicate and split adds to the score."""

from typing import Any

from innsight.entry.intervals import with_interval
from innsight.entry.report.section import Picture, Section, Table
from innsight.entry.results import Results
from innsight.entry.summary import tested_rows
from innsight.entry.waterfall import (
    ABLATION,
    cells_of,
    column_lines,
    honest_rung,
    ladder_lines,
    verdict,
)

READS = (ABLATION, "metrics/ablation.png")


def _findings(found: dict[str, Any]) -> list[str]:
    rungs, honest = cells_of(found, "rung"), honest_rung(found)
    gains = [
        f"{-change['value']:.3f} from {rung['subject']}"
        for rung in rungs[: rungs.index(honest) + 1 if honest else None]
        if (change := rung.get("change", {}).get("roc_auc")) and (change["high"] or 0) < 0
    ]
    findings = [f"{verdict(found)}." + f" The false gains: {', '.join(gains)}." * bool(gains)]
    if honest and honest is not rungs[0]:
        findings.append(
            f"The hurried score counts {tested_rows(rungs[0]['scores'])}, and the other "
            f"{tested_rows(honest['scores'])}."
        )
    if rungs[-1]["settings"]["split"]["name"] == "as_of":
        findings.append(
            f"Tested only on the {rungs[-1]['scores']['rows']['test']:,} bookings made from the "
            "cutoff on (the strict as_of split), the model "
            f"scores {with_interval(rungs[-1]['test']['roc_auc'])}."
        )
    return findings


def _method(found: dict[str, Any]) -> list[str]:
    rows = found["rows"]
    notes = [
        f"Each rung fits {found['model']} again with one trap fewer, so a step's size depends on "
        f"the steps above it. The 95% intervals come from {found['resamples']:,} resamples of "
        f"whole {found['resampled']}, the same for every study, so differences are paired."
    ]
    if rows["studied"] < rows["table"]:
        notes.append(
            f"It studied a sample of {rows['studied']:,} of the {rows['table']:,} rows, in whole "
            "blocks. Raise ablation.max_rows for more."
        )
    if found["copies"]:
        notes.append(
            f"Memorised twins are measured on the {found['copies']['common_rows']:,} rows that "
            "were tested both with copies and without. The rest of that step comes from testing "
            "a different mix of bookings."
        )
    if cells_of(found, "rung")[-1]["settings"]["split"]["name"] == "as_of":
        notes.append(
            "The strict split leaves out test bookings made before the cutoff. Those have the "
            "longest lead times, so its step reflects a narrower mix too."
        )
    by_reason: dict[str, list[str]] = {}
    for name, why in found["not_applicable"].items():
        by_reason.setdefault(why, []).append(name)
    return notes + [f"Not applicable ({'; '.join(n)}): {why}." for why, n in by_reason.items()]


def section(results: Results) -> Section | None:
    if ABLATION not in results:
        return None
    found = results[ABLATION]
    tables = [
        Table(
            "From the hurried score to the honest one",
            ["Step", "Test AUC, or its change"],
            [[line.label, line.text] for line in ladder_lines(found)],
        ),
        Table(
            "Each rung's test scores",
            ["Rung", "Split", "Test rows", "AUC", "Log loss"],
            [
                [rung["name"], rung["settings"]["split"]["name"]]
                + [f"{rung['scores']['rows']['test']:,}"]
                + [with_interval(rung["test"][score]) for score in ("roc_auc", "log_loss")]
                for rung in cells_of(found, "rung")
            ],
        ),
    ]
    if columns := column_lines(found):
        reference = cells_of(found, "reference")[0]["test"]["roc_auc"]["value"]
        caption = (
            f"One column at a time, against AUC {reference:.3f} for the honest model fitted "
            "without its validation rows"
        )
        rows = [[line.label, line.text] for line in columns]
        tables.append(Table(caption, ["Column", "Change in test AUC"], rows))
    picture = Picture(results[READS[1]], f"A waterfall. {verdict(found)}.")
    return Section(
        "What the traps are worth", _findings(found), [picture, *tables, *_method(found)]
    )
