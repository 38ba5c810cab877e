"""`RouteFinder`: routes from tracks that have no labels."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike
from wakeline.io.model_file import Model
from wakeline.routes.description import Route, describe_routes
from wakeline.routes.discovery import discover_routes
from wakeline.routes.hierarchical import Dendrogram, grow_dendrogram
from wakeline.routes.mhc.layers import cluster_segments, track_labels
from wakeline.routes.mhc.segments import cut_segments
from wakeline.tracks.collection import Tracks, check_tracks

if TYPE_CHECKING:
    import polars as pl

METHODS = ("auto", "hierarchical", "mhc")
_METHOD_OF = {"weights": "hierarchical", "water": "mhc", "water_bounds": "mhc"}
COARSEST, FINEST = 0.1, 10.0


class RouteFinder(Model):
    """Groups tracks into routes, with the same result on every run.

    `method` is "auto", "hierarchical" (Ding, Huang, Xu and Wang) or "mhc" (Su and Lan). A `detail` above 1
    gives finer routes, and one below 1 coarser. `weights` are those of position, velocity and course in the
    hierarchical method. `water` replaces the world's coastline in MHC: a GeoJSON file of land polygons, or a
    map image that covers `water_bounds` (west, south, east, north).
    """

    kind = "routes"

    ids_: list[str]
    labels_: np.ndarray
    """One integer a track: 0 for the busiest route, and -1 for none."""
    routes_: list[Route]
    geographic_: bool
    dendrogram_: Dendrogram | None
    """The hierarchical method's tree and anomalies."""

    def __init__(
        self,
        method: str = "auto",
        detail: float = 1.0,
        weights: Sequence[float] | None = None,
        water: PathLike | None = None,
        water_bounds: Sequence[float] | None = None,
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.detail = detail
        self.weights = weights
        self.water = water
        self.water_bounds = water_bounds
        self.threads = threads

    def fit(self, tracks: Tracks) -> Self:
        """Find the routes of prepared tracks."""
        self.check_settings()
        check_tracks(tracks, "RouteFinder")
        if not len(tracks):
            raise WakelineError(
                "There are no tracks to find routes in. Check that the input has moving targets."
            )
        dendrogram = None
        if self.method == "hierarchical":
            dendrogram = grow_dendrogram(tracks, self.weights, self.detail, self.threads)
            labels = dendrogram.labels
        elif self.method == "mhc":
            segments = cut_segments(tracks)
            clusters = cluster_segments(segments, self.water, self.water_bounds, self.detail, self.threads)
            labels = track_labels(segments, clusters, len(tracks))
        else:
            labels = discover_routes(tracks, self.detail, self.threads)
        self.routes_ = describe_routes(tracks, labels, self.threads)
        self.labels_, self.dendrogram_ = labels, dendrogram
        self.ids_, self.geographic_ = tracks.ids.tolist(), tracks.geographic
        return self

    def check_settings(self) -> None:
        """Refuse settings that make no sense. `fit` does so too; call this before reading files."""
        if self.method not in METHODS:
            raise WakelineError(
                f"There is no route method {self.method!r}. Choose from {', '.join(METHODS)}."
            )
        if not (isinstance(self.detail, Real) and COARSEST <= self.detail <= FINEST):
            raise WakelineError(
                f"detail must be a number from {COARSEST:g} to {FINEST:g}, not {self.detail!r}."
            )
        for name, method in _METHOD_OF.items():
            if getattr(self, name) is not None and self.method != method:
                raise WakelineError(
                    f"{name} applies only to the method {method!r}. Choose that, or leave it out."
                )

    def table(self) -> pl.DataFrame:
        """A row a track: track_id, route (null for none) and, for the hierarchical method, anomaly."""
        import polars as pl

        self.check_fitted()
        columns = [
            pl.Series("track_id", self.ids_, pl.String),
            pl.Series("route", self.labels_).replace(-1, None),
        ]
        if self.dendrogram_:
            columns.append(pl.Series("anomaly", self.dendrogram_.anomalies, pl.String))
        return pl.DataFrame(columns)

    def settings(self) -> dict[str, Any]:
        return {**super().settings(), "water": self.water and os.fspath(self.water)}

    def state(self) -> dict[str, Any]:
        return {
            "ids": self.ids_,
            "labels": self.labels_,
            "routes": [route.state() for route in self.routes_],
            "geographic": self.geographic_,
            "dendrogram": self.dendrogram_ and self.dendrogram_.state(),
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.ids_, self.labels_, self.geographic_ = state["ids"], state["labels"], bool(state["geographic"])
        if self.labels_.shape != (len(self.ids_),):
            raise ValueError("the labels do not match the tracks")
        self.routes_ = [Route.from_state(route) for route in state["routes"]]
        self.dendrogram_ = state["dendrogram"] and Dendrogram.from_state(state["dendrogram"])
