"""Where every row went, and which columns were withheld."""

from innsight.entry.report.section import Section, Table
from innsight.entry.results import Results

READS = tuple(f"metrics/{step}.json" for step in ("ingest", "twins", "boundary", "split"))


def section(results: Results) -> Section | None:
    if not all(name in results for name in READS):
        return None
    ingest, twins, boundary, split = (results[name] for name in READS)
    rows = ingest["rows"] | twins["rows"] | split["rows"]
    account = {
        "Read": rows["read"],
        "Set aside as unusable (see set_aside.csv)": rows["set_aside"],
        "Joined to another night or snapshot of their booking": rows["joined"],
        "Outcome not known yet": rows["undecided"],
        "Later copies, dropped": rows["copies_dropped"],
        "Before the test part": rows["before_test"],
        "In neither part": rows["unused"],
        "Tested": rows["test"],
    }
    late = [column for column in boundary["withheld"] if column["timing"] != "booking"]
    findings = [f"Columns withheld as written after booking: {len(late)}."] if late else []
    if boundary["late"]:
        findings.append(f"Columns used though written after booking: {len(boundary['late'])}.")
    copies = "No row repeats another."
    if twins["later_copies"]:
        copies = f"Of {rows['read']:,} rows, {twins['later_copies']:,} repeat an earlier one."
    rates = (twins["cancel_rate_with_a_copy"], twins["cancel_rate_without"])
    if None not in rates:
        copies += " Rows with a copy cancel at {:.1%}, and the others at {:.1%}.".format(*rates)
    clusters = [
        [c["column"], c["value"], f"{c['rows']:,}", f"{c['share_with_a_copy']:.0%}"]
        for c in twins["clusters"]
    ]
    odd = [[o["what"], f"{o['rows']:,}", f"{o['first_row']:,}"] for o in ingest["oddities"]]
    withheld = [[c["column"], c["timing"], c["why"]] for c in boundary["withheld"]]
    return Section(
        "Rows and columns",
        [copies, *findings],
        [
            f"The split is {split['split']}"
            + (f", with testing from {split['test_from']}" if split["test_from"] else "")
            + f", and dedupe is {twins['dedupe']}. Copies are mostly the rooms of one block. They "
            "are real rooms, so money and room totals always count them.",
            *ingest["notes"],
            Table("Every row", ["", "Rows"], [[k, f"{n:,}"] for k, n in account.items() if n]),
            Table("Odd values, which stay in", ["What", "Rows", "First row"], odd),
            Table("Where copies cluster", ["Column", "Value", "Rows", "With a copy"], clusters),
            Table("Columns withheld", ["Column", "Written at", "Why"], withheld),
            f"The model uses {', '.join(boundary['features'])}.",
        ],
    )
