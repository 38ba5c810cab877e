"""What a user may say about a source, checked once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from wakeline.base.errors import WakelineError
from wakeline.io.tables.names import ROLES, UNITS, key_of

Moment = str | float | date


@dataclass(frozen=True)
class ReadOptions:
    """See `wakeline.read`."""

    columns: Mapping[str, str | None] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    day_first: bool | None = None
    time_zone: str | None = None
    encoding: str | None = None
    box: Sequence[float] | None = None
    start: Moment | None = None
    end: Moment | None = None
    ids: Iterable[str | int] | None = None

    def __post_init__(self) -> None:
        ids = [self.ids] if isinstance(self.ids, str | int) else self.ids
        object.__setattr__(self, "ids", None if ids is None else [str(name) for name in ids])
        object.__setattr__(self, "columns", dict(self.columns or {}))
        object.__setattr__(self, "units", dict(self.units or {}))
        for role in self.columns:
            if role not in ROLES:
                raise WakelineError(f"A column cannot be {role!r}. Choose from: {', '.join(ROLES)}.")
        for role, unit in self.units.items():
            if role not in UNITS:
                raise WakelineError(f"{role!r} has no unit to set. Choose from: {', '.join(UNITS)}.")
            if key_of(unit) not in UNITS[role]:
                raise WakelineError(f"{unit!r} is no unit of {role}. Choose from: {', '.join(UNITS[role])}.")
        if self.box is not None and not (len(self.box) == 4 and self.box[1] <= self.box[3]):
            raise WakelineError(f"A box is west, south, east, north, with south below north; not {self.box}.")
        self._check_names()
        if self.span[0] > self.span[1]:
            raise WakelineError(f"The start, {self.start}, is after the end, {self.end}. Swap them.")

    def _check_names(self) -> None:
        try:
            if self.time_zone is not None:
                ZoneInfo(self.time_zone)
        except (KeyError, ValueError, OSError) as error:
            raise WakelineError(
                f"There is no time zone {self.time_zone!r}. Give a name such as Europe/Paris."
            ) from error
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError as error:
            raise WakelineError(
                f"There is no encoding {self.encoding!r}. Give a name such as cp1252 or utf-16."
            ) from error

    @property
    def span(self) -> tuple[float, float]:
        """`start` and `end` in seconds, infinite where they are not given."""
        return (
            float("-inf") if self.start is None else _seconds(self.start),
            float("inf") if self.end is None else _seconds(self.end),
        )


def _seconds(moment: Moment) -> float:
    if not isinstance(moment, date):
        try:
            return float(moment)
        except ValueError:
            pass
    try:
        parsed = datetime.fromisoformat(str(moment))
    except ValueError as error:
        raise WakelineError(f"{moment!r} is no time. Write it as 2024-06-30T12:00 or in seconds.") from error
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
