"""A report section as plain text, for the command that made its results."""

from innsight.entry.report.section import Section, Table


def table_text(table: Table) -> str:
    """Return the table with its first column to the left, and the others to the right."""
    lines = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = (
        [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])] for first, *others in lines
    )
    return "\n".join([f"{table.caption}:", *("  " + "  ".join(cells) for cells in padded)])


def section_text(section: Section | None) -> str:
    """Return the tables and paragraphs, and last the findings, where a terminal leaves the eye."""
    parts = [*section.evidence, *section.findings] if section else []
    texts = [table_text(part) if isinstance(part, Table) else part for part in parts]
    return "\n\n".join(text for text in texts if isinstance(text, str))
