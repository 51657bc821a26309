"""Which columns the model leans on."""

from innsight.entry.intervals import with_interval
from innsight.entry.report.section import Picture, Section, Table
from innsight.entry.results import Results

READS = ("metrics/importance.json", "metrics/importance.png")


def section(results: Results) -> Section | None:
    if READS[0] not in results:
        return None
    found = results[READS[0]]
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
    picture = Picture(results[READS[1]], finding)
    return Section("What the model leans on", [finding], [picture, table, method, *leaky])
