"""`RouteFinder`: routes from tracks that have no labels."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.io.model_file import Model
from wakeline.routes.description import Route, describe_routes
from wakeline.routes.shapes import shapes_of
from wakeline.tracks.collection import Tracks, check_tracks


class RouteFinder(Model):
    """Groups tracks into routes."""

    kind = "routes"

    def __init__(self, method: str = "auto", detail: float = 1.0, threads: int | None = None) -> None:
        self.method = method
        self.detail = detail
        self.threads = threads

    def fit(self, tracks: Tracks) -> Self:
        from sklearn.cluster import HDBSCAN

        check_tracks(tracks, "RouteFinder")
        if not len(tracks):
            raise WakelineError("There are no tracks to find routes in.")
        shapes = shapes_of(tracks, 16, self.threads).reshape(len(tracks), -1)
        self.labels_ = np.full(len(tracks), -1)
        if len(tracks) >= 5:
            self.labels_ = HDBSCAN(copy=True).fit_predict(shapes - shapes.mean(axis=0))
        self.routes_ = describe_routes(tracks, self.labels_)
        return self

    def state(self) -> dict[str, Any]:
        return {"labels": self.labels_, "routes": [route.state() for route in self.routes_]}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.labels_ = state["labels"]
        self.routes_ = [Route.from_state(route) for route in state["routes"]]
