"""What a search log means: the roles its columns play, and when each is known."""

from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from innsight.base.settings import Strict
from innsight.errors import suggestion
from innsight.table.description import Column, Reading

Known = Literal["search", "in_view", "distance", "outcome"]
ORDER: tuple[Known, ...] = get_args(Known)


class LogColumn(Column):
    timing: Known  # type: ignore[assignment]


class LogRoles(Strict):
    time: str
    user: str
    cluster: str
    booked: str  # 1 for a booking, 0 for a click
    destination: str
    check_in: str
    check_out: str
    places: tuple[str, ...] = Field(min_length=1)  # of the hotel, from wide to narrow
    pinpoint: tuple[str, ...] = ()  # columns that together identify the hotel
    search_id: str | None = None  # numbers the rows of a file that asks for a submission


class LogDescription(Strict):
    name: str
    read: Reading = Reading()
    roles: LogRoles
    columns: dict[str, LogColumn]

    @model_validator(mode="after")
    def _roles_are_described(self) -> Self:
        roles, labels = self.roles, ("category", "id")
        for names, kinds, timings in (
            ((roles.time, roles.check_in, roles.check_out), ("date",), ORDER[:1]),
            ((roles.user, roles.destination), labels, ORDER[:1]),
            (roles.places, labels, ORDER[:2]),
            (roles.pinpoint, (*labels, "number"), ORDER[:3]),
            ((roles.cluster,), labels, ORDER[3:]),
            ((roles.booked,), ("number",), ORDER[3:]),
        ):
            for name in names:
                if name not in self.columns:
                    raise ValueError(
                        f'a role names "{name}", which is not under `columns`.'
                        + suggestion(name, self.columns)
                    )
                if self.columns[name].kind not in kinds or self.columns[name].timing not in timings:
                    raise ValueError(
                        f'the role of "{name}" needs kind {" or ".join(kinds)} '
                        f"and timing {' or '.join(timings)}"
                    )
        return self

    def known_by(self, latest: Known) -> list[str]:
        """Return the columns that are known no later than `latest`. The cluster never is."""
        return [
            name
            for name, column in self.columns.items()
            if ORDER.index(column.timing) <= ORDER.index(latest) and name != self.roles.cluster
        ]
