"""Sections as one HTML page that loads nothing from anywhere."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import jinja2

from innsight.entry.about import caption
from innsight.entry.report.section import Table
from innsight.entry.results import Results
from innsight.errors import UserError

NUMBER = re.compile(r"([-+\u2212]?\d[\d.,]*%?( \(.*\))?)?")


def _column_styles(table: Table) -> list[str]:
    def style(cells: Sequence[str]) -> str:
        if all(NUMBER.fullmatch(str(cell)) for cell in cells):
            return "number"
        return "prose" if max(len(str(cell)) for cell in cells) > 50 else "word"

    return [style(cells) for cells in zip(*table.rows, strict=True)]


def _one_origin(results: Results, modules: Sequence[ModuleType]) -> dict[str, Any]:
    """Return what the results say of their origin, and refuse results that disagree on it."""
    names = dict.fromkeys(name for module in modules for name in module.READS)
    said: dict[str, tuple[Any, str]] = {}
    for name in names:
        if name.endswith(".json") and name in results:
            for key, value in results[name].get("about", {}).items():
                first, source = said.setdefault(key, (value, name))
                if value != first and key != "format":
                    raise UserError(
                        f"{name} and {source} come from different studies: their {key} is "
                        f"{value} and {first}. Run the command that wrote the stale one again, "
                        "or delete it."
                    )
    return {key: value for key, (value, _) in said.items()}


def page(results: Results, *tasks: Sequence[ModuleType]) -> str:
    """Return the page of those section modules whose results are present.

    Each task, such as cancellations or recommendations, has its own modules and its own table.
    """
    origins = [origin for modules in tasks if (origin := _one_origin(results, modules))]
    if not origins:
        raise UserError("There are no results to report. Run `dvc repro` or `innsight run` first.")
    about = origins[0]
    sections = [found for modules in tasks for part in modules if (found := part.section(results))]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda png: base64.b64encode(png).decode()
    environment.filters["column_styles"] = _column_styles
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
    return template.render(about=about, caption=caption(about), sections=sections)
