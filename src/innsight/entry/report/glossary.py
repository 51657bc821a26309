"""The report's own terms, for a reader who knows hotels or models but not both."""

import re
from collections.abc import Sequence

from innsight.entry.report.section import Section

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
        "A copy repeats another row exactly, as the rooms of a block do. Twins agree in all that "
        "is known at booking.",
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
