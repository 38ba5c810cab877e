"""What the HTTP API takes and gives, as OpenAPI describes it."""

import time
from datetime import UTC, datetime
from typing import Annotated, Literal

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from wakeline.base.errors import WakelineError
from wakeline.server.store import Status
from wakeline.server.traffic import LONGEST_NAME
from wakeline.tracks.tables import MEASURES, position_names

MOST_POSTED_POINTS = 20_000
MOST_COORDINATE = 1e12


class Point(BaseModel):
    """A position: `lon` and `lat`, or `x` and `y` for a planar model."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)

    track_id: str = Field(min_length=1, max_length=LONGEST_NAME, description="The target's identity.")
    time: Annotated[
        float | datetime | None,
        Field(
            union_mode="left_to_right", description="Unix seconds or ISO text, UTC by default; now if absent."
        ),
    ] = None
    lon: float | None = Field(None, ge=-180, le=360)
    lat: float | None = Field(None, ge=-90, le=90)
    x: float | None = Field(None, ge=-MOST_COORDINATE, le=MOST_COORDINATE)
    y: float | None = Field(None, ge=-MOST_COORDINATE, le=MOST_COORDINATE)
    alt: float | None = Field(None, description="Metres.")
    speed: float | None = Field(None, description="Metres a second.")
    course: float | None = Field(None, description="Degrees clockwise from north.")
    name: str | None = Field(None, max_length=LONGEST_NAME)

    def seconds(self) -> float:
        if isinstance(self.time, datetime):
            return self.time.replace(tzinfo=self.time.tzinfo or UTC).timestamp()
        return time.time() if self.time is None else self.time


class Trail(BaseModel):
    """Up to 128 points that span a whole voyage, with times in seconds."""

    time: list[float]
    lon: list[float] | None = None
    lat: list[float] | None = None
    x: list[float] | None = None
    y: list[float] | None = None
    alt: list[float | None]
    p_value: list[float | None]


class Verdict(BaseModel):
    """A target at one point."""

    track_id: str = Field(description="The identity, with #2, #3... for its later voyages.")
    name: str | None
    time: str | float
    lon: float | None = None
    lat: float | None = None
    x: float | None = None
    y: float | None = None
    alt: float | None
    speed: float | None
    course: float | None
    state: Literal["waiting", "on route", "seen before", "outlier"]
    outlier: bool
    route: int | str | None
    p_value: float | None
    nearest_route: int | str | None
    plausible: str | None
    cause: str | None
    reason: str | None
    type: str | None = None
    type_confidence: float | None = None
    trail: Trail | None = Field(None, description="Only where one track or alert is asked for.")


class Track(Verdict):
    alert: int | None = Field(description="The id of its alert, if it has raised one.")


class Alert(Verdict):
    """The point at which a track became an outlier."""

    id: int
    status: Status
    model: str = Field(description="A fingerprint of the model file whose routes the alert names.")


def frame_of(points: list[Point], geographic: bool) -> pl.DataFrame:
    x, y = position_names(geographic)
    rows = [
        (p.track_id, p.seconds(), *(getattr(p, name) for name in (x, y, *MEASURES)), p.name) for p in points
    ]
    for index, row in enumerate(rows):
        if None in row[2:4]:
            raise WakelineError(f"Point {index} has no {x} and {y}, which this model needs.")
    numbers = dict.fromkeys(("time", x, y, *MEASURES), pl.Float64)
    return pl.DataFrame(rows, {"track_id": pl.String, **numbers, "name": pl.String}, orient="row")
