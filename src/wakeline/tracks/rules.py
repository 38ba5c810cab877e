"""The thresholds by which raw points are cleaned and cut into voyages."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from wakeline.base.errors import WakelineError, check_size


@dataclass(frozen=True)
class Rules:
    """Thresholds in metres (or the plane's unit) and seconds. `prepare` derives them from the data."""

    jump_speed: float
    """A faster step is a position jump, unless the next step goes on at the same velocity."""
    max_climb: float
    """A faster change of altitude is a spike."""
    max_gap: float
    """A longer silence ends a voyage."""
    stop_radius: float
    """A target is stopped when it stays this close to one place..."""
    stop_duration: float
    """...for at least this long."""
    min_points: int
    """A voyage has at least this many points..."""
    min_length: float
    """...and gets this far from its start, or winds about for a few times as far."""

    def overridden(self, **overrides: Any) -> Self:
        """The same rules with some thresholds replaced; None leaves one as it is."""
        if unknown := overrides.keys() - vars(self).keys():
            raise WakelineError(
                f"There is no threshold {min(unknown)!r}. There are: {', '.join(vars(self))}."
            )
        return replace(self, **{name: value for name, value in overrides.items() if value is not None})

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            check_size(name, value)
