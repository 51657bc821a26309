"""What acting, and failing to act, costs. Importing this module does not import pandas."""

from typing import Literal

from pydantic import Field

from innsight.table.description import Strict


class Costs(Strict):
    action: Literal["resell", "call"] = "resell"
    walk: float = Field(300, gt=0)  # a guest sent elsewhere
    empty: float = Field(100, gt=0)  # a room left empty
    call: float = Field(1, gt=0)
    catch: float = Field(5, gt=0)  # what a cancellation caught early is worth
