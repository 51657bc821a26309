"""Typed results: their provenance, their intervals, and how they are stored and displayed."""

import hashlib
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, PrivateAttr

from innsight.base.sections import Section, section_text
from innsight.base.wording import Wording
from innsight.errors import UserError, quoted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FORMAT = 1

# Any float of a result. One that is undefined is NaN in memory, and null in a file.
Number = Annotated[float, BeforeValidator(lambda number: math.nan if number is None else number)]
Verdict = Literal["better", "worse", "same"]


class Value(BaseModel):
    """A result, or a part of one. A field that was not given is left out of its file."""

    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        populate_by_name=True,
        alias_generator=lambda name: "about" if name == "provenance" else name,
    )


def plain(value: Any) -> Any:
    """Return `value` as strict JSON: Python's own types, and null for a number that is none."""
    if isinstance(value, Value):
        fields, given = type(value).model_fields, value.model_fields_set
        value = {fields[name].alias: item for name, item in value if name in given}
    elif isinstance(value, BaseModel):
        value = value.model_dump(mode="json")
    elif is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def require_format(written: Any, known: int, source: str) -> None:
    if not isinstance(written, int) or written > known:
        raise UserError(
            f"{source} is in format {written}, and this innsight reads up to {known}. "
            "Upgrade innsight."
        )


class Doubts(Value):
    """The features that the audit suspects, and for which no reason is recorded."""

    columns: list[str]
    roc_auc_without: Number = math.nan  # on the test rows; NaN where it was not measured

    def sentence(self) -> str:
        them = "it" if len(self.columns) == 1 else "them"
        without = f" Without {them}, AUC is {self.roc_auc_without:.3f}."
        return (
            f"OPEN DOUBT: the audit suspects that {quoted(self.columns)} may be written after "
            f"booking, and the model uses {them}.{without * (not math.isnan(self.roc_auc_without))}"
            " `innsight audit` shows why. Give each a later `timing`, or `keep: YOUR REASON`."
        )


class Provenance(Value):
    """The table behind a result. Training adds its boundary, dates and leaks."""

    format: int
    dataset: str
    simulated: bool
    digest: str = ""
    boundary: str | None = None
    trained_on: list[str] | None = None  # the first and the last day
    dated_by: str = "arrivals"
    leaky: bool = False
    leaks: list[str] = []
    doubts: Doubts | None = None
    refitted_from: str | None = None  # of a model for use: the evaluated archive's digest
    event: str | None = None  # of a table that is not a hotel's
    own_names: list[str] = []  # its columns that could be taken for a hotel's words

    @property
    def wording(self) -> Wording:
        return Wording(self.event, tuple(self.own_names))

    def caption(self) -> str:
        """Return it in a line, for the foot of a figure."""
        words = [f"{self.dataset} data"]
        if self.boundary:
            words.append(f"boundary={self.boundary}")
        if self.trained_on:
            words.append(f"trained on {self.dated_by} from {' to '.join(self.trained_on)}")
        return ", ".join(words) + (". LEAKY" if self.leaky else "")

    def label(self, table: "pd.DataFrame") -> "pd.DataFrame":
        """Return a table for a CSV file, which names its dataset in a column of its own."""
        return table.assign(dataset=self.dataset)

    def stamp(self, table: "pd.DataFrame") -> "pd.DataFrame":
        """Return a table that carries this into a Parquet file's metadata."""
        table = table.copy(deep=False)
        table.attrs = {"about": plain(self)}
        return table


class Result(Value):
    """What a stage writes as JSON. From the public API, it displays as its part of the report."""

    provenance: Provenance
    made_from: dict[str, str] | None = None  # hashes that tell a current result from a stale one
    _section: Callable[[], Section] | None = PrivateAttr(None)

    def shown_as(self, section: Callable[[], Section]) -> Self:
        shown = self.model_copy()
        shown._section = lambda: self.provenance.wording.section(section())
        return shown

    def figures(self) -> list["Figure"]:
        """Return its matplotlib figures, newly drawn."""
        return [drawing.figure() for drawing in self._section().drawings()] if self._section else []

    def plot(self) -> "Figure":
        """Return its main matplotlib figure."""
        if not (drawings := self._section().drawings() if self._section else []):
            raise UserError(f"This {type(self).__name__} has no figure.")
        return drawings[0].figure()

    def __str__(self) -> str:
        return section_text(self._section()) if self._section else super().__str__()

    def __repr__(self) -> str:
        return str(self) if self._section else super().__repr__()

    def __eq__(self, other: object) -> bool:
        """Compare what their files would hold, so neither the display nor a NaN parts them."""
        return type(other) is type(self) and bool(plain(self) == plain(other))

    def __getstate__(self) -> dict[Any, Any]:
        """Pickle the fields alone. The display is drawn from the study, with all its rows."""
        return super().__getstate__() | {"__pydantic_private__": {"_section": None}}

    def _repr_html_(self) -> str | None:
        from innsight.base.page import fragment

        return fragment([self._section()]) if self._section else None


def rows_label(source: str, rows: "pd.DataFrame") -> str:
    """Return a name that is equal for equal rows of one `source`, in whatever order."""
    from pandas.util import hash_pandas_object

    total = hash_pandas_object(rows, index=False).to_numpy().sum()
    return f"rows-{hashlib.sha256(f'{source} {total}'.encode()).hexdigest()[:8]}"


def number(value: float | None, form: str) -> str:
    """Return a value in a format such as "+.1%". What rounds to zero is never negative."""
    return "n/a" if value is None or math.isnan(value) else format(value, form.replace(".", "z."))


class Interval(Value):
    """An estimate and its 95% interval. It formats as "0.771 (0.760 to 0.781)"."""

    value: Number
    low: Number
    high: Number

    def __format__(self, form: str) -> str:
        value, low, high = (number(n, form or ".3f") for n in (self.value, self.low, self.high))
        return value if math.isnan(self.low) else f"{value} ({low} to {high})"


def as_columns(estimates: Mapping[str, Interval], suffix: str = "") -> dict[str, float]:
    """Return each estimate under NAME, NAME_low and NAME_high."""
    return {
        f"{name}{suffix}_{end}".removesuffix("_value"): value
        for name, estimate in estimates.items()
        for end, value in estimate
    }


@dataclass(frozen=True)
class Line:
    """A line of a figure or a table."""

    label: str
    estimate: Interval  # a score, or a change from `start`
    start: float | None = None

    @property
    def text(self) -> str:
        return format(self.estimate, ".3f" if self.start is None else "+.3f")
