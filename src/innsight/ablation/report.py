"""Ablations in words: their lines, sections of the report and MLflow runs."""

from collections.abc import Iterator
from dataclasses import replace

from innsight.ablation import stages
from innsight.ablation.results import Ablation, Cell
from innsight.base.artifacts import Results
from innsight.base.results import Line, as_columns
from innsight.base.runs import Family, Record, note, provenance_tags
from innsight.base.sections import Picture, Section, Table
from innsight.base.settings import fingerprint
from innsight.base.verdict import leaky
from innsight.study.report import parameters, scores_record, tested_rows

TOTALS = {
    "random": "Shuffled split",
    "grouped": "Grouped split",
    "chronological": "Careful: tested on later arrivals",
    "as_of": "Strict: tested on later bookings",
}
TRAPS = {"early bookings": "bookings made before the cutoff"}


def ladder_lines(ablation: Ablation) -> Iterator[Line]:
    """Yield the hurried score, each step down from it, and the scores that the steps reach."""
    for rung in ablation.rungs:
        auc, split = rung.test.roc_auc, rung.settings.split.name
        if rung.change:
            start = auc.value - rung.change.roc_auc.value
            changes = {TRAPS.get(rung.subject, rung.subject): rung.change}
            if rung.subject == "copies" and ablation.copies:
                changes = {f"copies: {n}": c for n, c in ablation.copies.effects().items()}
            for trap, change in changes.items():
                yield Line(f"less {trap}", change.roc_auc, start)
                start += change.roc_auc.value
        if not rung.subject:
            yield Line("Hurried: all columns, all rows, shuffled", auc)
        elif not rung.change or split != "random" or rung is ablation.rungs[-1]:
            yield Line(TOTALS[split] + (f", {rung.name}" * (split == "random")), auc)


def column_lines(ablation: Ablation) -> list[Line]:
    """Return each column's change, the largest gain first."""
    cells = (cell for cell in ablation.cells if cell.kind in ("put back", "taken out"))
    lines = [Line(cell.name, cell.change.roc_auc, 0.0) for cell in cells if cell.change]
    return sorted(lines, key=lambda line: -line.estimate.value)


def verdict(ablation: Ablation) -> str:
    """Return the finding in a line. Whether a careful study is honest is not for it to say."""
    top, honest = ablation.rungs[0], ablation.honest
    claimed = f"AUC {top.test.roc_auc.value:.3f}"
    if honest is None or honest is top:
        return f"Only part of the ladder could be measured; it starts at {claimed}"
    in_time = honest.settings.split.in_time
    other = "a careful one" if in_time else "one without late columns, copies or split twins"
    if ablation.provenance.doubts:
        other = "a careful one, with an open doubt"
    return f"A hurried study scores {claimed}; {other}, {honest.test.roc_auc.value:.3f}"


def _findings(ablation: Ablation) -> Iterator[str]:
    rungs, honest = ablation.rungs, ablation.honest
    gains = [
        f"{-rung.change.roc_auc.value:.3f} from {rung.subject}"
        for rung in rungs[: rungs.index(honest) + 1 if honest else None]
        if rung.change and rung.change.roc_auc.high < 0
    ]
    yield f"{verdict(ablation)}." + f" The false gains: {', '.join(gains)}." * bool(gains)
    if doubts := ablation.provenance.doubts:
        yield doubts.sentence()
    if honest and honest is not rungs[0]:
        hurried, other = tested_rows(rungs[0].scores), tested_rows(honest.scores)
        yield f"The hurried score counts {hurried}, and the other {other}."
    if rungs[-1].settings.split.name == "as_of":
        yield (
            f"Tested only on the {rungs[-1].scores.rows.test:,} bookings made from the cutoff on "
            f"(the strict as_of split), the model scores {rungs[-1].test.roc_auc}."
        )


def _method(ablation: Ablation) -> Iterator[str]:
    yield (
        f"Each rung fits {ablation.model} again with one trap fewer, so a step's size depends on "
        f"the steps above it. The 95% intervals come from {ablation.resamples:,} resamples of "
        f"whole {ablation.resampled}, the same for every study, so differences are paired."
    )
    if ablation.rows.studied < ablation.rows.table:
        yield (
            f"It studied a sample of {ablation.rows.studied:,} of the {ablation.rows.table:,} "
            "rows, in whole blocks. Raise ablation.max_rows for more."
        )
    if ablation.copies:
        yield (
            f"Memorised twins are measured on the {ablation.copies.common_rows:,} rows that "
            "were tested both with copies and without. The rest of that step comes from testing "
            "a different mix of bookings."
        )
    if ablation.rungs[-1].settings.split.name == "as_of":
        yield (
            "The strict split leaves out test bookings made before the cutoff. Those have the "
            "longest lead times, so its step reflects a narrower mix too."
        )
    for reason in dict.fromkeys(ablation.not_applicable.values()):
        names = (name for name, why in ablation.not_applicable.items() if why == reason)
        yield f"Not applicable ({'; '.join(names)}): {reason}."


def _rung_row(rung: Cell) -> list[str]:
    scores = f"{rung.test.roc_auc}", f"{rung.test.log_loss}"
    return [rung.name, rung.settings.split.name, f"{rung.scores.rows.test:,}", *scores]


