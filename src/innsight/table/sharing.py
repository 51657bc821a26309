"""What the shared copy of an export holds of each column. `drafting.redaction` writes it."""

from typing import Literal

from innsight.errors import UserError, quoted
from innsight.table.description import Description
from innsight.table.pointers import Checked

# text: all of it; key: all, unless it is personal; codes: an opaque code for each value;
# category: a code for each rare value that might be personal; count: how many rooms are listed;
# number, date: all that can be read as such.
Rule = Literal["text", "key", "codes", "category", "count", "number", "date"]
CODED = {"key", "codes", "category"}


def rules_of(description: Description) -> dict[str, Rule]:
    """Return the rule of each column that a study reads. No other column is shared."""
    roles, rules = description.roles, dict[str, Rule]()
    rules |= dict.fromkeys(roles.inputs("booking_id"), "key")
    rules |= dict.fromkeys(roles.inputs("guest_id", "group_id"), "codes")
    for name, column in description.columns.items():
        rules[name] = "codes" if column.mask else "text" if column.kind == "id" else column.kind
    for name in roles.inputs("room_list"):
        rules[name] = "text" if name in rules else "count"
    spelled = [name for name in roles.inputs("arrival") if rules[name] == "category"]  # a month
    return rules | dict.fromkeys([*roles.inputs("outcome", "snapshot"), *spelled], "text")


def require_enough(copy: Checked, description: Description) -> None:
    """Refuse a shared copy that was made without something that the description now reads."""
    lacking = [
        name
        for name, rule in rules_of(description).items()
        if name in copy.left_out
        or ((was := copy.altered.get(name, rule)) != rule and not {was, rule} <= CODED)
    ]
    if lacking:
        raise UserError(
            f"The shared copy of {copy.export} lacks the values of {quoted(lacking)}. Put the "
            "export there, or have someone who holds it run `dvc repro` and `dvc push` with this "
            "description."
        )
