"""What acting, and failing to act, costs. Importing this module does not import pandas."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from innsight.table.description import Strict


class Costs(Strict):
    action: Literal["resell", "call"] = "resell"
    walk: float = Field(300, gt=0)  # a guest sent elsewhere
    empty: float = Field(100, gt=0)  # a room left empty
    call: float = Field(1, gt=0)
    catch: float = Field(5, gt=0)  # what a cancellation caught early is worth
    basis: Literal["flat", "price"] = "flat"  # by price, all but `call` are % of the stay's value
    budget: int | None = Field(None, ge=1)  # the most calls for one property's day of arrival
    group: str | None = None  # a grouping whose `group_values` cost `group_walk` to walk
    group_values: tuple[str, ...] = ()
    group_walk: float | None = Field(None, gt=0)

    @field_validator("group_values", mode="before")
    @classmethod
    def _as_typed(cls, values: Any) -> Any:
        """Take one value for a list of one, and undo YAML's reading of yes and no."""
        listed = values if isinstance(values, list | tuple) else [values]
        return [("yes" if v else "no") if isinstance(v, bool) else v for v in listed]

    @model_validator(mode="after")
    def _whole_group(self) -> Self:
        if len({bool(self.group), bool(self.group_values), bool(self.group_walk)}) > 1:
            raise ValueError("give group, group_values and group_walk together, or none of them")
        return self

    @property
    def caution(self) -> str | None:
        """Return what must be said wherever these costs decide something."""
        return self.group and (
            f"Caution: the cost of a walk depends on {self.group}, so guests are treated "
            "differently by it. By origin or another protected trait, that may be unlawful."
        )