def ablation_section(results: Results) -> Section:
    ablation = results[stages.ABLATION]
    steps = [[line.label, line.text] for line in ladder_lines(ablation)]
    caption = "From the hurried score to the careful one"
    header = ["Rung", "Split", "Test rows", "AUC", "Log loss"]
    evidence: list[Picture | Table] = [
        Picture(results[stages.ABLATION_FIGURE], f"A waterfall. {verdict(ablation)}."),
        Table(caption, ["Step", "Test AUC, or its change"], steps),
        Table("Each rung's test scores", header, [_rung_row(rung) for rung in ablation.rungs]),
    ]
    if columns := [[line.label, line.text] for line in column_lines(ablation)]:
        reference = next(cell for cell in ablation.cells if cell.kind == "reference")
        caption = (
            f"One column at a time, against AUC {reference.test.roc_auc.value:.3f} for the careful "
            "model fitted without its validation rows"
        )
        evidence.append(Table(caption, ["Column", "Change in test AUC"], columns))
    findings = list(_findings(ablation))
    return Section("What the traps are worth", findings, [*evidence, *_method(ablation)], "trust")


def importance_section(results: Results) -> Section:
    importance = results[stages.IMPORTANCE]
    columns, rows = importance.columns, f"{importance.rows:,} validation rows"
    clear = [f"{c.column} ({c.roc_auc_lost.value:.3f})" for c in columns if c.roc_auc_lost.low > 0]
    finding = (
        f"By the AUC lost when a column is shuffled among {rows}, the model leans most on "
        f"{', '.join(clear[:3])}."
        if clear
        else "The model leans clearly on no single column."
    )
    table = Table(
        f"Permutation importance, from a validation AUC of {importance.roc_auc:.3f}",
        ["Column", "AUC lost", "Log loss gained"],
        [[c.column, f"{c.roc_auc_lost:+.3f}", f"{c.log_loss_gained:+.3f}"] for c in columns],
    )
    sets = "".join(
        f" {column.column} stands for {', '.join(name.lstrip('@') for name in column.shuffled)}."
        for column in columns
        if column.shuffled != [column.column]
    )
    method = (
        f"Each column was shuffled {importance.repeats} times among {rows}, under a "
        f"{importance.model} model that had not seen them. Columns that stand in for each other "
        f"share their importance, and none of this shows a cause.{sets}"
    )
    leaks = importance.provenance.leaks
    warning = [f"This model is leaky: {', and '.join(leaks)}."] if leaks else []
    picture = Picture(results[stages.IMPORTANCE_FIGURE], finding)
    return Section(
        "What the model leans on", [finding], [picture, table, method, *warning], "quality"
    )


def _run_name(cell: Cell, number: int) -> str:
    return f"{number} " * (cell.kind == "rung") + cell.name + " (leaky)" * cell.scores.leaky


def _change(cell: Cell) -> str:
    return f"{cell.change.roc_auc:+.3f}" if cell.change else ""


def _child(config: stages.AblationConfig, cell: Cell, number: int) -> Record:
    studied = config.model_copy(update=dict(cell.settings))
    # No cost is priced here, so new costs make no new runs.
    params = {key: text for key, text in parameters(studied).items() if not key.startswith("costs")}
    changed = {"roc_auc_change": cell.change.roc_auc} if cell.change else {}
    ends = as_columns({"roc_auc": cell.test.roc_auc} | changed)
    record = scores_record(params, cell.scores, ends)
    against = {"against": cell.against} if cell.against else {}
    leaks = cell.scores.provenance.leaks
    said = [
        *(leaky(leaks).reasons if leaks else ()),
        f"Test AUC {cell.test.roc_auc} on {cell.scores.rows.test:,} rows."
        + f' That is {_change(cell)} against "{cell.against}".' * bool(cell.change),
    ]
    tags = record.tags | against | note(*cell.scores.provenance.wording.lines(said))
    return replace(record, name=_run_name(cell, number), tags=tags)


def _ablation_note(ablation: Ablation) -> dict[str, str]:
    rows = [
        [_run_name(cell, n), f"{cell.test.roc_auc.value:.3f}", _change(cell)]
        for n, cell in enumerate(ablation.cells, 1)
    ]
    header, rungs = ["Test AUC", "Change (95% interval)"], len(ablation.rungs)
    tables = [
        Table("Each rung has one trap fewer than the one above", ["Rung", *header], rows[:rungs]),
        Table("One column at a time", ["Study", *header], rows[rungs:]),
    ]
    section = Section("Ablation", list(_findings(ablation)), [t for t in tables if t.rows])
    worded = ablation.provenance.wording.section(section)
    return note(" ".join(worded.findings), *(t for t in worded.evidence if isinstance(t, Table)))


def ablation_runs(config: stages.AblationConfig, results: Results) -> list[Family]:
    """Return each study of the ablation as a run, with their parent."""
    ablation = results[stages.ABLATION]
    children = [_child(config, cell, number) for number, cell in enumerate(ablation.cells, 1)]
    key = fingerprint(["ablation", *(child.key for child in children)])
    params = {"dataset": config.dataset.name, "model": ablation.model}
    tags = {"kind": "ablation"} | _ablation_note(ablation)
    parent = Record(
        key,
        f"ablation {ablation.provenance.dataset} {ablation.model}",
        params=params | {"ablation.resamples": str(ablation.resamples)},
        tags=provenance_tags(ablation.provenance) | tags,
        artifacts=tuple(stages.ablate.outputs),
        results=results,
    )
    times = (results.seconds.get(f"ablate/{cell.name}") for cell in ablation.cells)
    return [
        (replace(child, key=fingerprint([key, child.key]), seconds=seconds), parent)
        for child, seconds in zip(children, times, strict=True)
    ]
