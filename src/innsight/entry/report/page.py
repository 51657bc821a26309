"""Sections as one HTML page that loads nothing from anywhere."""

import base64
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import jinja2

from innsight.entry.about import caption
from innsight.entry.provenance import stale
from innsight.entry.report.glossary import terms_in
from innsight.entry.report.section import Table
from innsight.entry.results import Results
from innsight.errors import UserError

LeftOut = dict[str, list[str]]  # the names of stale results, by their cause in `provenance.CAUSES`
NUMBER = re.compile(r"((< )?[-+\u2212]?\d[\d.,]*%?( \(.*\))?|n/a)?")
SHORT, LONG = 20, 50  # letters in a cell


def _column_styles(table: Table) -> list[str]:
    def style(cells: Sequence[str]) -> str:
        if all(NUMBER.fullmatch(str(cell)) for cell in cells):
            return "number"
        longest = max(len(str(cell)) for cell in cells)
        return "prose" if longest > LONG else "words" if longest > SHORT else "word"

    return [style(cells) for cells in zip(*table.rows, strict=True)]


def _current(results: Results, modules: Sequence[ModuleType]) -> tuple[Results, dict[str, str]]:
    """Return what the modules read, less the results of other studies, and why each is left out."""
    names = dict.fromkeys(name for module in modules for name in module.READS if name in results)
    current, left_out = Results(), stale(results, names)
    current.values = {name: results[name] for name in names if name not in left_out}
    return current, left_out


def notice(left_out: LeftOut) -> str:
    """Return what a page leaves out and how to renew it, or nothing."""
    if not left_out:
        return ""
    causes = (f"Left out, as made from {c}: {', '.join(names)}. " for c, names in left_out.items())
    return "".join(causes) + (
        "To renew them, run the command that wrote each with this study's settings, or put "
        "those in params.yaml and run `dvc repro`."
    )


def page(
    results: Results, *tasks: Sequence[ModuleType], notes: Sequence[str] = ()
) -> tuple[str, LeftOut]:
    """Return the page of those section modules whose results are present, and what it leaves out.

    Each task, such as cancellations or recommendations, has its own modules and its own table.
    """
    origins: list[dict[str, Any]] = []
    sections, by_cause = [], defaultdict(list)
    for modules in tasks:
        current, left_out = _current(results, modules)
        origins += [
            found["about"] for name, found in current.values.items() if name.endswith(".json")
        ]
        sections += [found for module in modules if (found := module.section(current))]
        for name, cause in left_out.items():
            by_cause[cause].append(name)
    if not origins:
        raise UserError("There are no results to report. Run `dvc repro` or `innsight run` first.")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda png: base64.b64encode(png).decode()
    environment.filters["pieces"] = re.compile(r"`([^`]+)`").split  # text, code, text...
    environment.filters["column_styles"] = _column_styles
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
    about = origins[0]
    html = template.render(
        about=about,
        caption=caption(about),
        sections=sections,
        terms=terms_in(sections),
        notice=" ".join([*notes, notice(by_cause)]).strip(),
    )
    return html, dict(by_cause)
