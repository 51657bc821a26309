"""Sections as one HTML page that loads nothing from anywhere, with the meaning of its terms."""

import base64
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2

from innsight.base.panels import cut_up
from innsight.base.results import Provenance
from innsight.base.sections import TOPICS, Section, Table
from innsight.base.verdict import Verdict

# Each term, how a page spells it, and its meaning.
TERMS = (
    (
        "AUC",
        "AUC",
        "The chance that a booking that cancelled was ranked above one that stayed. 0.5 is a coin"
        " and 1 is perfect.",
    ),
    (
        "Boundary",
        "boundary",
        "The moment of prediction. The model sees only columns written by then.",
    ),
    (
        "Brackets",
        "95% interval",
        "They hold a 95% interval. A difference whose interval includes 0 is within noise.",
    ),
    (
        "Copy, twin",
        "copies|twins",
        "A copy repeats another row exactly. The rooms of a block often do. Twins agree in all "
        "that is known at booking.",
    ),
    (
        "Cramér's V",
        "Cramér",
        "How closely a column goes with cancelling, from 0 to 1.",
    ),
    (
        "Leak",
        "leak",
        "Something that the model could not have known when it predicts. It raises a test score, "
        "and does nothing for new bookings.",
    ),
    (
        "Limit",
        "limits",
        "How many rooms to sell beyond capacity for one night.",
    ),
    (
        "Log loss, Brier",
        "log loss",
        "How far the probabilities were from what happened. Lower is better.",
    ),
    (
        "MAP@5",
        "MAP@5",
        "A booking scores 1 if its cluster of hotels was recommended first, 1/2 if second, down "
        "to 1/5, and otherwise 0. This is the mean.",
    ),
    (
        "Test, validation",
        "test rows|validation",
        "Test rows are kept from the model until it is scored. Validation rows are set apart from"
        " the rest, to make choices on.",
    ),
    (
        "Threshold",
        "threshold",
        "The probability of cancelling from which a booking is acted on.",
    ),
    (
        "Walk",
        "walk",
        "To send a guest to another hotel, because no room is left.",
    ),
)


def terms_in(sections: Sequence[Section]) -> dict[str, str]:
    """Return the meaning of each term that the sections' findings or paragraphs use."""
    parts = (part for section in sections for part in (*section.findings, *section.evidence))
    text = " ".join(part for part in parts if isinstance(part, str))
    return {
        term: meaning for term, spelt, meaning in TERMS if re.search(spelt, text, re.IGNORECASE)
    }


NUMBER = re.compile(r"((< )?[-+\u2212]?\d[\d.,]*%?( \(.*\))?|n/a)?")
LONG = 50  # letters in a cell
PHONE = 44  # letters across
MOST_ROWS, MOST_LETTERS, MOST_PANELS = 6, 300, 6  # that are shown unfolded


def _column_styles(table: Table) -> list[str]:
    def style(cells: Sequence[str]) -> str:
        if all(NUMBER.fullmatch(str(cell)) for cell in cells):
            return "number"
        return "prose" if max(len(str(cell)) for cell in cells) > LONG else "words"

    return [style(cells) for cells in zip(*table.rows, strict=True)]


def _is_folded(table: Table, section: Section) -> bool:
    """Return whether it is long. On a phone a broad one is, unless it is its section's first."""
    first = next(part for part in section.evidence if isinstance(part, Table) and part.rows)
    letters = sum(len(str(cell)) for row in table.rows for cell in row)
    if len(table.rows) > MOST_ROWS or letters > MOST_LETTERS:
        return True
    return _is_broad(table) and (table is not first or len(table.rows) > MOST_ROWS / 2)


def _is_broad(table: Table) -> bool:
    """Return whether its columns cannot stand side by side on a phone."""

    def letters(heading: str, style: str, cells: Sequence[str]) -> int:
        apart = r" (?=\()" if style == "number" else " "
        pieces = [piece for cell in cells for piece in re.split(apart, str(cell))]
        return max(LONG // 2 * (style == "prose"), *map(len, (*heading.split(), *pieces)))

    columns = zip(table.header, _column_styles(table), zip(*table.rows, strict=True), strict=True)
    return sum(letters(*column) + 1 for column in columns) > PHONE


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda png: base64.b64encode(png).decode()
    environment.filters["cut_up"] = lambda drawing: cut_up(bytes(drawing))
    environment.filters["pieces"] = re.compile(r"`([^`]+)`").split  # text, code, text...
    environment.filters["column_styles"] = _column_styles
    environment.tests |= {"folded": _is_folded, "broad": _is_broad}
    text = Path(__file__).with_suffix(".html").read_text("utf-8")
    return environment.from_string(text, {"topics": TOPICS, "most_panels": MOST_PANELS})


def whole_page(
    provenance: Provenance,
    sections: Sequence[Section],
    verdicts: Sequence[Verdict] = (),
    notices: Sequence[str] = (),
) -> str:
    """Return the verdicts, then any notices, then the sections in the order of their topics."""
    say = provenance.wording.prose
    terms = {term: said for term, meaning in terms_in(sections).items() if (said := say(meaning))}
    return _template().render(
        provenance=provenance,
        verdicts=verdicts,
        notices=notices,
        sections=sorted(sections, key=lambda section: list(TOPICS).index(section.topic)),
        terms=terms,
    )


def fragment(sections: Sequence[Section]) -> str:
    """Return the sections, each under its findings, as HTML for a notebook's own page."""
    return _template().render(sections=sections)
