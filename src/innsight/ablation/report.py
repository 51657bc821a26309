"""Ablations in words: their lines, sections of the report and MLflow runs."""

from dataclasses import replace
from typing import Any

from innsight.ablation.stages import AblationConfig, ablate
from innsight.base.artifacts import Results
from innsight.base.legacy import flat, with_interval
from innsight.base.results import Line
from innsight.base.runs import Family, Record, provenance_tags
from innsight.base.sections import Picture, Section, Table
from innsight.base.settings import fingerprint
from innsight.study.report import parameters, scores_record, tested_rows

ABLATION = "metrics/ablation.json"
TOTALS = {
    "random": "Shuffled split",
    "grouped": "Grouped split",
    "chronological": "Honest: tested on later arrivals",
    "as_of": "Strict: tested on later bookings",
}
STEPS = {"early bookings": "bookings made before the cutoff"}


def cells_of(found: dict[str, Any], *kinds: str) -> list[dict[str, Any]]:
    return [cell for cell in found["cells"] if cell["kind"] in kinds]


def honest_rung(found: dict[str, Any]) -> dict[str, Any] | None:
    """Return the first rung that is not shuffled row by row, if it could be studied."""
    rungs = cells_of(found, "rung")
    return next((c for c in rungs if c["settings"]["split"]["name"] != "random"), None)


def ladder_lines(found: dict[str, Any]) -> list[Line]:
    """Return the hurried score, each step down from it, and the scores that the steps reach."""
    lines, rungs = [], cells_of(found, "rung")
    for rung in rungs:
        auc, split = rung["test"]["roc_auc"], rung["settings"]["split"]["name"]
        if "change" in rung:
            start = auc["value"] - rung["change"]["roc_auc"]["value"]
            steps = {STEPS.get(rung["subject"], rung["subject"]): rung["change"]}
            if rung["subject"] == "copies" and found["copies"]:
                effects = ("memorised twins", "changed population")
                steps = {f"copies: {effect}": found["copies"][effect] for effect in effects}
            for trap, change in steps.items():
                lines.append(Line(f"less {trap}", change["roc_auc"], start))
                start += change["roc_auc"]["value"]
        if not rung["subject"]:
            lines.append(Line("Hurried: all columns, all rows, shuffled", auc))
        elif "change" not in rung or split != "random" or rung is rungs[-1]:
            lines.append(Line(TOTALS[split] + (f", {rung['name']}" * (split == "random")), auc))
    return lines


def column_lines(found: dict[str, Any]) -> list[Line]:
    """Return each column's change, the largest gain first."""
    cells = [cell for cell in cells_of(found, "put back", "taken out") if "change" in cell]
    lines = [Line(cell["name"], cell["change"]["roc_auc"], 0.0) for cell in cells]
    return sorted(lines, key=lambda line: -line.estimate["value"])


def verdict(found: dict[str, Any]) -> str:
    """Return the finding in a line."""
    top, honest = cells_of(found, "rung")[0], honest_rung(found)
    claimed = top["test"]["roc_auc"]["value"]
    if honest is None or honest is top:
        return f"Only part of the ladder could be measured; it starts at AUC {claimed:.3f}"
    in_time = honest["settings"]["split"]["name"] != "grouped"
    return (
        f"A hurried study scores AUC {claimed:.3f}; "
        + ("an honest one" if in_time else "one without late columns, copies or split twins")
        + f", {honest['test']['roc_auc']['value']:.3f}"
    )


ABLATION_READS = (ABLATION, "metrics/ablation.png")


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


def ablation_section(results: Results) -> Section | None:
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
    picture = Picture(results[ABLATION_READS[1]], f"A waterfall. {verdict(found)}.")
    return Section(
        "What the traps are worth", _findings(found), [picture, *tables, *_method(found)]
    )


IMPORTANCE_READS = ("metrics/importance.json", "metrics/importance.png")


def importance_section(results: Results) -> Section | None:
    if IMPORTANCE_READS[0] not in results:
        return None
    found = results[IMPORTANCE_READS[0]]
    columns = found["columns"]
    clear = [column for column in columns if (column["roc_auc_lost"]["low"] or 0) > 0]
    leading = ", ".join(f"{c['column']} ({c['roc_auc_lost']['value']:.3f})" for c in clear[:3])
    finding = (
        f"By the AUC lost when a column is shuffled among {found['rows']:,} validation rows, the "
        f"model leans most on {leading}."
        if clear
        else "The model leans clearly on no single column."
    )
    table = Table(
        f"Permutation importance, from a validation AUC of {found['roc_auc']:.3f}",
        ["Column", "AUC lost", "Log loss gained"],
        [
            [column["column"]]
            + [with_interval(column[name], True) for name in ("roc_auc_lost", "log_loss_gained")]
            for column in columns
        ],
    )
    sets = [
        f" {column['column']} stands for {', '.join(n.lstrip('@') for n in column['shuffled'])}."
        for column in columns
        if column["shuffled"] != [column["column"]]
    ]
    method = (
        f"Each column was shuffled {found['repeats']} times among {found['rows']:,} validation "
        f"rows, under a {found['model']} model that had not seen them. Columns that stand in for "
        "each other share their importance, and none of this shows a cause." + "".join(sets)
    )
    leaks = found["about"]["leaks"]
    leaky = [f"This model is leaky: {', and '.join(leaks)}."] if leaks else []
    picture = Picture(results[IMPORTANCE_READS[1]], finding)
    return Section("What the model leans on", [finding], [picture, table, method, *leaky])


FILES = (ABLATION, "metrics/ablation.csv", "metrics/ablation.png")


def _child(config: AblationConfig, cell: dict[str, Any], name: str) -> Record:
    studied = type(config).model_validate(dict(config) | cell["settings"])
    # No cost is priced here, so new costs make no new runs.
    params = {key: word for key, word in parameters(studied).items() if not key.startswith("costs")}
    ends = flat({"roc_auc": cell["test"]["roc_auc"]})
    if "change" in cell:
        ends |= flat({"roc_auc_change": cell["change"]["roc_auc"]})
    record = scores_record(params, cell["scores"], ends)
    against = {"against": cell["against"]} if "against" in cell else {}
    leaky = " (leaky)" * cell["scores"]["leaky"]
    return replace(record, name=name + leaky, tags=record.tags | against)


def ablation_runs(config: AblationConfig, results: Results) -> list[Family]:
    """Return each study of the ablation as a run, with their parent."""
    found = results[ABLATION]
    rungs = [cell["name"] for cell in cells_of(found, "rung")]
    numbered = {name: f"{number} {name}" for number, name in enumerate(rungs, 1)}
    children = [_child(config, c, numbered.get(c["name"], c["name"])) for c in found["cells"]]
    key = fingerprint(["ablation", *(child.key for child in children)])
    parent = Record(
        key,
        f"ablation {found['about']['dataset']} {found['model']}",
        params={
            "dataset": config.dataset.name,
            "model": found["model"],
            "ablation.resamples": str(found["resamples"]),
        },
        tags=provenance_tags(found["about"])
        | {"kind": "ablation", "mlflow.note.content": verdict(found)},
        artifacts=tuple(ablate.outputs),
        results=results,
    )
    return [(replace(child, key=fingerprint([key, child.key])), parent) for child in children]
