"""Whether a table is a hotel's, and what to call its outcome if it is not."""

from innsight.drafting.roles import Inference
from innsight.table.description import Outcome
from innsight.table.vocabulary import says

OF_A_STAY = ("nights", "departure", "rooms", "room_list", "guests", "price")


def _is_a_hotels(inference: Inference, outcome: Outcome) -> bool:
    roles, names = inference.roles, [*inference.fields, *outcome.cancelled]
    if "lead_time" in roles or any(says(name, "cancelled") for name in names):
        return True
    return "arrival" in roles and (
        "arrival" in inference.said
        or bool(roles.keys() & {"nights", "departure"})
        or any(says(name, "arrival") for name in inference.fields)
    )


def infer_event(inference: Inference, outcome: Outcome, said: str | None) -> str | None:
    """Return the event, unless it is a hotel's cancellation. Then no role of a stay is guessed."""
    inference.of_a_hotel = _is_a_hotels(inference, outcome)
    if not said and inference.of_a_hotel:
        return None
    for role in OF_A_STAY:
        if role not in inference.said:
            inference.roles.pop(role, None)
    if said:
        return said
    event = f"{outcome.column} = {' or '.join(outcome.cancelled) or 'filled'}"
    inference.notices.append(
        f'Outputs speak of the event "{event}". To name it better, give '
        "--event or edit `event` in the description. For reservations, delete that line."
    )
    return event
